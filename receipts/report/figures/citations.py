"""How the claims fared. Recall and precision follow ALCE, except that invented citations count."""

from collections import Counter

from receipts.domain.base import Record
from receipts.domain.grade import ClaimStatus
from receipts.domain.run import Result
from receipts.report.units import Sample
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
