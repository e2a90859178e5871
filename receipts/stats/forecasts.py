"""Measures of stated probabilities and of verdicts. Each case counts once, whatever its repeats."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import fsum, lcm, log
from statistics import fmean
from typing import NamedTuple

from receipts.stats.estimates import Estimate, Unit
from receipts.stats.groups import ROUNDING
from receipts.stats.intervals import ratio

LEAST_PROBABILITY = 1e-15
"""Log loss reads anything lower as this, so that one certain miss costs 34.5 and not infinity."""


@dataclass(frozen=True)
class Forecast:
    """One answer: a probability that something is so (such as that the verdict is right), and if it was."""

    probability: float | None
    """None for an abstention, which lowers coverage and is left out of everything else."""
    happened: bool
    case: str
    group: str

    def __post_init__(self) -> None:
        if self.probability is not None and not 0 <= self.probability <= 1:
            raise ValueError(f"{self.probability} is not a probability")


@dataclass(frozen=True)
class CalibrationBin:
    low: float
    high: float
    """Belongs to the next bin, unless it is 1."""
    stated: float
    """The mean probability."""
    observed: Estimate
    answers: int
    cases: int


@dataclass(frozen=True)
class CoveragePoint:
    threshold: float
    coverage: float
    """The share of all cases that were answered with at least this probability."""
    accuracy: float
    """How often those answers were right."""


class _Stated(NamedTuple):
    probability: float
    happened: bool
    case: str
    group: str
    weight: float
    """Its share of its case."""


def brier_score(forecasts: Sequence[Forecast]) -> float | None:
    """From 0 (best) to 1. Always saying 0.5 scores 0.25."""
    return _mean_loss(forecasts, lambda given: (1 - given) ** 2)


def log_loss(forecasts: Sequence[Forecast]) -> float | None:
    """In nats. Always saying 0.5 scores 0.693."""
    return _mean_loss(forecasts, lambda given: log(1 / max(given, LEAST_PROBABILITY)))


def calibration_bins(forecasts: Sequence[Forecast], bins: int = 10) -> list[CalibrationBin]:
    """Bins of equal width, lowest first. Empty ones are left out."""
    if bins < 1:
        raise ValueError(f"calibration needs at least one bin, not {bins}")
    # 1 - 0.9 falls a hair short of 0.1, and belongs with it.
    edges = [index / bins - ROUNDING for index in range(1, bins)]
    members = defaultdict(list)
    for row in _stated(forecasts):
        members[bisect_right(edges, row.probability)].append(row)
    return [_bin(members[index], index / bins, (index + 1) / bins) for index in sorted(members)]


def coverage_curve(forecasts: Sequence[Forecast]) -> list[CoveragePoint]:
    """Accuracy if only the surest answers were kept, surest first. Tied answers enter together."""
    cases = len({forecast.case for forecast in forecasts})
    points: dict[float, CoveragePoint] = {}
    kept = right = 0.0
    for row in sorted(_stated(forecasts), reverse=True):
        kept, right = kept + row.weight, right + row.weight * row.happened
        threshold = round(row.probability, 9)
        points[threshold] = CoveragePoint(threshold, min(1.0, kept / cases), right / kept)
    return list(points.values())


def _stated(forecasts: Sequence[Forecast]) -> list[_Stated]:
    repeats = Counter(forecast.case for forecast in forecasts)
    return [
        _Stated(each.probability, each.happened, each.case, each.group, 1 / repeats[each.case])
        for each in forecasts
        if each.probability is not None
    ]


def _by_case(rows: Sequence[_Stated]) -> list[list[_Stated]]:
    cases = defaultdict(list)
    for row in rows:
        cases[row.case].append(row)
    return list(cases.values())


def _mean_loss(forecasts: Sequence[Forecast], loss: Callable[[float], float]) -> float | None:
    """`loss` takes the probability that was given to what happened."""
    losses = [
        fmean(loss(row.probability if row.happened else 1 - row.probability) for row in case)
        for case in _by_case(_stated(forecasts))
    ]
    return fmean(losses) if losses else None


def _bin(rows: Sequence[_Stated], low: float, high: float) -> CalibrationBin:
    cases = _by_case(rows)
    observed = ratio(
        [Unit(fsum(row.weight for row in case if row.happened), case[0].group) for case in cases],
        [Unit(fsum(row.weight for row in case), case[0].group) for case in cases],
    )
    assert observed is not None
    stated = fmean([row.probability for row in rows], [row.weight for row in rows])
    return CalibrationBin(low, high, stated, observed, len(rows), len(cases))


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
