"""Which answers are missing from a run's rates, and how far they could move them."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from receipts.domain.base import Record
from receipts.domain.grade import CaseStatus
from receipts.domain.run import Result, RunRecord
from receipts.metrics.samples import Measure, Sample, is_proven, is_right, is_undefended, points


class Census(Record):
    """Counts of cases. Those loaded are excluded, not asked, unscored or analysed."""

    loaded: int
    excluded: int
    not_asked: int
    """Left out by a selection, absent from imported answers, or not reached yet."""
    unscored: int
    """Asked, but every answer is an error, pending or void."""
    analysed: int
    groups: int
    """The independent groups that the analysed cases fall into."""
    skipped: int
    """Resolved cases that imported answers leave out, within the splits that they answer."""


def census(record: RunRecord, sample: Sample) -> Census:
    kept = [case for case in record.corpus.cases if not case.excluded]
    asked = {result.case.id for result in record.results if not result.case.excluded}
    splits = {result.case.split for result in record.results}
    skipped = sum(case.id not in asked and case.split in splits for case in kept if case.outcome)
    return Census(
        loaded=len(record.corpus.cases),
        excluded=len(record.corpus.cases) - len(kept),
        not_asked=len(kept) - len(asked),
        unscored=len(asked) - len(sample.by_case),
        analysed=len(sample.by_case),
        groups=sample.groups,
        skipped=0 if record.run.model_settings else skipped,
    )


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
