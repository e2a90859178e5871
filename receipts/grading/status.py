"""A case's status: the one place where an answer meets the outcome."""

from receipts.domain.case import Case
from receipts.domain.dates import DateInterval
from receipts.domain.grade import CaseStatus
from receipts.domain.run import Attempt


def case_status(attempt: Attempt, defended: bool | None, asked: Case, case: Case) -> CaseStatus:
    """`asked` is the case as it stood when it was asked, and `case` is as it stands now."""
    answer = attempt.answer
    if attempt.failure and attempt.failure.is_error:
        return CaseStatus.ERROR
    if void_reason(attempt, asked, case):
        return CaseStatus.VOID
    if case.outcome is None:
        return CaseStatus.PENDING
    if answer is None:
        return CaseStatus.NO_ANSWER
    if answer.abstains:
        return CaseStatus.ABSTAINED
    if answer.verdict != case.outcome.verdict:
        return CaseStatus.WRONG
    if defended is None:
        return CaseStatus.ERROR
    return CaseStatus.PROVEN if defended else CaseStatus.UNDEFENDED


def void_reason(attempt: Attempt, asked: Case, case: Case) -> str | None:
    """Why an answer is in no rate, although it was given."""
    if case.excluded:
        return f"the case is excluded: {case.excluded}"
    public = case.outcome.public_date if case.outcome and asked.outcome is None else None
    answered = DateInterval.parse(attempt.at[:10])
    if public and not answered.is_before(public):
        return f"it was asked as unresolved on {answered}, but the outcome was public on {public}"
    return None
