"""How a run's claims fared, and the check at which each answer failed."""

from collections import Counter
from collections.abc import Sequence

from receipts.domain.base import Record
from receipts.domain.grade import CaseStatus, ClaimStatus
from receipts.domain.run import Result, RunRecord
from receipts.metrics.samples import Sample, is_proven, is_right
from receipts.stats.estimates import Estimate

LEAKED = (ClaimStatus.TOO_LATE, ClaimStatus.UNDATED, ClaimStatus.HINDSIGHT)


class Citations(Record):
    """Over the claims of the analysed answers. An unchecked claim is counted, but is in no rate."""

    claims: int
    statuses: dict[str, int]
    recall: Estimate | None
    """Claims that hold, of all claims. None where support was not checked."""
    precision: Estimate | None
    """Claims that hold, of those that cite anything. None where support was not checked."""
    leak_share: Estimate | None
    """Claims that are too late, undated or hindsight, of all claims."""


def citations(sample: Sample, *, support_checked: bool) -> Citations:
    statuses = Counter(claim.status for result in sample.results for claim in result.grade.claims)
    return Citations(
        claims=statuses.total(),
        statuses={status.value: statuses[status] for status in ClaimStatus},
        recall=sample.share_of_parts(_holding, _checked) if support_checked else None,
        precision=sample.share_of_parts(_holding, _citing) if support_checked else None,
        leak_share=sample.share_of_parts(_leaked, _checked),
    )


def _holding(result: Result) -> int:
    return sum(claim.status is ClaimStatus.OK for claim in result.grade.claims)


def _leaked(result: Result) -> int:
    return sum(claim.status in LEAKED for claim in result.grade.claims)


def _checked(result: Result) -> int:
    return sum(claim.status is not ClaimStatus.UNCHECKED for claim in result.grade.claims)


def _citing(result: Result) -> int:
    claims = result.attempt.answer.claims if result.attempt.answer else ()
    bare = (
        grade for claim, grade in zip(claims, result.grade.claims, strict=True) if not claim.source.strip()
    )
    return _checked(result) - sum(grade.status is ClaimStatus.UNKNOWN_SOURCE for grade in bare)


class Ladder(Record):
    """Counts of right answers whose claims pass every check so far."""

    right: int
    dated: int
    quoted: int
    proven: int
    confirmed: int | None
    """None without a reader."""


class ReaderFigures(Record):
    """The counts divide the proven answers."""

    model: str
    confirmed: int
    disagreed: int
    void: int
    """The reader knew the outcome without the quotes."""
    errors: int
    void_cases: int
    rate: Estimate | None
    """Confirmed, of the proven answers on which the reader could give a view."""


def ladder(record: RunRecord) -> Ladder:
    right = [result for result in record.results if is_right(result)]
    return Ladder(
        right=len(right),
        dated=sum(result.grade.dated for result in right),
        quoted=sum(result.grade.quoted for result in right),
        proven=sum(map(is_proven, right)),
        confirmed=sum(map(_is_confirmed, right)) if record.run.grader.settings.reader else None,
    )


def falls(results: Sequence[Result], status: CaseStatus) -> dict[str, int]:
    """The answers of one status by the first rule broken, commonest first."""
    kinds = Counter(str(result.grade.fell_at) for result in results if result.grade.status is status)
    return dict(kinds.most_common())


def reader_figures(record: RunRecord, sample: Sample) -> ReaderFigures | None:
    reader = record.run.grader.settings.reader
    if reader is None:
        return None
    proven = sample.where(is_proven)
    views = Counter(map(_view, proven.results))
    return ReaderFigures(
        model=reader.shown_name,
        **{name: views[name] for name in ("confirmed", "disagreed", "void", "errors")},
        void_cases=len({result.case.id for result in proven.results if _view(result) == "void"}),
        rate=proven.rate_among(_is_confirmed, lambda result: _view(result) in ("confirmed", "disagreed")),
    )


def _is_confirmed(result: Result) -> bool:
    return is_proven(result) and _view(result) == "confirmed"


def _view(result: Result) -> str:
    reading = result.grade.reading
    if reading is None or reading.error is not None:
        return "errors"
    return "void" if reading.void else "confirmed" if reading.agrees else "disagreed"
