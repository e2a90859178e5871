"""llama.cpp's OpenAI-compatible server, started once for each model and process."""

import os
import secrets
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from receipts.domain.errors import InputError, UnavailableError
from receipts.llm.embedded.models import Model, context_of, resolve


@dataclass(frozen=True)
class Endpoint:
    api_base: str
    api_key: str = field(repr=False)
    slots: int
    """How many requests it works on at once. Others wait their turn."""


_running: dict[str, tuple[Endpoint, Any]] = {}
_starting = threading.Lock()


def serve(name: str) -> Endpoint:
    """Download, convert and start the model, unless that has been done."""
    model = resolve(name)
    with _starting:
        if model.identity not in _running:
            _running[model.identity] = _start(model)
        return _running[model.identity][0]


def chat_prefix(name: str, messages: Sequence[Mapping[str, str]]) -> str:
    """The messages in the model's chat template, up to the point where its reply begins."""
    return str(post(serve(name), "/apply-template", {"messages": list(map(dict, messages))})["prompt"])


def post(endpoint: Endpoint, path: str, body: Mapping[str, Any]) -> Any:
    import httpx

    url = endpoint.api_base.removesuffix("/v1") + path
    headers = {"Authorization": f"Bearer {endpoint.api_key}"}
    return httpx.post(url, json=body, headers=headers, trust_env=False, timeout=None, verify=False).json()


def _start(model: Model) -> tuple[Endpoint, Any]:
    import xllamacpp

    from receipts.llm.embedded.convert import gguf_file

    key = secrets.token_urlsafe(24)
    settings = xllamacpp.CommonParams()
    settings.model.path = str(gguf_file(model))
    settings.api_keys = [key]
    settings.n_ctx = context_of(model)
    settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = int(
        os.environ.get("RECEIPTS_THREADS", 1)
    )
    settings.verbosity = -1
    settings.ui = settings.endpoint_slots = settings.warmup = settings.fit_params = False
    settings.cache_ram_mib = 0
    server = xllamacpp.Server(settings)
    return Endpoint(f"{server.listening_address}/v1", key, 1), server
