"""From pairs of texts to probabilities."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Any, NamedTuple

from receipts.llm.entailment.models import Size, load_session, load_tokenizer, model_name
from receipts.text.safe import encodable

_START, _SEPARATOR = 1, 2
_ROOM = 512 - 3
_LONGEST_HYPOTHESIS = 200
_MOST_THREADS = 8


class Inference(NamedTuple):
    """Three probabilities that add up to 1."""

    entailment: float
    neutral: float
    contradiction: float


class Entailer:
    """An entailment model. It loads on first use, and runs without holding the interpreter's lock."""

    def __init__(self, size: Size = "base", *, threads: int | None = None) -> None:
        self.size: Size = size
        self._threads = threads or min(_cores(), _MOST_THREADS)
        self._loading = Lock()
        self._tokenizer: Any = None
        self._session: Any = None

    @property
    def version(self) -> str:
        return model_name(self.size)

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """One result for each (premise, hypothesis), whatever the other pairs are.

        A long premise is read in overlapping windows, and the one that entails most counts. A long
        hypothesis is read in pieces, and the least entailed counts. UnavailableError if there is no model.
        """
        distinct = list(dict.fromkeys(pairs))
        if not distinct:
            return []
        self._load()
        pool = ThreadPoolExecutor(self._threads)
        try:
            results = dict(zip(distinct, pool.map(self._infer, distinct), strict=True))
        finally:
            pool.shutdown(cancel_futures=True)
        return [results[pair] for pair in pairs]

    def _load(self) -> None:
        with self._loading:
            if self._session is None:
                self._tokenizer = load_tokenizer(self.size)
                self._session = load_session(self.size)

    def _infer(self, pair: tuple[str, str]) -> Inference:
        premise, hypothesis = map(self._encode, pair)
        return min(
            max(self._run(window, piece) for window in windows(premise, _ROOM - len(piece)))
            for piece in windows(hypothesis, _LONGEST_HYPOTHESIS)
        )

    def _encode(self, text: str) -> list[int]:
        """Without markers, so that `[SEP]` in a text cannot end the premise."""
        ids = self._tokenizer.encode(encodable(text), add_special_tokens=False).ids
        return [token for token in ids if token > _SEPARATOR]

    def _run(self, premise: list[int], hypothesis: list[int]) -> Inference:
        ids = [_START, *premise, _SEPARATOR, *hypothesis, _SEPARATOR]
        return Inference(*self._session.run(None, {"ids": ids})[0][0].tolist())


def windows(tokens: list[int], width: int) -> list[list[int]]:
    """Full-width stretches that cover every token and overlap by at least a quarter."""
    last = max(len(tokens) - width, 0)
    return [tokens[start : start + width] for start in (*range(0, last, width * 3 // 4), last)]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
