"""How a run's claims fared, and the check at which each answer failed."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from receipts.domain.base import Record
from receipts.domain.grade import CaseStatus, ClaimStatus, ProseStatus
from receipts.domain.settings import NO_JUDGE
from receipts.metrics.rows import AnswerRow, GradedRun, ReaderView, is_proven, is_right
from receipts.metrics.sample import Sample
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


def citations(graded: GradedRun, sample: Sample) -> Citations:
    claims = [claim for row in sample.rows for claim in row.claims]
    statuses = Counter(claim.status for claim in claims)
    support_checked = graded.run.grader.settings.judge.name != NO_JUDGE
    cited = filter(None, map(graded.corpus.sources.get, {claim.source_id or "" for claim in claims}))
    return Citations(
        claims=len(claims),
        statuses={status.value: statuses[status] for status in ClaimStatus},
        recall=sample.share_of_parts(_holding, _checked) if support_checked else None,
        precision=sample.share_of_parts(_holding, _citing) if support_checked else None,
        leak_share=sample.share_of_parts(_leaked, _checked),
        copied=sample.share_of_parts(_copied, lambda row: len(row.claims)),
        source_kinds=tuple(sorted({source.text_kind for source in cited})),
    )


def _holding(row: AnswerRow) -> int:
    return sum(claim.status is ClaimStatus.OK for claim in row.claims)


def _leaked(row: AnswerRow) -> int:
    return sum(claim.status in LEAKED for claim in row.claims)


def _copied(row: AnswerRow) -> int:
    return sum(claim.copied for claim in row.claims)


def _checked(row: AnswerRow) -> int:
    return sum(claim.status is not ClaimStatus.UNCHECKED for claim in row.claims)


def _citing(row: AnswerRow) -> int:
    bare = sum(not claim.cites and claim.status is ClaimStatus.UNKNOWN_SOURCE for claim in row.claims)
    return _checked(row) - bare


class Ladder(Record):
    """Counts of right answers whose claims pass every check so far."""

    right: int
    dated: int
    quoted: int
    proven: int
    confirmed: int | None
    """None without a reader."""


def ladder(graded: GradedRun) -> Ladder:
    right = list(filter(is_right, graded.rows))
    return Ladder(
        right=len(right),
        dated=sum(row.dated for row in right),
        quoted=sum(row.quoted for row in right),
        proven=sum(map(is_proven, right)),
        confirmed=sum(map(_is_confirmed, right)) if graded.run.grader.settings.reader else None,
    )


def first_faults(rows: Sequence[AnswerRow], status: CaseStatus) -> dict[str, int]:
    """Count the answers of one status by the first rule that they broke, commonest first."""
    return dict(Counter(str(row.fell_at) for row in rows if row.status is status).most_common())


def argument_findings(sample: Sample) -> dict[str, int]:
    """Count the answers, right or wrong, by the fault found in their case as a whole."""
    counts = Counter(row.prose_status for row in sample.rows)
    faults = (status for status in ProseStatus if status not in (ProseStatus.OK, ProseStatus.UNCHECKED))
    return {status.value: counts[status] for status in faults}


class ReaderMetrics(Record):
    """What the reader made of the proven answers. The four counts add up to their number."""

    model: str
    confirmed: int
    disagreed: int
    void: int
    """The reader knew the outcome without the quotes."""
    errors: int
    void_cases: int
    rate: Estimate | None
    """Confirmed, of the proven answers on which the reader could give a view."""


def reader_metrics(graded: GradedRun, sample: Sample) -> ReaderMetrics | None:
    reader = graded.run.grader.settings.reader
    if reader is None:
        return None
    proven = sample.where(is_proven)
    views = Counter(row.reader_view for row in proven.rows)
    return ReaderMetrics(
        model=reader.shown_name,
        **{view: views[view] for view in get_args(ReaderView)},
        void_cases=len({row.case.id for row in proven.rows if row.reader_view == "void"}),
        rate=proven.rate(_is_confirmed, lambda row: row.reader_view in ("confirmed", "disagreed")),
    )


def _is_confirmed(row: AnswerRow) -> bool:
    return is_proven(row) and row.reader_view == "confirmed"
