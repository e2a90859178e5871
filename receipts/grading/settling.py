"""From findings to a grade. It asks nothing, so a person's ruling can take effect at once."""

from collections.abc import Sequence

from receipts.domain.case import Case
from receipts.domain.grade import ClaimGrade, ClaimStatus, Grade, ProseGrade
from receipts.domain.run import Attempt
from receipts.grading.defence import Breach, claim_breaches, prose_breaches
from receipts.grading.status import case_status, void_reason

_NOT_DATED = (ClaimStatus.UNKNOWN_SOURCE, ClaimStatus.TOO_LATE, ClaimStatus.UNDATED)


def settle(
    attempt: Attempt,
    claims: Sequence[ClaimGrade],
    prose: ProseGrade | None,
    *,
    asked: Case,
    case: Case,
    min_claims: int,
) -> Grade:
    """`asked` is the case as it stood when it was asked, and `case` is as it stands now."""
    breaches = _breaches(attempt, claims, prose, min_claims)
    doubts = [part.reason for part in (*claims, prose) if part and part.status == ClaimStatus.UNCHECKED]
    defended = False if breaches else None if doubts else True
    reasons = [breach.reason for breach in breaches] or list(dict.fromkeys(doubts))
    void = void_reason(attempt, asked, case)
    dated = bool(claims) and all(map(_is_dated, claims))
    return Grade(
        status=case_status(attempt, defended, asked, case),
        defended=defended,
        claims=tuple(claims),
        prose=prose,
        reasons=(void, *reasons) if void else tuple(reasons),
        fell_at=breaches[0].kind if breaches else ClaimStatus.UNCHECKED if doubts else None,
        dated=dated,
        quoted=dated and all(claim.status is not ClaimStatus.MISQUOTED for claim in claims),
    )


def _breaches(
    attempt: Attempt, claims: Sequence[ClaimGrade], prose: ProseGrade | None, min_claims: int
) -> list[Breach]:
    answer, failure = attempt.answer, attempt.failure
    if answer is None:
        return [Breach(failure.kind, failure.detail) if failure else Breach("empty", "no answer")]
    if answer.abstains:
        return [Breach("abstained", "the answer gives no verdict")]
    return [*claim_breaches(answer, claims, min_claims), *prose_breaches(prose)]


def _is_dated(claim: ClaimGrade) -> bool:
    never_found = claim.status is ClaimStatus.UNCHECKED and claim.source_id is None
    return claim.status not in _NOT_DATED and not never_found
