"""Download and convert a local model once, and find it afterwards without the network."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from receipts.domain.errors import UnavailableError


def cache_folder() -> Path:
    """Return the folder of everything that Receipts caches. RECEIPTS_CACHE moves it."""
    return Path(os.environ.get("RECEIPTS_CACHE") or user_cache_path("receipts"))


def model_cache() -> Path:
    """Return the folder of converted models, making it if need be."""
    (folder := cache_folder() / "models").mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def trying_to(action: str, remedy: str, kind: type[Exception] = Exception) -> Iterator[None]:
    """Turn an error of this kind into an UnavailableError that names the action, cause and remedy."""
    try:
        yield
    except kind as error:
        cause = str(error).partition("\n")[0]
        raise UnavailableError(f"could not {action} ({cause}). {remedy}") from error


def fetch(repository: str, revision: str, files: Sequence[str]) -> Path:
    """Return the folder with these files of a Hugging Face commit, downloading those that are missing."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    remedy = "It is needed once; check the connection and try again."
    with trying_to(f"download {repository} from Hugging Face", remedy):
        paths = [Path(hf_hub_download(repository, name, revision=revision)) for name in files]
    return paths[0].parent


def converted(name: str, convert: Callable[[Path], object]) -> Path:
    """Return a file of the model cache. If it is missing, `convert` writes it, in one process at a time."""
    from filelock import FileLock

    with trying_to("store the converted model", "Set RECEIPTS_CACHE to a folder with 2 GB free.", OSError):
        if (target := model_cache() / name).exists():
            return target
        # The draft's name is fixed, so that what a killed conversion leaves is overwritten by the next.
        draft = target.with_suffix(".partial")
        with FileLock(target.with_suffix(".lock")):
            try:
                if not target.exists():
                    convert(draft)
                    with draft.open("ab") as file:
                        os.fsync(file.fileno())
                    draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
    return target
