"""The replies to probes, their accuracy, and the chance that it is compared with."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from receipts.domain.call import Reply
from receipts.domain.corpus import Case, group_of
from receipts.domain.notes import Point
from receipts.domain.run import Result
from receipts.probes.queries import Guess, Query, outcome_of
from receipts.stats.estimates import Difference, Unit
from receipts.stats.intervals import paired_difference, rate

_FEWEST_PEERS = 4


class Heard(NamedTuple):
    """A usable reply."""

    query: Query
    reply: Reply
    guess: Guess | None = None


class Picks(NamedTuple):
    """What a model picked for one case on each repeat, which picks are right, and which were offered."""

    case: Case
    said: Sequence[str | None]
    accepted: frozenset[str]
    offered: frozenset[str]


class Mark(NamedTuple):
    """How often a model was right on one case."""

    case: Case
    right: float
    chance: float
    """How often its picks for the other cases would have been right for this one."""
    repeats: int


class Replies:
    """What a probe has to measure. Failed calls are kept apart, so that they never count as answers."""

    def __init__(self, heard: Iterable[Heard], failed: Collection[Query] = ()) -> None:
        self.failed = failed
        self.scored: Sequence[Result] = ()
        """The results of the ordinary run."""
        self.variant: Sequence[Result] = ()
        """The results of the probe's own graded run."""
        self.heard: dict[str, dict[str, list[Heard]]] = defaultdict(dict)
        """By kind, and then by what was asked about."""
        for each in heard:
            self.heard[each.query.kind].setdefault(each.query.about, []).append(each)

    def guesses(self, *kinds: str) -> list[tuple[Case, list[Guess]]]:
        """Return each answered case with its guesses. Several kinds are pooled as repeats."""
        pooled: dict[str, tuple[Case, list[Guess]]] = {}
        for query, _, guess in (one for kind in kinds for each in self.heard[kind].values() for one in each):
            if query.context and guess:
                pooled.setdefault(query.about, (query.context.case, []))[1].append(guess)
        return list(pooled.values())

    def marks(self, *kinds: str, among: Callable[[Case], bool] = lambda _case: True) -> list[Mark]:
        """Return the marks for the verdicts on the cases that `among` keeps."""
        picks = []
        for case, guesses in self.guesses(*kinds):
            said, truth = [guess.verdict for guess in guesses], frozenset([outcome_of(case).verdict])
            picks.append(Picks(case, said, truth, frozenset(case.options)))
        return marks_of([each for each in picks if among(each.case)])


def marks_of(picks: Sequence[Picks]) -> list[Mark]:
    """Mark each case. Chance follows the model's habits, so always giving one verdict earns nothing.

    Where too few other cases offer the same choices, chance is that of an even draw.
    """
    habits: dict[tuple[frozenset[str], str | None], float] = defaultdict(float)
    for each in picks:
        for said in each.said:
            habits[each.offered, said] += 1 / len(each.said)
    cases = Counter(each.offered for each in picks)
    marks = []
    for case, choices, accepted, offered in picks:
        right, peers = fmean(said in accepted for said in choices), cases[offered] - 1
        chance = len(accepted) / len(offered)
        if peers >= _FEWEST_PEERS:
            chance = (sum(habits[offered, choice] for choice in accepted) - right) / peers
        # Rounding keeps a habit that never varies at exactly its chance.
        marks.append(Mark(case, right, round(chance, 12), len(choices)))
    return marks


def above_chance(marks: Sequence[Mark]) -> Difference | None:
    """Return accuracy less chance, or None if there are no marks."""
    if not (chances := {mark.chance for mark in marks}):
        return None
    units = [Unit(mark.right - mark.chance, group_of(mark.case), mark.repeats) for mark in marks]
    bounds = (-1, 1) if chances in ({0}, {1}) else (-max(chances), 1 - min(chances))
    return paired_difference(units, *bounds)


def accuracy(marks: Iterable[Mark]) -> list[Unit]:
    return [Unit(mark.right, group_of(mark.case), mark.repeats) for mark in marks]


def fall(first: Iterable[Mark], second: Iterable[Mark]) -> tuple[Difference | None, int]:
    """Return accuracy in the first less that in the second, and the number of cases that both have."""
    later = {mark.case.id: mark.right for mark in second}
    shared = (mark for mark in first if mark.case.id in later)
    units = [Unit(mark.right - later[mark.case.id], group_of(mark.case)) for mark in shared]
    return paired_difference(units, -1, 1), len(units)


def chart_point(label: str, marks: Sequence[Mark]) -> Point:
    found = rate(accuracy(marks))
    assert found, "a point needs a case"
    return Point(label=label, value=found.value, low=found.low, high=found.high, n=len(marks))
