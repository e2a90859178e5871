"""From graded answers to the units of a statistic. The unit is the case, and its repeats are averaged."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from math import fsum

from receipts.domain.case import Case
from receipts.domain.grade import RIGHT, SCORED, CaseStatus
from receipts.domain.run import Result
from receipts.stats.estimates import Estimate, Unit
from receipts.stats.intervals import bounded_mean, rate, ratio

Measure = Callable[[Result], float]


def is_right(result: Result) -> bool:
    return result.grade.status in RIGHT


def is_proven(result: Result) -> bool:
    return result.grade.status is CaseStatus.PROVEN


def is_undefended(result: Result) -> bool:
    return result.grade.status is CaseStatus.UNDEFENDED


def is_wrong(result: Result) -> bool:
    return result.grade.status is CaseStatus.WRONG


def gives_verdict(result: Result) -> bool:
    return is_right(result) or is_wrong(result)


def points(penalty: float) -> Measure:
    return lambda result: 1 if is_proven(result) else -penalty if gives_verdict(result) else 0


def group_of(case: Case) -> str:
    return f"group {case.group}" if case.group else f"case {case.id}"


class Sample:
    """The answers that count: errors, pending and void ones are left out."""

    def __init__(self, results: Iterable[Result]) -> None:
        self.results = [result for result in results if result.grade.status in SCORED]
        self.by_case: dict[str, list[Result]] = defaultdict(list)
        for result in self.results:
            self.by_case[result.case.id].append(result)

    def units(self, measure: Measure) -> list[Unit]:
        """In the order of `by_case`."""
        return [
            Unit(fsum(map(measure, results)) / len(results), group_of(results[0].case), len(results))
            for results in self.by_case.values()
        ]

    def rate(self, measure: Measure) -> Estimate | None:
        return rate(self.units(measure))

    def rate_among(self, measure: Measure, among: Measure) -> Estimate | None:
        return ratio(self.units(lambda result: measure(result) * among(result)), self.units(among))

    def score(self, penalty: float) -> Estimate | None:
        return bounded_mean(self.units(points(penalty)), -penalty, 1)
