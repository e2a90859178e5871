"""The entailment model: downloaded, converted once, and loaded."""

import os
from pathlib import Path
from typing import Any

from receipts.domain.errors import UnavailableError
from receipts.llm.hub import fetch, model_cache

REPOSITORY = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
"""It gives its labels in the order entailment, neutral, contradiction."""
MODEL_NAME = f"{REPOSITORY.partition('/')[2]}.int8.v1"
"""Raise the number when the graph changes, so that the model is converted again."""


def original_files() -> Path:
    return fetch(REPOSITORY, ["config.json", "model.safetensors"])


def load_tokenizer() -> Any:
    from tokenizers import Tokenizer

    path = fetch(REPOSITORY, ["tokenizer.json"]) / "tokenizer.json"
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:
        raise UnavailableError(f"could not read {path} ({error}). Delete it and try again.") from error
    tokenizer.no_truncation()
    return tokenizer


def open_session(path: Path) -> Any:
    # ONNX Runtime reports to its maker unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # One thread a pair and several pairs at once: no thread spins while it waits for another.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise UnavailableError(
            f"could not load the entailment model ({cause}). Delete {path} and try again."
        ) from error


def converted_model() -> Path:
    from filelock import FileLock

    try:
        path = model_cache() / f"{MODEL_NAME}.onnx"
        if not path.exists():
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():
                    _convert(original_files(), path)
    except OSError as error:
        raise UnavailableError(
            f"could not store the entailment model ({error}). Set RECEIPTS_CACHE to a folder with 1 GB free."
        ) from error
    return path


def _convert(folder: Path, path: Path) -> None:
    from safetensors import SafetensorError

    from receipts.llm.entailment.graph import build

    draft = path.with_suffix(".partial")
    try:
        with draft.open("wb") as file:
            file.write(build(folder))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except (SafetensorError, ValueError) as error:
        raise UnavailableError(
            f"the entailment model is damaged ({error}). Delete {folder.parents[1]} and try again."
        ) from error
    finally:
        draft.unlink(missing_ok=True)
