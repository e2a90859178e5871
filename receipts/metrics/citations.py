"""How a run's claims fared, how far its right answers got through the checks, and what a reader found."""

from collections import Counter

from receipts.domain.base import Record
from receipts.domain.grade import ClaimStatus
from receipts.domain.settings import NO_JUDGE
from receipts.metrics.graded import GradedRun
from receipts.metrics.sample import AnswerRow, ClaimRow, is_proven, is_right
from receipts.stats.estimates import Estimate

LEAKED = (ClaimStatus.TOO_LATE, ClaimStatus.UNDATED, ClaimStatus.HINDSIGHT)


class Citations(Record):
    """The claims of the analysed answers. An unchecked claim is in no rate but `copied`."""

    claims: int
    statuses: dict[str, int]
    recall: Estimate | None
    """Claims that hold, of all claims. None where support was not checked."""
    precision: Estimate | None
    """Claims that hold, of those that cite anything. None where support was not checked."""
    leak_share: Estimate | None
    """Claims that are too late, undated or hindsight, of all claims."""
    copied: Estimate | None
    """Claims that merely copy their quote, of all claims."""
    source_kinds: tuple[str, ...]
    """The values of `text_kind` among the cited sources."""


def citations(graded: GradedRun) -> Citations:
    """Count the run's claims by status, and give the shares that hold, leak or copy."""
    claims, rate = [claim for row in graded.sample.rows for claim in row.claims], graded.sample.claim_rate
    statuses = Counter(claim.status for claim in claims)
    support_checked = graded.run.grader.settings.judge.name != NO_JUDGE
    cited = filter(None, map(graded.corpus.sources.get, {claim.source_id or "" for claim in claims}))
    return Citations(
        claims=len(claims),
        statuses={status.value: statuses[status] for status in ClaimStatus},
        recall=rate(_holds, _is_checked) if support_checked else None,
        precision=rate(_holds, _is_checked_citation) if support_checked else None,
        leak_share=rate(lambda claim: claim.status in LEAKED, _is_checked),
        copied=rate(lambda claim: claim.copied, lambda claim: True),
        source_kinds=tuple(sorted({source.text_kind for source in cited})),
    )


def _holds(claim: ClaimRow) -> bool:
    return claim.status is ClaimStatus.OK


def _is_checked(claim: ClaimRow) -> bool:
    return claim.status is not ClaimStatus.UNCHECKED


def _is_checked_citation(claim: ClaimRow) -> bool:
    return _is_checked(claim) and (claim.cites or claim.status is not ClaimStatus.UNKNOWN_SOURCE)


class Ladder(Record):
    """Counts of right answers whose claims pass every check so far."""

    right: int
    dated: int
    quoted: int
    proven: int
    confirmed: int | None
    """None without a reader."""


class ReaderMetrics(Record):
    """What the reader made of the proven answers. The four counts add up to their number."""

    model: str
    confirmed: int = 0
    disagreed: int = 0
    void: int = 0
    """The reader knew the outcome without the quotes."""
    errors: int = 0
    void_cases: int
    rate: Estimate | None
    """Confirmed, of the proven answers on which the reader could give a view."""


def ladder(graded: GradedRun, reader: ReaderMetrics | None) -> Ladder:
    """Count the right answers that pass each check in turn."""
    right = list(filter(is_right, graded.rows))
    return Ladder(
        right=len(right),
        dated=sum(row.dated for row in right),
        quoted=sum(row.quoted for row in right),
        proven=sum(map(is_proven, right)),
        confirmed=reader.confirmed if reader else None,
    )


def reader_metrics(graded: GradedRun) -> ReaderMetrics | None:
    """Return what the reader made of the proven answers, or None if the run has no reader."""
    if (reader := graded.run.grader.settings.reader) is None:
        return None
    proven, views = graded.sample.where(is_proven), ("confirmed", "disagreed")
    return ReaderMetrics(
        model=reader.shown_name,
        **Counter(map(_view, proven.rows)),
        void_cases=len({row.case.id for row in proven.rows if _view(row) == "void"}),
        rate=proven.rate(lambda row: _view(row) == "confirmed", lambda row: _view(row) in views),
    )


def _view(row: AnswerRow) -> str:
    if row.reading is None or row.reading.error is not None:
        return "errors"
    return "void" if row.reading.void else "confirmed" if row.reading.agrees else "disagreed"
