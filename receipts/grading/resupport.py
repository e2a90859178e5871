"""Put another support check to claims whose other findings stand."""

from collections.abc import Sequence

from receipts.domain.answer import Claim
from receipts.domain.context import CaseContext
from receipts.domain.grade import ClaimGrade, ClaimStatus
from receipts.grading.claims import Citation
from receipts.grading.grader import claim_grade
from receipts.grading.rule_judge import RuleJudge, unfit_to_judge

_PAST_THE_RULES = (ClaimStatus.OK, ClaimStatus.CONTRADICTED, ClaimStatus.UNSUPPORTED)


async def resupported(
    judge: RuleJudge, claims: Sequence[Claim], found: Sequence[ClaimGrade], context: CaseContext
) -> list[ClaimGrade]:
    """`found` is a rule judge's work under the same rules, on shown sources, and overruled by nobody."""
    citations = {
        place: Citation(claim, context.find_shown(claim.source), grade.spans)
        for place, (claim, grade) in enumerate(zip(claims, found, strict=True))
        if grade.status in _PAST_THE_RULES
    }
    receipts = [receipt for each in citations.values() if (receipt := each.receipt(context.case))]
    # The rules refuse an unfit claim as `unsupported`, so one with any other status has passed them.
    faults = [
        unfit_to_judge(receipt) if found[place].status is ClaimStatus.UNSUPPORTED else None
        for place, receipt in zip(citations, receipts, strict=True)
    ]
    rulings = dict(zip(citations, await judge.support(receipts, faults), strict=True))
    return [
        claim_grade(citations[place], rulings[place]) if place in rulings else grade
        for place, grade in enumerate(found)
    ]
