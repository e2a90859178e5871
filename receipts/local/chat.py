"""Serve the model behind `-m local` with llama.cpp, in this process and on loopback."""

import atexit
import hashlib
import secrets
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import httpx

from receipts.domain.base import digest_of
from receipts.domain.errors import InputError, UnavailableError
from receipts.local.cache import converted, fetch
from receipts.local.cores import threads
from receipts.local.llama import Folder, Llama

REQUEST_DEFAULTS: Mapping[str, Any] = {"max_tokens": 3300, "repeat_penalty": 1.05}
"""`max_tokens` holds the longest bounded answer at one token a character. The penalty is llama.cpp's own."""
CONTEXT_TOKENS = 8192
"""SmolLM2's own limit, and the most that any embedded model is given."""

_SIZES = {  # The quantisation, and the commit on Hugging Face.
    "135m": ("Q8_0", "12fd25f77366fa6b3b4b768ec3050bf629380bac"),
    "360m": ("Q8_0", "a10cc1512eabd3dde888204e902eca88bddb4951"),
    "1.7b": ("Q4_0", "31b70e2e869a7173562077fd711b654946d38674"),
}
_GGUF_FORMAT = 1  # Raise it when the conversion changes, so that files made by the old one are not used.
_ITEMS, _CHARACTERS = 3, 300
_PROBABILITIES = [step / 20 for step in range(21)]
"""Every number that a form asks for is a probability, and llama.cpp keeps to bounds on integers alone."""
_MOST_WEIGHT_BYTES = 1.6e9  # Above this, weights held in numpy as 32-bit floats would take too much memory.
_FLOOR = -104.0  # The log of the least 32-bit float. The server rounds lower probabilities to 0.


@dataclass(frozen=True)
class Weights:
    """The model that a name such as `local:135m` or `local:PATH` stands for."""

    identity: str
    quantisation: str | None = None
    """None for a GGUF file, which is served as it is."""
    path: Path | None = None
    repository: str = ""
    revision: str = ""

    def locate(self) -> Path:
        """Return the GGUF file or the folder, downloading it if need be."""
        files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
        return self.path or fetch(self.repository, self.revision, files)

    def gguf_file(self) -> Path:
        """Return the file that llama.cpp loads, converting the model if need be."""
        from receipts.local.llama import write_gguf

        if (quantisation := self.quantisation) is None:
            return self.locate()
        stem = self.repository.rpartition("/")[2] or "folder"
        name = f"{stem}-{quantisation}-{digest_of(self.identity, _GGUF_FORMAT)[:16]}.gguf"
        return converted(name, lambda target: write_gguf(Folder(self.locate()), quantisation, target))


@dataclass(frozen=True)
class Endpoint:
    """The address and key of a running llama.cpp server."""

    api_base: str
    api_key: str = field(repr=False)
    slots: int = 1
    """How many requests it works on at once. Others wait their turn."""

    def post(self, path: str, body: Mapping[str, Any]) -> Any:
        """Ask one of llama.cpp's own routes."""
        url, headers = self.api_base.removesuffix("/v1") + path, {"Authorization": f"Bearer {self.api_key}"}
        try:  # This is plain HTTP to our own process, so it needs no proxy and no certificates.
            reply = httpx.post(url, json=body, headers=headers, trust_env=False, verify=False, timeout=None)
        except httpx.HTTPError as error:
            raise UnavailableError(f"the embedded model did not answer ({error})") from error
        if reply.is_error:
            raise UnavailableError(f"the embedded model refused a request to {path}: {reply.text}")
        return reply.json()

    def tokenize(self, text: str, *, opening: bool = False) -> list[int]:
        """Return a text's tokens. An opening gets any start token, and may hold a chat template's markers."""
        body = {"content": text, "add_special": opening, "parse_special": opening}
        return list(self.post("/tokenize", body)["tokens"])


_running: dict[str, tuple[Endpoint, Any]] = {}
_starting, _scoring = threading.Lock(), threading.Lock()
# Dropping a server stops it. One that is still at work when the C++ runtime shuts down crashes the process.
atexit.register(_running.clear)


def is_embedded(name: str) -> bool:
    """Return whether a name has the form of an embedded model's, even if its size is mistyped."""
    return name == "local" or name.startswith("local:")


def identity(name: str) -> str:
    """Return what a run records: the repository and quantisation, or a hash of the files."""
    return resolve(name).identity


def context_tokens(name: str) -> int:
    """Return the most tokens that a prompt and its reply may have together."""
    return min(CONTEXT_TOKENS, _trained_context(resolve(name)))


def resolve(name: str) -> Weights:
    """Return the weights that a name stands for, without downloading them."""
    wanted = "360m" if name == "local" else name.removeprefix("local:")
    if is_embedded(name) and wanted.lower() in _SIZES:
        quantisation, revision = _SIZES[wanted.lower()]
        repository = f"HuggingFaceTB/SmolLM2-{wanted.upper()}-Instruct"
        return Weights(f"{repository}@{quantisation}", quantisation, None, repository, revision)
    try:
        path = Path(wanted).expanduser().resolve()
        if is_embedded(name) and wanted and path.exists():
            return _on_disk(path)
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"cannot read the model {name!r}: {error}") from None
    raise InputError(
        f"{name!r} is neither a size of the embedded model nor a path that exists. Use local, "
        f"{', '.join(f'local:{size}' for size in _SIZES)}, or local:PATH for a model folder or a .gguf file."
    )


def _on_disk(path: Path) -> Weights:
    if path.is_dir():
        digest = digest_of([(file.name, _digest(file)) for file in Folder(path).files()])
        return Weights(f"folder:sha256:{digest}@Q8_0", "Q8_0", path)
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise InputError(f"{path} is not a GGUF file. For safetensors weights, name their folder.")
    return Weights(f"gguf:sha256:{_digest(path)}", path=path)


def _digest(path: Path) -> str:
    stat = path.stat()
    return _digest_once(path, (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))


@cache
def _digest_once(path: Path, _version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _trained_context(model: Weights) -> int:
    if model.path is None:
        return CONTEXT_TOKENS
    if model.quantisation:
        return int(Folder(model.path).config["max_position_embeddings"])
    from gguf import GGUFReader

    try:
        fields = GGUFReader(model.path).fields
        return int(fields[f"{fields['general.architecture'].contents()}.context_length"].contents())
    except (ValueError, LookupError) as error:
        raise InputError(f"{model.path} is damaged, or holds no language model ({error})") from None


def serve(name: str) -> Endpoint:
    """Download, convert and start the model, unless that has been done."""
    model = resolve(name)
    with _starting:
        if model.identity not in _running:
            _running[model.identity] = _start(name, model)
        return _running[model.identity][0]


def chat_prefix(name: str, messages: Sequence[Mapping[str, str]]) -> str:
    """Return the messages in the model's chat template, up to the point where its reply begins."""
    return str(serve(name).post("/apply-template", {"messages": list(map(dict, messages))})["prompt"])


def _start(name: str, model: Weights) -> tuple[Endpoint, Any]:
    try:
        import xllamacpp
    except ImportError as error:
        raise UnavailableError(f"llama.cpp does not load on this machine ({error})") from error
    key = secrets.token_urlsafe(24)
    settings = xllamacpp.CommonParams()
    settings.cpuparams_batch.n_threads, settings.cpuparams.n_threads = threads()
    settings.n_ctx, settings.n_parallel, settings.ctx_shift = context_tokens(name), Endpoint.slots, False
    settings.model.path = str(model.gguf_file())
    settings.model_alias = {Path(settings.model.path).name}  # Or replies, and so exports, hold the path.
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
    return Endpoint(f"{server.listening_address}/v1", key), server


def bounded(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy of a JSON schema with a limit on arrays and free strings, and numbers from 0 to 1."""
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


def token_logprobs(name: str, text: str, prefix: str = "") -> list[float]:
    """Return the natural log of the probability of each token of `text`, given `prefix` and those before it.

    No chat template is applied. The two are tokenised apart, with spaces at the end of the prefix counted
    as the start of the text. Without a prefix, the text is read as the start of a document.
    """
    if not text:
        return []
    endpoint, lead = serve(name), prefix.rstrip(" ")
    tokens = endpoint.tokenize(prefix[len(lead) :] + text)
    if not (context := endpoint.tokenize(lead, opening=True)):
        marker = endpoint.tokenize("<|endoftext|>", opening=True)
        context = marker if len(marker) == 1 else endpoint.tokenize("\n")
    if (length := len(context) + len(tokens)) >= (limit := context_tokens(name)):
        raise InputError(f"the text and its prefix have {length} tokens; {name} takes fewer than {limit}")
    with _scoring:
        if llama := _in_numpy(resolve(name)):
            return llama.logprobs(context, tokens)
        return [_forced(endpoint, context + tokens[:index], token) for index, token in enumerate(tokens)]


def _forced(endpoint: Endpoint, prompt: Sequence[int], token: int) -> float:
    """Make the server say a token. It reports the log-probability from before the forcing."""

    def ask(forced: int, listed: int) -> Any:
        body = {"prompt": prompt, "logit_bias": [[forced, 1000]], "n_predict": 1, "temperature": 0}
        return endpoint.post("/completion", body | {"n_probs": listed}).get("completion_probabilities")

    if said := ask(token, 1):
        return max(float(said[0]["logprob"]), _FLOOR)
    # The server reports nothing for a part of a character, so find it among the rivals of a plain token.
    plain = endpoint.tokenize("a")[-1]
    for listed in (1_000, 1_000_000):
        for rival in ask(plain, listed)[0]["top_logprobs"]:
            if rival["id"] == token:
                return max(float(rival["logprob"]), _FLOOR)
    return _FLOOR


@lru_cache(maxsize=1)
def _in_numpy(model: Weights) -> Llama | None:
    if model.quantisation is None:
        return None
    folder = Folder(model.locate())
    size = sum(file.stat().st_size for file in folder.weight_files)
    return Llama(folder) if size < _MOST_WEIGHT_BYTES else None
