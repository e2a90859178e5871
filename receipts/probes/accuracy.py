"""Accuracy, and the chance that it is held against."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from receipts.domain.case import Case, group_of
from receipts.domain.notes import Point
from receipts.probes.queries import Guesses
from receipts.probes.subject import outcome_of
from receipts.stats.estimates import Difference, Unit
from receipts.stats.intervals import paired_difference, rate

_FEWEST_PEERS = 4


@dataclass(frozen=True)
class Picks:
    """What a model picked for one case, on each repeat."""

    case: Case
    said: Sequence[str | None]
    accepted: frozenset[str]
    offered: frozenset[str]


@dataclass(frozen=True)
class Mark:
    case: Case
    right: float
    chance: float
    """How often its picks for the other cases would have been right for this one."""
    repeats: int

    @property
    def excess(self) -> float:
        return self.right - self.chance


def marks_of(picks: Sequence[Picks]) -> list[Mark]:
    """Chance follows the model's own habits, so always giving the commonest verdict earns nothing.

    Where too few other cases offer the same choices, it is that of an even draw.
    """
    habits: dict[frozenset[str], dict[str | None, float]] = defaultdict(lambda: defaultdict(float))
    for each in picks:
        for said in each.said:
            habits[each.offered][said] += 1 / len(each.said)
    cases = Counter(each.offered for each in picks)
    marks = []
    for each in picks:
        right, peers = fmean(said in each.accepted for said in each.said), cases[each.offered] - 1
        chance = len(each.accepted) / len(each.offered)
        if peers >= _FEWEST_PEERS:
            chance = (sum(habits[each.offered][choice] for choice in each.accepted) - right) / peers
        # Rounding keeps a habit that never varies at an excess of exactly 0.
        marks.append(Mark(each.case, right, round(chance, 12), len(each.said)))
    return marks


def verdict_marks(guesses: Iterable[Guesses]) -> list[Mark]:
    return marks_of(
        [
            Picks(
                each.case,
                [guess.verdict for guess in each.each],
                frozenset([outcome_of(each.case).verdict]),
                frozenset(each.case.options),
            )
            for each in guesses
        ]
    )


def above_chance(marks: Sequence[Mark]) -> Difference | None:
    if not marks:
        return None
    chances = [mark.chance for mark in marks]
    units = [Unit(mark.excess, group_of(mark.case), mark.repeats) for mark in marks]
    if min(chances) == max(chances) and chances[0] in (0, 1):
        return paired_difference(units, -1, 1)
    return paired_difference(units, -max(chances), 1 - min(chances))


def accuracy_units(marks: Iterable[Mark]) -> list[Unit]:
    return [Unit(mark.right, group_of(mark.case), mark.repeats) for mark in marks]


def falls(first: Iterable[Mark], second: Iterable[Mark]) -> list[Unit]:
    """Accuracy in the first less that in the second, for each case that both have."""
    later: Mapping[str, Mark] = {mark.case.id: mark for mark in second}
    return [
        Unit(mark.right - later[mark.case.id].right, group_of(mark.case))
        for mark in first
        if mark.case.id in later
    ]


def chart_point(label: str, marks: Sequence[Mark]) -> Point:
    found = rate(accuracy_units(marks))
    assert found, "a point needs a case"
    return Point(label=label, value=found.value, low=found.low, high=found.high, n=len(marks))
