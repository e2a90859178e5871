"""Grade stored answers with what comes from outside: rulings made elsewhere, or later outcomes."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from receipts.domain.call import now
from receipts.domain.corpus import Case, CaseContext, Corpus
from receipts.domain.dates import DateInterval
from receipts.domain.errors import InputError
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
    """A grader that takes each answer's rulings from a record, and checks sources and quotes again."""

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
    label = {"version": original.version, "settings": settings, "imported": True}
    return replace(judging, grader=grader, info=judging.info.model_copy(update=label))


def _claim(checked: ClaimGrade, ruled: ClaimGrade) -> ClaimGrade:
    """Return the imported ruling on a claim, unless code fails the claim here."""
    if checked.reason != _NO_RULING.reason:
        return checked
    return ruled.model_copy(update=checked.model_dump(include={"source_id", "spans", "copied"}))


class FutureOutcomeError(InputError):
    """An outcome is dated after today, which would pass for proof that it came after the answer."""


def with_outcomes(stored: Corpus, newer: Corpus, case_ids: Collection[str]) -> Corpus:
    """Return the stored corpus with these cases' outcomes and exclusions taken from `newer`."""
    known = {name: newer.cases_by_id[name] for name in sorted(newer.cases_by_id.keys() & case_ids)}
    if not known:
        raise InputError(f"the corpus {newer.info.name} has none of this run's cases")
    today = DateInterval.parse(now()[:10])
    dates = {name: case.outcome.date for name, case in known.items() if case.outcome}
    if future := [f"{name} ({date})" for name, date in dates.items() if today.is_before(date)]:
        raise FutureOutcomeError(
            f"outcomes are dated in the future (today is {today} in UTC): {', '.join(future[:10])}"
            f"{' and more' if len(future) > 10 else ''}. Correct each date, or leave the outcome null."
        )
    cases = tuple(_updated(case, known.get(case.id, case)) for case in stored.cases)
    later = {key: newer.sources[key] for case in known.values() for key in case.later_source_ids}
    hosts = {} if newer.info.allowed_hosts is None else {"allowed_hosts": newer.info.allowed_hosts}
    return Corpus(stored.info.model_copy(update=hosts), cases, {**stored.sources, **later})


def _updated(old: Case, new: Case) -> Case:
    for name in ("question", "options", "decision_date"):
        if getattr(old, name) != getattr(new, name):
            raise InputError(
                f"the {name} of case {old.id!r} has changed since it was asked, "
                "so its new outcome cannot grade the old answer"
            )
    learned = {"outcome": new.outcome, "late_sources": new.late_sources, "excluded": new.excluded}
    return old.model_copy(update=learned)
