"""Measures of verdicts that a lopsided corpus cannot flatter. Each case counts once, whatever its repeats."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import lcm
from statistics import fmean


@dataclass(frozen=True)
class Prediction:
    """One answer."""

    said: str | None
    """None for an abstention, which misses the true label and accuses no other."""
    truth: str
    case: str


def balanced_accuracy(predictions: Sequence[Prediction]) -> float | None:
    """The mean recall of the true labels. Undefined unless there are two."""
    hits, truths, _ = _totals(predictions)
    return fmean(hits[label] / truths[label] for label in truths) if len(truths) > 1 else None


def macro_f1(predictions: Sequence[Prediction]) -> float | None:
    """The mean F1 of the labels that were true or said. Undefined unless two were true."""
    hits, truths, said = _totals(predictions)
    if len(truths) < 2:
        return None
    return fmean(2 * hits[label] / (truths[label] + said[label]) for label in truths.keys() | said.keys())


def _totals(predictions: Sequence[Prediction]) -> tuple[Counter[str], Counter[str], Counter[str]]:
    """For each label, the answers that hit it, that should have said it, and that said it."""
    repeats = Counter(prediction.case for prediction in predictions)
    # Whole weights keep the sums exact, and so the same in any order.
    whole = lcm(*repeats.values())
    hits, truths, said = Counter[str](), Counter[str](), Counter[str]()
    for prediction in predictions:
        weight = whole // repeats[prediction.case]
        truths[prediction.truth] += weight
        if prediction.said is not None:
            said[prediction.said] += weight
        if prediction.said == prediction.truth:
            hits[prediction.truth] += weight
    return hits, truths, said
