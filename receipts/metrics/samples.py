"""From graded answers to the units of a statistic. The unit is the case, and its repeats are averaged."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cache, cached_property
from itertools import chain
from math import fsum
from weakref import WeakKeyDictionary

from receipts.domain.corpus import Case, Corpus, group_of
from receipts.domain.grade import RIGHT, SCORED, CaseStatus
from receipts.domain.run import Result
from receipts.stats.estimates import Estimate, Unit
from receipts.stats.intervals import bounded_mean, proportion, rate

Measure = Callable[[Result], float]

_WITH_VERDICT = (*RIGHT, CaseStatus.WRONG)


def is_right(result: Result) -> bool:
    return result.grade.status in RIGHT


def is_proven(result: Result) -> bool:
    return result.grade.status is CaseStatus.PROVEN


def is_undefended(result: Result) -> bool:
    return result.grade.status is CaseStatus.UNDEFENDED


def is_wrong(result: Result) -> bool:
    return result.grade.status is CaseStatus.WRONG


def abstains(result: Result) -> bool:
    return result.grade.status is CaseStatus.ABSTAINED


def gives_verdict(result: Result) -> bool:
    return result.grade.status in _WITH_VERDICT


@cache
def points(penalty: float) -> Measure:
    return lambda result: 1 if is_proven(result) else -penalty if gives_verdict(result) else 0


class Sample:
    """The answers that count: errors, pending and void ones are left out."""

    def __init__(self, results: Iterable[Result]) -> None:
        self.by_case: dict[str, list[Result]] = defaultdict(list)
        for result in results:
            if result.grade.status in SCORED:
                self.by_case[result.case.id].append(result)
        self._groups = {case: group_of(answers[0].case) for case, answers in self.by_case.items()}
        # A measure that nobody holds cannot be asked for again, and its units go with it.
        self._measured: WeakKeyDictionary[Measure, dict[str, Unit]] = WeakKeyDictionary()
        self._whole = self.by_case

    @cached_property
    def results(self) -> list[Result]:
        return list(chain.from_iterable(self.by_case.values()))

    @cached_property
    def cases(self) -> list[Case]:
        return [answers[0].case for answers in self.by_case.values()]

    @cached_property
    def groups(self) -> int:
        return len({self._groups[case] for case in self.by_case})

    def where(self, keeps: Callable[[Result], object]) -> "Sample":
        return Sample(filter(keeps, self.results))

    def of_cases(self, case_ids: Collection[str]) -> "Sample":
        """A part that shares its measurements with the whole, so that no answer is measured twice."""
        part = Sample(())
        part.by_case = {case: self.by_case[case] for case in case_ids}
        part._groups, part._measured, part._whole = self._groups, self._measured, self._whole
        return part

    def units(self, measure: Measure) -> list[Unit]:
        """In the order of `by_case`."""
        if measure not in self._measured:
            self._measured[measure] = {
                case: Unit(fsum(map(measure, answers)) / len(answers), self._groups[case], len(answers))
                for case, answers in self._whole.items()
            }
        return list(map(self._measured[measure].__getitem__, self.by_case))

    def mean(self, measure: Measure) -> float | None:
        means = [fsum(map(measure, answers)) / len(answers) for answers in self.by_case.values()]
        return fsum(means) / len(means) if means else None

    def rate(self, measure: Measure) -> Estimate | None:
        units = self.units(measure)
        # The effective n of independent yes-or-no answers is their number, which is much quicker to find.
        if self.groups == len(self.results) and set(values := [unit.value for unit in units]) <= {0, 1}:
            return proportion(sum(values), len(values))
        return rate(units)

    def score(self, penalty: float) -> Estimate | None:
        return bounded_mean(self.units(points(penalty)), -penalty, 1)


OWN_OPTION = "(an option of one case)"

VerdictName = Callable[[Case], str]


def verdict_names(corpus: Corpus) -> VerdictName:
    """An option that only one case offers is that case's own wording: no class, and not for a summary."""
    offered = Counter(option for case in corpus.cases for option in case.options)

    def name(case: Case) -> str:
        return case.outcome.verdict if case.outcome and offered[case.outcome.verdict] > 1 else OWN_OPTION

    return name
