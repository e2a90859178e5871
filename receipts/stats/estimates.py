"""The inputs and results of the statistics. Intervals are 95% and two-sided."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

ALPHA = 0.05
Z = NormalDist().inv_cdf(1 - ALPHA / 2)


@dataclass(frozen=True, slots=True)
class Unit:
    """One case's value in a statistic."""

    value: float
    """The mean over its repeats."""
    group: str
    """Units of one group are not independent. A case that stands alone has a group of its own."""
    repeats: int = 1
    weight: float = 1.0
    """How much the case counts, from 0 to 1. A conditional rate gives 0 to the cases that it leaves out."""


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Difference:
    value: float
    low: float
    high: float
    p: float
    """Two-sided, against no difference, before any correction."""


def boundary(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """Bisect for the last point from `inside` to `outside` at which a condition holds.

    Importing scipy.optimize for this would cost half a second.
    """
    for _ in range(40):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside
