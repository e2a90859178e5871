"""Groups of cases, and how many independent answers they are worth."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import fsum
from typing import NamedTuple, Self

from receipts.stats.estimates import ALPHA, Unit, Z

ROUNDING = 1e-9
"""How far a mean of floats may stray outside its bounds."""


class Kind(NamedTuple):
    """A number of groups that have the same total and size."""

    total: float
    size: float
    groups: int


@dataclass(frozen=True)
class Groups:
    """All that a statistic needs to know of a sample. It keeps no trace of the units' order or names."""

    kinds: tuple[Kind, ...]

    @classmethod
    def of(cls, units: Iterable[Unit]) -> Self:
        members = defaultdict(list)
        for unit in units:
            if unit.weight > 0:
                members[unit.group].append((unit.value * unit.weight, unit.weight))
        return cls.tally(
            rows[0] if len(rows) == 1 else (fsum(row[0] for row in rows), fsum(row[1] for row in rows))
            for rows in members.values()
        )

    @classmethod
    def tally(cls, totals_and_sizes: Iterable[tuple[float, float]]) -> Self:
        counts = Counter(totals_and_sizes)
        return cls(tuple(Kind(total, size, count) for (total, size), count in sorted(counts.items())))

    @cached_property
    def count(self) -> int:
        return sum(kind.groups for kind in self.kinds)

    @cached_property
    def size(self) -> float:
        return fsum(kind.size * kind.groups for kind in self.kinds)

    @cached_property
    def mean(self) -> float:
        return fsum(kind.total * kind.groups for kind in self.kinds) / self.size

    @cached_property
    def typical_size(self) -> float:
        """The size of the group that the average case is in."""
        return fsum(kind.size**2 * kind.groups for kind in self.kinds) / self.size

    @cached_property
    def least_n(self) -> float:
        """Kish's effective n: what the sample is worth if each group always answers as one."""
        return self.size / self.typical_size

    @cached_property
    def variance(self) -> float:
        """The sandwich variance of the mean, with Bell and McCaffrey's correction. It needs two groups."""
        squares = (
            count * (total - self.mean * size) ** 2 / (1 - size / self.size)
            for total, size, count in self.kinds
        )
        return fsum(squares) / self.size**2


def effective_n(groups: Groups) -> float:
    """Return how many independent yes-or-no answers would estimate a rate as well as these groups do.

    As in Korn and Graubard (1998), with one change. The variance is mixed with that of one imagined group
    that answers as one, so that a few groups, or a few events, cannot pass for independence by luck.
    """
    if groups.count < 2:
        return groups.least_n
    imagined = (groups.typical_size / groups.size / 2) ** 2
    greatest = groups.mean * (1 - groups.mean) / groups.least_n
    share = (groups.variance + imagined) / (greatest + imagined)
    if share >= 1:
        return groups.least_n
    from scipy.special import stdtrit

    return groups.least_n * max(1, (Z / float(stdtrit(groups.least_n, 1 - ALPHA / 2))) ** 2 / share)


def check_bounds(units: Sequence[Unit], low: float, high: float) -> None:
    for unit in units:
        if not low - ROUNDING <= unit.value <= high + ROUNDING or unit.repeats < 1:
            raise ValueError(f"{unit} needs a value from {low} to {high} and at least one repeat")
