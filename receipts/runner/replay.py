"""Grade answers with rulings that were made elsewhere. Sources, dates and quotes are checked again."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from receipts.domain.corpus import Case, CaseContext
from receipts.domain.grade import ClaimGrade, ClaimStatus, Grade, ProseStatus
from receipts.domain.run import Attempt, GraderInfo, Slot
from receipts.grading.defence import settle
from receipts.grading.grader import Graded, Grader
from receipts.grading.judges import Judgement, Ruling, Submission
from receipts.grading.overrides import Overrides
from receipts.runner.grading import Judging

_NO_RULING = Ruling(ClaimStatus.UNCHECKED, "no ruling on it was imported")


class _NoJudge:
    name = version = "imported"

    def judge(self, submission: Submission, /) -> Judgement:
        claims = [_NO_RULING] * len(submission.answer.claims)
        return Judgement(claims, ProseStatus.UNCHECKED, _NO_RULING.reason)


@dataclass(frozen=True, kw_only=True)
class _ReplayGrader(Grader):
    """A grader that takes each answer's rulings from a record, and calls no judge."""

    rulings: Callable[[Slot], Grade | None]

    async def grade(
        self, attempt: Attempt, context: CaseContext, case: Case, overrides: Overrides | None = None
    ) -> Graded:
        checked, ruled = await super().grade(attempt, context, case), self.rulings(attempt.slot)
        if ruled is None or attempt.answer is None:
            return checked
        overrides = overrides or Overrides()
        claims = [_claim(*pair) for pair in zip(checked.grade.claims, ruled.claims, strict=True)]
        grade = settle(
            attempt,
            overrides.claims(attempt, claims),
            overrides.prose(attempt, ruled.prose),
            asked=context.case,
            case=case,
            min_claims=self.min_claims,
            checks=ruled.checks,
        )
        rest = {"summary_matches": ruled.summary_matches, "summary_error": ruled.summary_error}
        reading = ruled.reading if grade.status == "proven" else None
        return replace(checked, grade=grade.model_copy(update=rest | {"reading": reading}))


def replaying(judging: Judging, original: GraderInfo, rulings: Callable[[Slot], Grade | None]) -> Judging:
    """Return a judging that replays the rulings of the `original` grader, and is labelled as imported."""
    own = judging.grader
    grader = _ReplayGrader(_NoJudge(), own.library, own.min_claims, own.from_memory, rulings=rulings)
    judges = {"judge": original.settings.judge, "reader": original.settings.reader}
    settings = judging.info.settings.model_copy(update=judges)
    info = judging.info.model_copy(
        update={"version": original.version, "settings": settings, "imported": True}
    )
    return replace(judging, grader=grader, info=info)


def _claim(checked: ClaimGrade, ruled: ClaimGrade) -> ClaimGrade:
    """Return the imported ruling on a claim, unless code fails the claim here."""
    if checked.reason != _NO_RULING.reason:
        return checked
    return ruled.model_copy(update=checked.model_dump(include={"source_id", "spans", "copied"}))
