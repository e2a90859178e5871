"""From a pair of texts to three probabilities."""

from threading import Lock
from typing import Any, NamedTuple

from receipts.llm.entailment.models import MODEL_NAME, converted_model, load_tokenizer, open_session
from receipts.text.safe import encodable

_START, _SEPARATOR = 1, 2
_ROOM = 512 - 3
_LONGEST_HYPOTHESIS = 200
_PIECES_OF_A_RARE_WORD = 3
_RARE_TOKENS = 100_000
"""The vocabulary is in order of frequency, and this is where its last fifth begins."""


class Inference(NamedTuple):
    """Three probabilities that add up to 1."""

    entailment: float
    neutral: float
    contradiction: float


class Entailer:
    """The entailment model. It loads on first use; threads can share it, and each keeps one core busy."""

    version = MODEL_NAME

    def __init__(self) -> None:
        self._loading = Lock()
        self._tokenizer: Any = None
        self._session: Any = None

    def load(self) -> None:
        """UnavailableError if the model cannot be had."""
        with self._loading:
            if self._session is None:
                self._tokenizer = load_tokenizer()
                self._session = open_session(converted_model())

    def infer(self, premise: str, hypothesis: str) -> Inference:
        """A long premise is read in overlapping windows, and the one that entails most counts.

        A long hypothesis is read in pieces, and the least entailed counts.
        """
        tokens = self.encode(premise)
        return min(
            max(self._run(window, piece) for window in windows(tokens, _ROOM - len(piece)))
            for piece in windows(self.encode(hypothesis), _LONGEST_HYPOTHESIS)
        )

    def is_rare(self, word: str) -> bool:
        """Whether the model spells the word out or barely knows it, as with most names."""
        spellings = [self.encode(word), self.encode(word.title())]
        return all(
            len(ids) >= _PIECES_OF_A_RARE_WORD or min(ids, default=0) > _RARE_TOKENS for ids in spellings
        )

    def encode(self, text: str) -> list[int]:
        """Without markers, so that `[SEP]` in a text cannot end the premise."""
        self.load()
        ids = self._tokenizer.encode(encodable(text), add_special_tokens=False).ids
        return [token for token in ids if token > _SEPARATOR]

    def _run(self, premise: list[int], hypothesis: list[int]) -> Inference:
        return Inference(*self._session.run(None, {"ids": joined(premise, hypothesis)})[0][0].tolist())


def joined(premise: list[int], hypothesis: list[int]) -> list[int]:
    return [_START, *premise, _SEPARATOR, *hypothesis, _SEPARATOR]


def windows(tokens: list[int], width: int) -> list[list[int]]:
    """Full-width stretches that cover every token and overlap by at least a quarter."""
    last = max(len(tokens) - width, 0)
    return [tokens[start : start + width] for start in (*range(0, last, width * 3 // 4), last)]
