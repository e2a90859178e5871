"""The inputs and results of the statistics, and groups of related cases. Intervals are 95% and two-sided."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import fsum
from statistics import NormalDist
from typing import NamedTuple, Self

ALPHA = 0.05
Z = NormalDist().inv_cdf(1 - ALPHA / 2)
ROUNDING = 1e-9
"""How far a mean of floats may stray outside its bounds."""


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
class Difference(Estimate):
    p: float
    """Two-sided, against no difference, before any correction."""


def boundary(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """Return the last point from `inside` to `outside` at which a condition holds, by bisection."""
    for _ in range(40):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside


class Kind(NamedTuple):
    """A number of groups that have the same total and size."""

    total: float
    size: float
    groups: int


class Groups:
    """All that a statistic needs to know of a sample. It keeps no trace of the units' order or names."""

    def __init__(self, totals_and_sizes: Iterable[tuple[float, float]]) -> None:
        self.kinds = [Kind(*each, count) for each, count in sorted(Counter(totals_and_sizes).items())]
        self.count = sum(kind.groups for kind in self.kinds)
        self.size = fsum(kind.size * kind.groups for kind in self.kinds)

    @classmethod
    def of(cls, units: Iterable[Unit]) -> Self:
        """Gather the units that have any weight into their groups."""
        members = defaultdict(list)
        for unit in units:
            if unit.weight > 0:
                members[unit.group].append((unit.value * unit.weight, unit.weight))
        return cls((fsum(row[0] for row in rows), fsum(row[1] for row in rows)) for rows in members.values())

    @classmethod
    def named(cls, groups: Iterable[str]) -> Self:
        """Gather cases that have no values yet, given the name of each one's group."""
        return cls((0, size) for size in Counter(groups).values())

    @cached_property
    def mean(self) -> float:
        return fsum(kind.total * kind.groups for kind in self.kinds) / self.size

    @cached_property
    def typical_size(self) -> float:
        """The size of the group that the average case is in."""
        return fsum(kind.size**2 * kind.groups for kind in self.kinds) / self.size

    @property
    def least_n(self) -> float:
        """Kish's effective n: what the sample is worth if each group always answers as one."""
        return self.size / self.typical_size if self.count else 0

    @property
    def variance(self) -> float:
        """The sandwich variance of the mean, with Bell and McCaffrey's correction. It needs two groups."""
        squares = (
            count * (total - self.mean * size) ** 2 / (1 - size / self.size)
            for total, size, count in self.kinds
        )
        return fsum(squares) / self.size**2

    @property
    def effective_n(self) -> float:
        """How many independent yes-or-no answers would estimate a rate as well as these groups do.

        As in Korn and Graubard (1998), but the variance is mixed with that of one imagined group that
        answers as one, so that a few groups, or a few events, cannot pass for independence by luck.
        """
        if self.count < 2:
            return self.least_n
        imagined = (self.typical_size / self.size / 2) ** 2
        greatest = self.mean * (1 - self.mean) / self.least_n
        share = (self.variance + imagined) / (greatest + imagined)
        if share >= 1:
            return self.least_n
        from scipy.special import stdtrit

        return self.least_n * max(1, (Z / float(stdtrit(self.least_n, 1 - ALPHA / 2))) ** 2 / share)


def check_bounds(units: Sequence[Unit], low: float, high: float) -> None:
    """Raise ValueError if a unit lies outside the bounds that its statistic assumes."""
    for unit in units:
        if not low - ROUNDING <= unit.value <= high + ROUNDING or unit.repeats < 1:
            raise ValueError(f"{unit} needs a value from {low} to {high} and at least one repeat")
