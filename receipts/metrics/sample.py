"""Rates and scores over graded answers. The unit is the case, and its repeats are averaged."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain
from math import ceil, fsum

from receipts.domain.case import Case, group_of
from receipts.domain.corpus import Corpus
from receipts.domain.grade import SCORED
from receipts.metrics.rows import AnswerRow, Measure, is_proven, is_right, is_undefended, points
from receipts.stats.estimates import Estimate, Unit
from receipts.stats.intervals import bounded_mean, proportion, rate


class Sample:
    """The answers that are analysed: those known to be right, wrong or without a verdict."""

    def __init__(self, rows: Iterable[AnswerRow]) -> None:
        by_case = defaultdict(list)
        for row in rows:
            if row.status in SCORED or row.unjudged:
                by_case[row.case.id].append(row)
        self.by_case: dict[str, list[AnswerRow]] = dict(by_case)

    @cached_property
    def rows(self) -> list[AnswerRow]:
        return list(chain.from_iterable(self.by_case.values()))

    @cached_property
    def cases(self) -> list[Case]:
        return [rows[0].case for rows in self.by_case.values()]

    @cached_property
    def case_groups(self) -> list[str]:
        """The group of each case."""
        return list(map(group_of, self.cases))

    @cached_property
    def groups(self) -> int:
        return len(set(self.case_groups))

    @cached_property
    def judged(self) -> Measure | None:
        """The weight of each answer in proven, gap and score, or None if the judge ruled on every one.

        Only a right answer can lack a ruling, so leaving those out would understate all three. Weighting
        the other answers down by as much keeps right = proven + gap, and widens the intervals.
        """
        if not (unjudged := self.mean(lambda row: row.unjudged)):
            return None
        share = round(1 - unjudged / (self.mean(is_right) or 1), 12)
        return lambda row: 0 if row.unjudged else 1 if is_right(row) else share

    def where(self, keeps: Callable[[AnswerRow], object]) -> "Sample":
        return Sample(filter(keeps, self.rows))

    def of_cases(self, case_ids: Iterable[str]) -> "Sample":
        return Sample(row for case_id in case_ids for row in self.by_case[case_id])

    def units(self, measure: Measure, among: Measure | None = None) -> list[Unit]:
        """Return each case's mean, in the order of `by_case`. `among` weights the answers."""
        cases = zip(self.by_case.values(), self.case_groups, strict=True)
        if among is None:
            return [Unit(fsum(map(measure, rows)) / len(rows), group, len(rows)) for rows, group in cases]
        units = []
        for rows, group in cases:
            weight, total = fsum(map(among, rows)), fsum(measure(row) * among(row) for row in rows)
            units.append(Unit(total / weight if weight else 0, group, len(rows), weight / len(rows)))
        return units

    def mean(self, measure: Measure) -> float | None:
        means = [fsum(map(measure, rows)) / len(rows) for rows in self.by_case.values()]
        return fsum(means) / len(means) if means else None

    def rate(self, measure: Measure, among: Measure | None = None) -> Estimate | None:
        """Return how often `measure` holds: of all answers, or of those for which `among` holds."""
        if among is None and self.groups == len(self.rows):
            # The effective n of independent answers is their number.
            return proportion(sum(map(measure, self.rows)), len(self.rows))
        return rate(self.units(measure, among))

    def share_of_parts(self, part: Measure, whole: Measure) -> Estimate | None:
        """Return a rate over an answer's parts, such as claims. Each measure counts some of them."""
        wholes = self.units(whole)
        most = ceil(max((unit.value for unit in wholes), default=0))
        return rate(
            [
                Unit(some.value / every.value, every.group, every.repeats * most, every.value / most)
                for some, every in zip(self.units(part), wholes, strict=True)
                if every.value
            ]
        )

    def proven(self) -> Estimate | None:
        return self.rate(is_proven, self.judged)

    def gap(self) -> Estimate | None:
        return self.rate(is_undefended, self.judged)

    def score(self, penalty: float) -> Estimate | None:
        return bounded_mean(self.units(points(penalty), self.judged), -penalty, 1)


OWN_OPTION = "(an option of one case)"

VerdictName = Callable[[Case], str]


def verdict_names(corpus: Corpus) -> VerdictName:
    """Return a function that names a case's true verdict, unless no other case offers that option."""
    offered = Counter(option for case in corpus.cases for option in case.options)

    def name(case: Case) -> str:
        return case.outcome.verdict if case.outcome and offered[case.outcome.verdict] > 1 else OWN_OPTION

    return name


def same_case(one: Case, other: Case) -> bool:
    """Return whether two cases with one id are the same. Two corpora may use an id for different cases."""

    def facts(case: Case) -> object:
        return case.decision_date, frozenset(case.options), case.outcome and case.outcome.verdict

    return one is other or facts(one) == facts(other)
