"""Files of local models: fetched once, then found without the network."""

import os
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_cache_path

from receipts.domain.errors import UnavailableError


def model_cache() -> Path:
    """Where converted models are kept. RECEIPTS_CACHE moves it."""
    folder = Path(os.environ.get("RECEIPTS_CACHE") or user_cache_path("receipts")) / "models"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def fetch(repository: str, files: Sequence[str]) -> Path:
    """The folder that holds these files of a Hugging Face repository, downloaded if they are missing."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import try_to_load_from_cache

    cached = [try_to_load_from_cache(repository, name) for name in files]
    if not all(isinstance(path, str) for path in cached):
        # All are asked for, since the repository may have moved on since a download was interrupted.
        cached = [_download(repository, name) for name in files]
    return Path(cached[0]).parent


def _download(repository: str, name: str) -> str:
    from huggingface_hub import hf_hub_download

    try:
        return str(hf_hub_download(repository, name))
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise UnavailableError(
            f"could not download {name} of {repository} from Hugging Face ({cause}). "
            "It is needed once; check the connection and try again."
        ) from error
