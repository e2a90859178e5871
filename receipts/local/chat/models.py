"""What a name such as `local:135m` or `local:PATH` stands for."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from receipts.domain.base import digest_of
from receipts.domain.errors import InputError
from receipts.local.cache import fetch
from receipts.local.chat.folder import Folder

DEFAULT_SIZE = "360m"
CONTEXT_TOKENS = 8192
"""SmolLM2's own limit, and the most that any embedded model is given."""


@dataclass(frozen=True)
class Model:
    identity: str
    quantisation: str | None = None
    """None for a GGUF file, which is served as it is."""
    repository: str | None = None
    path: Path | None = None

    def locate(self) -> Path:
        """The GGUF file or the folder, downloaded if need be."""
        files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
        return self.path or fetch(str(self.repository), files)


def _published(size: str, quantisation: str) -> Model:
    repository = f"HuggingFaceTB/SmolLM2-{size}-Instruct"
    return Model(f"{repository}@{quantisation}", quantisation, repository)


SIZES = {
    "135m": _published("135M", "Q8_0"),
    "360m": _published("360M", "Q8_0"),
    "1.7b": _published("1.7B", "Q4_0"),
}


def is_embedded(name: str) -> bool:
    """True for any name of the form, so that a mistyped size gets this package's error message."""
    return name == "local" or name.startswith("local:")


def identity(name: str) -> str:
    """What is recorded with a run: repository and quantisation, or a hash of the files. Downloads nothing."""
    return resolve(name).identity


def context_tokens(name: str) -> int:
    """The most tokens that a prompt and its reply may have together."""
    return context_of(resolve(name))


def context_of(model: Model) -> int:
    if model.path is None:
        return CONTEXT_TOKENS
    if model.quantisation is None:
        return min(CONTEXT_TOKENS, _trained_context(model))
    return min(CONTEXT_TOKENS, int(Folder(model.path).config["max_position_embeddings"]))


def resolve(name: str) -> Model:
    wanted = DEFAULT_SIZE if name == "local" else name.removeprefix("local:")
    if is_embedded(name) and wanted.lower() in SIZES:
        return SIZES[wanted.lower()]
    try:
        path = Path(wanted).expanduser().resolve()
        if is_embedded(name) and wanted and path.exists():
            return _from_folder(path) if path.is_dir() else _from_file(path)
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"cannot read the model {name!r}: {error}") from None
    raise InputError(
        f"{name!r} is neither a size of the embedded model nor a path that exists. Use local, "
        f"{', '.join(f'local:{size}' for size in SIZES)}, or local:PATH for a model folder or a .gguf file."
    )


def _from_folder(path: Path) -> Model:
    folder = Folder(path)
    _ = folder.config
    digest = digest_of([(file.name, _digest(file)) for file in folder.files()])
    return Model(f"folder:sha256:{digest}@Q8_0", "Q8_0", path=path)


def _from_file(path: Path) -> Model:
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise InputError(f"{path} is not a GGUF file. For safetensors weights, name their folder.")
    return Model(f"gguf:sha256:{_digest(path)}", path=path)


def _digest(path: Path) -> str:
    stat = path.stat()
    return _digest_once(path, (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))


@cache
def _digest_once(path: Path, _version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _trained_context(model: Model) -> int:
    from gguf import GGUFReader

    try:
        fields = GGUFReader(model.path).fields
        return int(fields[f"{fields['general.architecture'].contents()}.context_length"].contents())
    except (ValueError, LookupError) as error:
        raise InputError(f"{model.path} is damaged, or holds no language model ({error})") from None
