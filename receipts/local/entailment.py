"""Say whether one text follows from another, with a local model that ONNX Runtime runs."""

import os
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from receipts.local.cache import converted, fetch, trying_to
from receipts.text.display import encodable

REPOSITORY = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
"""It gives its labels in the order entailment, neutral, contradiction."""
REVISION = "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7"

_START, _SEPARATOR = 1, 2
_ROOM = 512 - 3
_LONGEST_HYPOTHESIS = 200
_RARE_PIECES = 3
_RARE_TOKENS = 100_000
"""The vocabulary is in order of frequency, and this is where its last fifth begins."""


class Inference(NamedTuple):
    """The model's probabilities for its three labels, which add up to 1."""

    entailment: float
    neutral: float
    contradiction: float


class Entailer:
    """The entailment model. It loads on first use; threads can share it, and each keeps one core busy."""

    version = f"{REPOSITORY.partition('/')[2]}.int8.v1"
    """Raise the number when the graph changes, so that the model is converted again."""

    def __init__(self) -> None:
        self._loading = Lock()
        self._tokenizer: Any = None
        self._session: Any = None

    def load(self) -> None:
        """Download, convert and load the model if need be. Raise UnavailableError if that fails."""
        from tokenizers import Tokenizer

        with self._loading:
            if self._session is None:
                path = fetch(REPOSITORY, REVISION, ["tokenizer.json"]) / "tokenizer.json"
                with trying_to(f"read {path}", "Delete it and try again."):
                    self._tokenizer = Tokenizer.from_file(str(path))
                self._tokenizer.no_truncation()
                self._session = open_session(converted(f"{self.version}.onnx", _convert))

    def infer(self, premise: str, hypothesis: str) -> Inference:
        """Return how far the premise entails the hypothesis.

        Long texts are read in windows: the premise's best counts, and the hypothesis's worst.
        """
        tokens = self.encode(premise)
        return min(
            max(self._run(window, piece) for window in windows(tokens, _ROOM - len(piece)))
            for piece in windows(self.encode(hypothesis), _LONGEST_HYPOTHESIS)
        )

    def is_rare(self, word: str) -> bool:
        """Return whether the model spells the word out or barely knows it, as with most names."""
        spellings = [self.encode(word), self.encode(word.title())]
        return all(len(ids) >= _RARE_PIECES or min(ids, default=0) > _RARE_TOKENS for ids in spellings)

    def encode(self, text: str) -> list[int]:
        """Return a text's tokens without markers, so that `[SEP]` in a text cannot end the premise."""
        self.load()
        ids = self._tokenizer.encode(encodable(text), add_special_tokens=False).ids
        return [token for token in ids if token > _SEPARATOR]

    def _run(self, premise: list[int], hypothesis: list[int]) -> Inference:
        return Inference(*self._session.run(None, {"ids": joined(premise, hypothesis)})[0][0].tolist())


def joined(premise: list[int], hypothesis: list[int]) -> list[int]:
    return [_START, *premise, _SEPARATOR, *hypothesis, _SEPARATOR]


def windows(tokens: list[int], width: int) -> list[list[int]]:
    """Return full-width stretches that cover every token and overlap by at least a quarter."""
    last = max(len(tokens) - width, 0)
    return [tokens[start : start + width] for start in (*range(0, last, width * 3 // 4), last)]


def original_files() -> Path:
    return fetch(REPOSITORY, REVISION, ["config.json", "model.safetensors"])


def open_session(path: Path) -> Any:
    """Load an ONNX file, with telemetry off."""
    # ONNX Runtime reports to its maker unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # One thread a pair and several pairs at once: no thread spins while it waits for another.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    with trying_to("load the model", f"Delete {path} and try again."):
        return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def _convert(target: Path) -> None:
    from receipts.local.deberta import build

    folder = original_files()
    with trying_to("convert the entailment model", f"Delete {folder.parents[1]} and try again."):
        graph = build(folder)
    target.write_bytes(graph)
