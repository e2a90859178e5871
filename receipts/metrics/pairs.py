"""Paired differences between two runs, and what may be concluded from them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from receipts.domain.base import Record
from receipts.domain.case import Case, group_of
from receipts.grading.grader import is_provisional
from receipts.metrics.comparability import Mismatch, mismatches
from receipts.metrics.forecasts import contributions, stated_by
from receipts.metrics.mechanism import levers_of, names_accepted_lever
from receipts.metrics.missing import Expected, Range
from receipts.metrics.rows import GradedRun, gives_verdict, is_proven, is_right, is_undefended, points
from receipts.metrics.sample import Sample, same_case
from receipts.stats.estimates import ALPHA, Difference, Unit
from receipts.stats.groups import Groups
from receipts.stats.intervals import paired_difference
from receipts.stats.power import cases_needed, detectable_difference, likely_disagreement
from receipts.stats.significance import holm

_JUDGED = ("score", "proven", "gap")
_BY_STATUS = ("score", "right", "proven", "gap", "coverage")
FIGURES = (*_BY_STATUS, "mechanism", "brier_skill", "auc", "balanced_accuracy")
"""The metrics that are compared. The score is the main test."""

SMALL_DIFFERENCE = 0.05
"""Cases needed are counted for the observed difference in a rate, but for at least this much."""

PairFinding = Literal["a", "b", "inconclusive", "open", "provisional", "unlike"]
"""`a` or `b` is higher. Or else: chance could explain the difference; missing answers could overturn it;
no judge has ruled on the cases; or it may come from something other than the models."""


@dataclass(frozen=True)
class Paired(Difference):
    """a − b. Its `p` has Holm's correction for the number of pairs; its interval has none."""

    p_uncorrected: float
    p_at_worst: float
    """As `p`, with every missing answer at its worst for the run that is ahead."""
    a: float
    b: float
    """The two runs' own values on these cases."""
    n: int
    detectable: float | None
    """The least true difference that these cases would show four times in five, if there is one."""
    least: float | None
    most: float | None
    """The range of a − b over all that the missing answers could have been. None where it is unknown."""
    finding: PairFinding = "inconclusive"


class CasesNeeded(Record):
    cases: int
    difference: float
    """The true difference in a rate, such as proven, that so many cases would show four times in five."""


class Parting(Record):
    """A case on which runs did not fare alike."""

    case: str
    statuses: tuple[str, ...]
    """One for each run. Repeats are tallied."""


class Pair(Record):
    a: str
    b: str
    a_run: str
    b_run: str
    n: int
    """Cases in common: the same id, decision date, options and outcome, and analysed in both runs."""
    only_a: int
    only_b: int
    differences: tuple[Mismatch, ...]
    """What differs besides the model."""
    main: bool
    """False if either run is set aside. Such pairs are corrected apart from the others."""
    winner: str | None
    """The id of the run that is shown to score higher."""
    needed: CasesNeeded | None
    """Given when chance could explain the difference in score."""
    score: Paired | None
    right: Paired | None
    proven: Paired | None
    gap: Paired | None
    coverage: Paired | None
    mechanism: Paired | None
    """The lever is among those accepted."""
    brier_skill: Paired | None
    auc: Paired | None
    balanced_accuracy: Paired | None
    parted: int
    cases: tuple[Parting, ...]


class Side:
    """One run in a comparison."""

    def __init__(self, name: str, graded: GradedRun) -> None:
        self.name, self.graded, self.run = name, graded, graded.run
        self.sample, self.expected = Sample(graded.rows), Expected(graded)

    @cached_property
    def units(self) -> dict[str, dict[str, Unit]]:
        """By metric, then by case."""
        sample = self.sample
        units = {
            "score": sample.units(points(self.graded.penalty), sample.judged),
            "right": sample.units(is_right),
            "proven": sample.units(is_proven, sample.judged),
            "gap": sample.units(is_undefended, sample.judged),
            "coverage": sample.units(gives_verdict),
            "mechanism": sample.units(names_accepted_lever),
        }
        return {metric: dict(zip(sample.by_case, each, strict=True)) for metric, each in units.items()}

    @cached_property
    def ranges(self) -> dict[str, dict[str, Range]]:
        """By metric, then by case."""
        return {metric: self.expected.ranges(metric) for metric in _BY_STATUS}

    @cached_property
    def score(self) -> float | None:
        groups = Groups.of(self.units["score"].values())
        return round(groups.mean, 9) if groups.count else None

    def case(self, case_id: str) -> Case:
        return self.expected.cases[case_id]


def tested_pairs(sides: Sequence[tuple[Side, Side]], main: bool, difference: float | None) -> list[Pair]:
    """Compare each two runs, with Holm's correction across these pairs.

    `difference` is the difference in a rate for which to count the cases needed, by default that observed.
    """
    tests = [_PairTest(a, b) for a, b in sides]
    made: list[dict[str, Paired | None]] = [{} for _ in tests]
    for metric in FIGURES:
        found = [test.paired(metric) for test in tests]
        ps = holm([each.p if each else None for each in found])
        worst = holm([each.p_at_worst if each else None for each in found])
        for test, metrics, each, p, p_at_worst in zip(tests, made, found, ps, worst, strict=True):
            if each and p is not None and p_at_worst is not None:
                each = replace(
                    each, p=p, p_at_worst=p_at_worst, finding=test.finding(metric, each, p, p_at_worst)
                )
            metrics[metric] = each
    return [
        test.pair(metrics, main, difference, ALPHA / len(tests))
        for test, metrics in zip(tests, made, strict=True)
    ]


class _PairTest:
    def __init__(self, a: Side, b: Side) -> None:
        self.a, self.b = a, b
        self.common = in_common([a, b])
        self.differences = mismatches([a.run, b.run])
        # A case that both sets of imported answers leave out is no part of their comparison.
        due = (a.expected.cases.keys() & b.expected.cases.keys()) - (a.expected.skipped & b.expected.skipped)
        self.due = [
            case for case in a.expected.cases if case in due and same_case(a.case(case), b.case(case))
        ]
        self._groups = {case: group_of(a.case(case)) for case in self.due}
        self._quality = [contributions(stated_by(side.sample.of_cases(self.common))) for side in (a, b)]

    def paired(self, metric: str) -> Paired | None:
        """Return the uncorrected test of one metric, or None if either run lacks that metric."""
        first, second, (low, high) = self._values(metric)
        differences = _differences(first, second)
        if (found := paired_difference(differences, low, high)) is None:
            return None
        p_at_worst, least, most = self._at_worst(metric, found, low, high)
        a, b = (
            Groups.of(
                Unit(unit.value, "", weight=d.weight) for unit, d in zip(units, differences, strict=True)
            )
            for units in (first, second)
        )
        return Paired(
            **vars(found),
            p_uncorrected=found.p,
            p_at_worst=p_at_worst,
            a=a.mean,
            b=b.mean,
            n=len(differences),
            detectable=detectable_difference(differences, low, high),
            least=least,
            most=most,
        )

    def finding(self, metric: str, found: Paired, p: float, p_at_worst: float) -> PairFinding:
        if metric in _JUDGED and (is_provisional(self.a.run.grader) or is_provisional(self.b.run.grader)):
            return "provisional"
        if p >= ALPHA:
            return "inconclusive"
        if p_at_worst >= ALPHA:
            return "open"
        return "unlike" if self.differences else "a" if found.value > 0 else "b"

    def pair(
        self, metrics: dict[str, Paired | None], main: bool, difference: float | None, alpha: float
    ) -> Pair:
        a, b, score = self.a, self.b, metrics["score"]
        parted = partings([a, b], self.common)
        return Pair(
            a=a.name,
            b=b.name,
            a_run=a.run.id,
            b_run=b.run.id,
            n=len(self.common),
            only_a=len(a.sample.by_case) - len(self.common),
            only_b=len(b.sample.by_case) - len(self.common),
            differences=self.differences,
            main=main,
            winner={"a": a.run.id, "b": b.run.id}.get(score.finding) if score else None,
            needed=self._needed(score, difference, alpha) if score and score.p >= ALPHA else None,
            parted=len(parted),
            cases=parted,
            **metrics,
        )

    def _values(self, metric: str) -> tuple[list[Unit], list[Unit], Range]:
        """Return each run's value on each case, and the range of their difference on one case."""
        if metric in self.a.units:
            cases = self.common
            if metric == "mechanism":
                cases = [
                    case for case in cases if levers_of(self.a.case(case)) and levers_of(self.b.case(case))
                ]
            first, second = ([side.units[metric][case] for case in cases] for side in (self.a, self.b))
            score = Range(-1 - self.a.graded.penalty, 1 + self.b.graded.penalty)
            return first, second, score if metric == "score" else Range(-1, 1)
        one, other = (each[metric] for each in self._quality)
        if one is None or other is None:
            return [], [], Range(0, 0)
        first, second = list(one.units.values()), [other.units[case] for case in one.units]
        return first, second, Range(one.low - other.high, one.high - other.low)

    def _at_worst(
        self, metric: str, found: Difference, low: float, high: float
    ) -> tuple[float, float | None, float | None]:
        """Test again with every missing answer against the leader. Return p, and the range of a − b."""
        missing = {*self.a.expected.missing, *self.b.expected.missing}
        if not missing:
            return found.p, found.value, found.value
        if metric not in _BY_STATUS:
            complete = len(self.due) == len(self.common) and missing <= {"unjudged", "skipped"}
            return found.p if complete else 1, None, None
        one, other = self.a.ranges[metric], self.b.ranges[metric]
        least = [Unit(one[case].low - other[case].high, self._groups[case]) for case in self.due]
        most = [Unit(one[case].high - other[case].low, self._groups[case]) for case in self.due]
        worst = paired_difference(least if found.value > 0 else most, low, high)
        p = max(found.p, worst.p) if worst and worst.value * found.value > 0 else 1
        return p, Groups.of(least).mean, Groups.of(most).mean

    def _needed(self, score: Paired, chosen: float | None, alpha: float) -> CasesNeeded:
        first, second, (low, high) = self._values("score")
        reach, differences = max(-low, high), _differences(first, second)
        disagreement, groups = likely_disagreement(differences, reach), [unit.group for unit in differences]
        target = chosen or min(1, max(round(abs(score.value) / reach, 2), SMALL_DIFFERENCE))
        # A difference that these cases would already have shown is no reason to add more.
        while (cases := cases_needed(target, groups, disagreement, alpha)) <= score.n and not chosen:
            target /= 2
        return CasesNeeded(cases=cases, difference=target)


def _differences(first: Sequence[Unit], second: Sequence[Unit]) -> list[Unit]:
    # Where two corpora group the cases differently, the first one's groups stand.
    pairs = zip(first, second, strict=True)
    return [Unit(a.value - b.value, a.group, weight=a.weight * b.weight) for a, b in pairs]


def in_common(sides: Sequence[Side]) -> list[str]:
    """Return the ids of the cases that are analysed in all of these runs."""
    first, *others = sides
    return [
        case
        for case in first.sample.by_case
        if all(
            case in side.sample.by_case and same_case(first.case(case), side.case(case)) for side in others
        )
    ]


def partings(sides: Sequence[Side], case_ids: Sequence[str]) -> tuple[Parting, ...]:
    """Return the cases on which the runs' statuses differ."""
    found = []
    for case in case_ids:
        tallies = [Counter(row.status.value for row in side.sample.by_case[case]) for side in sides]
        shares = [{status: count / each.total() for status, count in each.items()} for each in tallies]
        if any(each != shares[0] for each in shares):
            found.append(Parting(case=case, statuses=tuple(map(_tally, tallies))))
    return tuple(found)


def _tally(statuses: Counter[str]) -> str:
    if statuses.total() == 1:
        return next(iter(statuses))
    return ", ".join(f"{count:,} {status}" for status, count in statuses.items())


def mirrored(pair: Pair) -> Pair:
    """Return the same comparison as b − a."""

    def negative(value: float | None) -> Any:
        return None if value is None else 0 - value

    def mirror(each: Paired) -> Paired:
        ends = {
            "value": each.value,
            "low": each.high,
            "high": each.low,
            "least": each.most,
            "most": each.least,
        }
        finding: PairFinding = "b" if each.finding == "a" else "a" if each.finding == "b" else each.finding
        negated = {name: negative(value) for name, value in ends.items()}
        return replace(each, a=each.b, b=each.a, finding=finding, **negated)

    metrics = {metric: mirror(each) for metric in FIGURES if (each := getattr(pair, metric))}
    swaps = {"a": "b", "a_run": "b_run", "only_a": "only_b"}
    swapped = {to: getattr(pair, of) for one, two in swaps.items() for to, of in ((one, two), (two, one))}
    cases = tuple(Parting(case=each.case, statuses=each.statuses[::-1]) for each in pair.cases)
    return pair.model_copy(update={**metrics, **swapped, "cases": cases})
