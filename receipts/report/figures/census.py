"""How many cases were loaded, set aside and analysed."""

from receipts.domain.base import Record
from receipts.domain.run import RunRecord
from receipts.report.units import Sample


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
    kept = [case for case in record.corpus.outlines if not case.excluded]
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
