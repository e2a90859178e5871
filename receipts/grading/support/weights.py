"""How much each signal counts. `python -m benchmarks.support.fit` writes the file."""

from collections.abc import Iterable
from functools import cache
from math import tanh
from pathlib import Path

from receipts.domain.base import Record
from receipts.grading.support.signals import Signal

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


class Scale(Record):
    """A logistic model, shifted so that its threshold lies at 0.5."""

    intercept: float
    weights: dict[str, float]

    def weigh(self, signal: Signal) -> float:
        return self.weights[signal.name] * signal.value

    def score(self, signals: Iterable[Signal]) -> float:
        return (1 + tanh((self.intercept + sum(map(self.weigh, signals))) / 2)) / 2


class Weights(Record):
    support: Scale
    relevance: Scale
    rules: str
    """A digest of what the rules make of the claims that were fitted on. A test holds it to the code."""


@cache
def fitted_weights() -> Weights:
    return Weights.model_validate_json(WEIGHTS_FILE.read_bytes())
