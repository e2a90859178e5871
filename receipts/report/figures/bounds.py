"""How far the errors of a run could move its figures."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from receipts.domain.base import Record
from receipts.domain.grade import CaseStatus
from receipts.domain.run import Result
from receipts.report.units import Measure, is_proven, is_right, is_undefended, points


class Bounds(Record):
    """A figure if every error had gone as badly as it could for that figure, or as well."""

    worst: float
    best: float


def error_bounds(results: Sequence[Result], penalty: float) -> dict[str, Bounds] | None:
    """Of right, proven, gap and score. None unless a resolved case has an error."""
    resolved = [
        result
        for result in results
        if result.case.outcome and not result.case.excluded and result.grade.status is not CaseStatus.VOID
    ]
    if not any(map(_is_error, resolved)):
        return None
    by_case = defaultdict(list)
    for result in resolved:
        by_case[result.case.id].append(result)

    def bounds(measure: Measure, worst: float, best: float) -> Bounds:
        def mean(for_error: float) -> float:
            return fmean(
                fmean([for_error if _is_error(result) else measure(result) for result in repeats])
                for repeats in by_case.values()
            )

        return Bounds(worst=mean(worst), best=mean(best))

    return {
        "right": bounds(is_right, 0, 1),
        "proven": bounds(is_proven, 0, 1),
        "gap": bounds(is_undefended, 1, 0),
        "score": bounds(points(penalty), -penalty, 1),
    }


def _is_error(result: Result) -> bool:
    return result.grade.status is CaseStatus.ERROR
