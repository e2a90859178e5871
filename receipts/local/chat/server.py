"""llama.cpp's OpenAI-compatible server, started once for each model and process."""

import atexit
import secrets
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from receipts.domain.errors import InputError, UnavailableError
from receipts.local.chat.models import Model, context_of, resolve
from receipts.local.cores import threads

if TYPE_CHECKING:
    import httpx

_SLOTS = 1


@dataclass(frozen=True)
class Endpoint:
    api_base: str
    api_key: str = field(repr=False)
    slots: int
    """How many requests it works on at once. Others wait their turn."""


_running: dict[str, tuple[Endpoint, Any]] = {}
_starting = threading.Lock()
# Dropping a server stops it. One that is still at work when the C++ runtime shuts down crashes the process.
atexit.register(_running.clear)


def serve(name: str) -> Endpoint:
    """Download, convert and start the model, unless that has been done."""
    model = resolve(name)
    with _starting:
        if model.identity not in _running:
            _running[model.identity] = _start(name, model)
        return _running[model.identity][0]


def chat_prefix(name: str, messages: Sequence[Mapping[str, str]]) -> str:
    """The messages in the model's chat template, up to the point where its reply begins."""
    return str(post(serve(name), "/apply-template", {"messages": list(map(dict, messages))})["prompt"])


def post(endpoint: Endpoint, path: str, body: Mapping[str, Any]) -> Any:
    """Ask one of llama.cpp's own routes."""
    import httpx

    url = endpoint.api_base.removesuffix("/v1") + path
    try:
        reply = _client().post(url, json=body, headers={"Authorization": f"Bearer {endpoint.api_key}"})
    except httpx.HTTPError as error:
        raise UnavailableError(f"the embedded model did not answer ({error})") from error
    if reply.is_error:
        raise UnavailableError(f"the embedded model refused a request to {path}: {reply.text}")
    return reply.json()


@cache
def _client() -> "httpx.Client":
    import httpx

    # No proxy stands between a process and itself. An idle connection would hold one of the server's threads.
    return httpx.Client(trust_env=False, timeout=None, limits=httpx.Limits(max_keepalive_connections=0))


def _start(name: str, model: Model) -> tuple[Endpoint, Any]:
    try:
        import xllamacpp
    except ImportError as error:
        raise UnavailableError(f"llama.cpp does not load on this machine ({error})") from error
    from receipts.local.chat.convert import gguf_file

    key = secrets.token_urlsafe(24)
    settings = xllamacpp.CommonParams()
    settings.cpuparams_batch.n_threads, settings.cpuparams.n_threads = threads()
    settings.n_ctx, settings.n_parallel, settings.ctx_shift = context_of(model), _SLOTS, False
    settings.model.path = str(gguf_file(model))
    settings.hostnames, settings.port, settings.api_keys = ["127.0.0.1"], 0, [key]
    # On a CPU, flash attention slows the writing by more than it speeds the reading.
    settings.flash_attn_type = xllamacpp.llama_flash_attn_type(0)
    # The server can be stopped only between batches, so small ones keep Ctrl-C quick.
    settings.n_batch = settings.n_ubatch = 128
    settings.ui = settings.endpoint_slots = settings.warmup = settings.fit_params = False
    settings.cache_ram_mib = 0
    settings.verbosity = -1
    try:
        server = xllamacpp.Server(settings)
    except RuntimeError:
        remedy = "delete it to have it made again" if model.quantisation else "is it a whole language model?"
        raise InputError(f"llama.cpp could not load {name} from {settings.model.path}; {remedy}") from None
    return Endpoint(f"{server.listening_address}/v1", key, _SLOTS), server


REQUEST_DEFAULTS: Mapping[str, Any] = {"max_tokens": 3300, "repeat_penalty": 1.05}
"""For the request body. All but `max_tokens` are llama.cpp's own, so litellm takes them as `extra_body`.

The limit holds the longest bounded answer at one token a character, which is what SmolLM2 spends on figures.
"""

_ITEMS = 3
_CHARACTERS = 300
_PROBABILITIES = [step / 20 for step in range(21)]
"""Every number that a form asks for is a probability, and llama.cpp keeps to bounds on integers alone."""


def bounded(schema: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of a JSON schema in which arrays and free strings have a limit, and numbers run from 0 to 1."""
    copy = dict(schema)
    for key in ("properties", "$defs", "definitions"):
        if key in copy:
            copy[key] = {name: bounded(part) for name, part in copy[key].items()}
    for key in ("anyOf", "oneOf", "allOf"):
        if key in copy:
            copy[key] = [bounded(part) for part in copy[key]]
    if isinstance(copy.get("items"), Mapping):
        copy["items"] = bounded(copy["items"])
    kinds = copy["type"] if isinstance(copy.get("type"), list) else [copy.get("type")]
    if "array" in kinds:
        copy.setdefault("maxItems", max(_ITEMS, copy.get("minItems", 0)))
    if "string" in kinds and not copy.keys() & {"enum", "const", "pattern", "format"}:
        copy.setdefault("maxLength", max(_CHARACTERS, copy.get("minLength", 0)))
    if kinds == ["number"]:
        copy.setdefault("enum", _PROBABILITIES)
    return copy
