"""Losses and calibration of stated probabilities. Each case counts once, whatever its repeats."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import log
from statistics import fmean
from typing import NamedTuple

from receipts.stats.estimates import Estimate, Unit
from receipts.stats.groups import ROUNDING
from receipts.stats.intervals import rate

LEAST_PROBABILITY = 1e-15
"""Log loss reads anything lower as this, so that one certain miss costs 34.5 and not infinity."""


@dataclass(frozen=True, slots=True)
class Forecast:
    """One answer's probability that something is so (such as its verdict), and whether it was."""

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
    """Return the mean squared error, from 0 (best) to 1. Always saying 0.5 scores 0.25."""
    return _mean_loss(forecasts, lambda given: (1 - given) ** 2)


def log_loss(forecasts: Sequence[Forecast]) -> float | None:
    """Return the mean log loss, in nats. Always saying 0.5 scores 0.693."""
    return _mean_loss(forecasts, lambda given: log(1 / max(given, LEAST_PROBABILITY)))


def calibration_bins(forecasts: Sequence[Forecast], bins: int = 10) -> list[CalibrationBin]:
    """Return bins of equal width, lowest first. Empty ones are left out."""
    if bins < 1:
        raise ValueError(f"calibration needs at least one bin, not {bins}")
    # 1 - 0.9 falls a hair short of 0.1, and belongs with it.
    edges = [index / bins - ROUNDING for index in range(1, bins)]
    members = defaultdict(list)
    for row in _stated(forecasts):
        members[bisect_right(edges, row.probability)].append(row)
    return [_bin(members[index], index / bins, (index + 1) / bins) for index in sorted(members)]


def coverage_curve(forecasts: Sequence[Forecast]) -> list[CoveragePoint]:
    """Return the accuracy if only the surest answers were kept, surest first. Ties enter together."""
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
    """Average a loss over the cases. `loss` takes the probability that was given to what happened."""
    losses = [
        fmean(loss(row.probability if row.happened else 1 - row.probability) for row in case)
        for case in _by_case(_stated(forecasts))
    ]
    return fmean(losses) if losses else None


def _bin(rows: Sequence[_Stated], low: float, high: float) -> CalibrationBin:
    cases = _by_case(rows)
    observed = rate(
        [
            Unit(fmean(row.happened for row in case), case[0].group, weight=len(case) * case[0].weight)
            for case in cases
        ]
    )
    assert observed is not None
    stated = fmean([row.probability for row in rows], [row.weight for row in rows])
    return CalibrationBin(low, high, stated, observed, len(rows), len(cases))
