"""Grade one answer: trace its citations by code, put the rest to a judge, and combine the rulings."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from receipts.domain.answer import Answer, Claim
from receipts.domain.base import digest_of
from receipts.domain.case import Case
from receipts.domain.context import CaseContext, label
from receipts.domain.dates import Timing, timing
from receipts.domain.errors import UnavailableError
from receipts.domain.grade import CaseStatus, ClaimGrade, ClaimStatus, Grade, ProseGrade, ProseStatus
from receipts.domain.run import Attempt, GraderInfo
from receipts.domain.source import Source
from receipts.grading.claim_judge import same_mechanism
from receipts.grading.claims import Citation, trace
from receipts.grading.defence import copies_quote, settle
from receipts.grading.judges import (
    Check,
    Judge,
    JudgeClient,
    Judgement,
    Library,
    Ruling,
    Submission,
    evidence_of,
    run_check,
)
from receipts.grading.overrides import Overrides
from receipts.grading.reader import Reader, quotes_that_held
from receipts.prompting.view import SourceView

RULES_VERSION = 2
"""Raise it with any change that could alter a grade: runs graded under different rules are not compared."""

_WHOLE_CASE = "whole-"


@dataclass(frozen=True)
class Graded:
    grade: Grade
    cited: tuple[Source, ...] = ()
    """The sources that the answer cites beyond those shown."""


@dataclass(frozen=True)
class Grader:
    judge: Judge
    library: Library
    min_claims: int = 2
    from_memory: bool = False
    reader: Reader | None = None
    whole_case: bool = False
    """Whether the judge rules on the case as a whole. If so, it is given nothing from after the decision."""
    checks: Sequence[Check] = ()
    mechanism_judge: JudgeClient | None = None
    """The model that compares the stated mechanism with the recorded one, in a call of its own."""

    @property
    def version(self) -> str:
        """The versions of the rules, the judge, the reader and the checks, joined by slashes."""
        parts = [f"rules-{RULES_VERSION}", (_WHOLE_CASE if self.whole_case else "") + self.judge.version]
        if self.reader:
            parts.append(self.reader.version)
        if self.checks:
            parts.append(f"checks-{digest_of([(each.name, str(each.version)) for each in self.checks])[:12]}")
        return "/".join(parts)

    async def grade(
        self, attempt: Attempt, context: CaseContext, case: Case, overrides: Overrides | None = None
    ) -> Graded:
        """Grade an attempt. `context` is what the model saw, and `case` gives the outcome."""
        answer, overrides = attempt.answer, overrides or Overrides()
        if answer is None:
            return Graded(
                settle(attempt, (), None, asked=context.case, case=case, min_claims=self.min_claims)
            )
        citations = await self._trace_all(answer.claims, context)
        submission = _submission(answer, citations, context)
        blind = _without_outcome(submission) if self.whole_case or self.checks else submission
        judgement = self.judge.judge(blind if self.whole_case else submission)
        judgement = judgement if isinstance(judgement, Judgement) else await judgement
        rulings = iter(judgement.claims)
        claims = [_claim_grade(each, each.fault or next(rulings), answer) for each in citations]
        claims = overrides.claims(attempt, claims)
        prose = None if answer.abstains else _prose_grade(judgement, answer, citations)
        grade = settle(
            attempt,
            claims,
            overrides.prose(attempt, prose),
            asked=context.case,
            case=case,
            min_claims=self.min_claims,
            checks=[] if answer.abstains else [await run_check(check, blind) for check in self.checks],
        )
        if self.reader and grade.status is CaseStatus.PROVEN:
            reading = await self.reader.read(context, quotes_that_held(citations, claims), answer.verdict)
            grade = grade.model_copy(update={"reading": reading})
        grade = await self._with_mechanism(grade, answer, context.case, case)
        return Graded(grade, _unshown([each.source for each in citations], context))

    async def _trace_all(self, claims: Sequence[Claim], context: CaseContext) -> list[Citation]:
        traces = (trace(claim, context, self.library, from_memory=self.from_memory) for claim in claims)
        # Citations from memory wait together, so that a service gets them in one request.
        return await asyncio.gather(*traces) if self.from_memory else [await each for each in traces]

    async def _with_mechanism(self, grade: Grade, answer: Answer, asked: Case, case: Case) -> Grade:
        # Where names were masked, the stated summary uses placeholders, and so must the recorded one.
        outcome = asked.outcome if asked.outcome and asked.entities != case.entities else case.outcome
        recorded = outcome.mechanism.summary if outcome and outcome.mechanism else ""
        stated = answer.prose.get("mechanism")
        if not self.mechanism_judge or not stated or not recorded.strip():
            return grade
        try:
            matches = await same_mechanism(self.mechanism_judge, asked.question, stated, recorded)
        except UnavailableError as error:
            return grade.model_copy(update={"summary_error": str(error)})
        return grade.model_copy(update={"summary_matches": matches})


def rules_version(info: GraderInfo) -> str:
    """Return the rules' part of `Grader.version`."""
    return info.version.partition("/")[0]


def judge_version(info: GraderInfo) -> str:
    """Return the judge's part of `Grader.version`."""
    return info.version.partition("/")[2].partition("/")[0]


def is_provisional(info: GraderInfo) -> bool:
    """Return whether these grades only screen the citations, because no judge ruled on the whole case."""
    return not judge_version(info).startswith(_WHOLE_CASE)


def has_checks(info: GraderInfo) -> bool:
    """Return whether these grades include checks of the user's own."""
    return info.version.rpartition("/")[2].startswith("checks-")


def _submission(answer: Answer, citations: Sequence[Citation], context: CaseContext) -> Submission:
    """Gather what is left to judge: the claims that code has passed, each citing its source by label."""
    sources = (*context.shown, *_unshown([each.early_source for each in citations], context))
    labels = {source.id: label(place) for place, source in enumerate(sources)}
    passed = [(each.claim, receipt) for each in citations if (receipt := each.receipt(context.case))]
    claims = tuple(claim.model_copy(update={"source": labels[each.source.id]}) for claim, each in passed)
    receipts = tuple(receipt for _, receipt in passed)
    case = context.case
    early = tuple(SourceView.of(each, place) for place, each in enumerate(sources) if _is_early(each, case))
    left = answer.model_copy(update={"claims": claims})
    return Submission(
        case.question,
        case.options,
        str(case.decision_date),
        early,
        left,
        receipts,
        replace(context, shown=sources),
    )


def _without_outcome(submission: Submission) -> Submission:
    """Remove the outcome, the later sources and the case's side channels from what built-in judges read."""
    _, context = evidence_of(submission)
    asked = {
        name: getattr(context.case, name) for name in ("question", "options", "decision_date", "entities")
    }
    early = tuple(source for source in context.shown if _is_early(source, context.case))
    return replace(
        submission, _context=replace(context, case=Case(id="withheld", **asked), shown=early, later=())
    )


def _is_early(source: Source, case: Case) -> bool:
    return timing(source.published, case.decision_date) is Timing.BEFORE


def _claim_grade(citation: Citation, ruling: Ruling, answer: Answer) -> ClaimGrade:
    return ClaimGrade(
        status=ruling.status,
        reason=ruling.reason,
        source_id=citation.source.id if citation.source else None,
        spans=citation.spans,
        support=ruling.score,
        bearing=None if answer.abstains else ruling.bearing,
        words=ruling.words,
        doubts=ruling.doubts,
        copied=copies_quote(citation.claim),
    )


def _prose_grade(judgement: Judgement, answer: Answer, citations: Sequence[Citation]) -> ProseGrade:
    faults = [each.fault for each in citations if each.fault]
    unread = next((fault for fault in faults if fault.status is ClaimStatus.UNCHECKED), None)
    if unread and answer.prose:
        # The argument may rest on the very source that could not be fetched.
        return ProseGrade(status=ProseStatus.UNCHECKED, reason=unread.reason)
    return ProseGrade(
        status=judgement.finding, reason=judgement.reason, words=judgement.words, doubts=judgement.doubts
    )


def _unshown(sources: Sequence[Source | None], context: CaseContext) -> tuple[Source, ...]:
    shown = {source.id for source in context.shown}
    return tuple({source.id: source for source in sources if source and source.id not in shown}.values())
