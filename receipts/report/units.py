"""From graded answers to the units of a statistic. The unit is the case, and its repeats are averaged."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import compress
from math import fsum

from receipts.domain.case import Case
from receipts.domain.grade import RIGHT, SCORED, CaseStatus
from receipts.domain.run import Result
from receipts.stats.estimates import Estimate, Unit
from receipts.stats.intervals import bounded_mean, proportion, rate, ratio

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
        # Such a sample's effective n is its n, so its rates need no units. That saves seconds on a large run.
        self._independent = len({group_of(result.case) for result in self.results}) == len(self.results)

    def where(self, keeps: Callable[[Result], object]) -> "Sample":
        return Sample(filter(keeps, self.results))

    def units(self, measure: Measure) -> list[Unit]:
        """In the order of `by_case`."""
        return [
            Unit(fsum(map(measure, results)) / len(results), group_of(results[0].case), len(results))
            for results in self.by_case.values()
        ]

    def mean(self, measure: Measure) -> float | None:
        means = [fsum(map(measure, results)) / len(results) for results in self.by_case.values()]
        return fsum(means) / len(means) if means else None

    def rate(self, measure: Measure) -> Estimate | None:
        if self._independent and set(values := list(map(measure, self.results))) <= {0, 1}:
            return proportion(sum(values), len(values))
        return rate(self.units(measure))

    def rate_among(self, measure: Measure, among: Measure) -> Estimate | None:
        if self._independent and set(weights := list(map(among, self.results))) <= {0, 1}:
            values = list(map(measure, compress(self.results, weights)))
            if set(values) <= {0, 1}:
                return proportion(sum(values), len(values))
        return ratio(self.units(lambda result: measure(result) * among(result)), self.units(among))

    def share_of_parts(self, part: Measure, whole: Measure) -> Estimate | None:
        """A rate over things that an answer has several of, such as claims. Each measure counts them."""
        most = int(max(map(whole, self.results), default=0))
        if not most:
            return None

        def scaled(count: Measure) -> list[Unit]:
            return [Unit(unit.value / most, unit.group, unit.repeats * most) for unit in self.units(count)]

        return ratio(scaled(part), scaled(whole))

    def score(self, penalty: float) -> Estimate | None:
        return bounded_mean(self.units(points(penalty)), -penalty, 1)
