"""From an answer to a grade."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from receipts.domain.answer import Answer, Claim
from receipts.domain.case import Case
from receipts.domain.context import CaseContext
from receipts.domain.errors import UnavailableError
from receipts.domain.grade import CaseStatus, ClaimGrade, ClaimStatus, Grade, ProseGrade, ProseStatus
from receipts.domain.run import Attempt, GraderInfo
from receipts.domain.source import Source
from receipts.grading.claims import Citation, trace
from receipts.grading.defence import copies_quote, settle
from receipts.grading.judges import ClaimJudge, Library, Ruling
from receipts.grading.overrides import Overrides
from receipts.grading.reader import Reader, quotes_that_held
from receipts.rules.grounding import find_ungrounded

RULES_VERSION = 2
"""Raise it with any change that could alter a grade: runs graded under different rules are not compared."""

WHOLE_CASE = "whole-"
"""Starts the version of a judge that rules on the case as a whole."""


@dataclass(frozen=True)
class Graded:
    grade: Grade
    cited: tuple[Source, ...] = ()
    """The sources that the answer cites beyond those shown."""


@dataclass(frozen=True)
class Grader:
    judge: ClaimJudge
    library: Library
    min_claims: int = 2
    from_memory: bool = False
    reader: Reader | None = None

    @property
    def version(self) -> str:
        reader = f"/{self.reader.version}" if self.reader else ""
        return f"rules-{RULES_VERSION}/{self.judge.version}{reader}"

    async def grade(
        self, attempt: Attempt, context: CaseContext, case: Case, overrides: Overrides | None = None
    ) -> Graded:
        """`case context` is what the model saw, and `case` gives the outcome."""
        answer, overrides = attempt.answer, overrides or Overrides()
        citations = await self._trace_all(answer.claims if answer else (), context)
        claims = overrides.claims(attempt, await self._claim_grades(citations, context))
        argues = answer is not None and not answer.abstains
        prose = await self._prose_grade(answer, context, citations) if answer and argues else None
        prose = overrides.prose(attempt, prose)
        grade = settle(attempt, claims, prose, asked=context.case, case=case, min_claims=self.min_claims)
        if answer and self.reader and grade.status is CaseStatus.PROVEN:
            reading = await self.reader.read(context, quotes_that_held(citations, claims), answer.verdict)
            grade = grade.model_copy(update={"reading": reading})
        if answer:
            grade = await self._with_summary(grade, answer, context.case, case)
        return Graded(grade, _unshown(citations, context))

    async def _trace_all(self, claims: Sequence[Claim], context: CaseContext) -> list[Citation]:
        traces = (trace(claim, context, self.library, from_memory=self.from_memory) for claim in claims)
        # Citations from memory wait together, so that a service gets them in one request.
        return await asyncio.gather(*traces) if self.from_memory else [await each for each in traces]

    async def _claim_grades(self, citations: Sequence[Citation], context: CaseContext) -> list[ClaimGrade]:
        receipts = [receipt for each in citations if (receipt := each.receipt(context.case))]
        rulings = iter(await self.judge.rule(receipts, context) if receipts else ())
        return [claim_grade(each, each.fault or next(rulings)) for each in citations]

    async def _prose_grade(
        self, answer: Answer, context: CaseContext, citations: Sequence[Citation]
    ) -> ProseGrade:
        faults = [each.fault for each in citations if each.fault]
        unread = next((fault for fault in faults if fault.status is ClaimStatus.UNCHECKED), None)
        if unread and answer.prose:
            # The argument may rest on the very source that could not be fetched.
            return ProseGrade(status=ProseStatus.UNCHECKED, reason=unread.reason)
        cited = [source for each in citations if (source := each.early_source)]
        hindsight = await self.judge.hindsight(answer, context, cited)
        ungrounded = [
            f"in the {part}: {reason}"
            for part, text in answer.prose.items()
            if (reason := find_ungrounded(text, context, cited, answer.probability))
        ]
        if hindsight.status is ClaimStatus.HINDSIGHT:
            return ProseGrade(status=ProseStatus.HINDSIGHT, reason="; ".join([hindsight.reason, *ungrounded]))
        if ungrounded:
            return ProseGrade(status=ProseStatus.UNGROUNDED, reason="; ".join(ungrounded))
        return ProseGrade(status=ProseStatus(hindsight.status), reason=hindsight.reason)

    async def _with_summary(self, grade: Grade, answer: Answer, asked: Case, case: Case) -> Grade:
        # Where names were masked, the stated summary uses placeholders, and so must the recorded one.
        outcome = asked.outcome if asked.outcome and asked.entities != case.entities else case.outcome
        recorded = outcome.mechanism.summary if outcome and outcome.mechanism else ""
        stated = answer.prose.get("mechanism")
        if not stated or not recorded.strip():
            return grade
        try:
            matches = await self.judge.same_mechanism(asked.question, stated, recorded)
        except UnavailableError as error:
            return grade.model_copy(update={"summary_error": str(error)})
        return grade if matches is None else grade.model_copy(update={"summary_matches": matches})


def judge_version(info: GraderInfo) -> str:
    """The judge's part of `Grader.version`."""
    return info.version.partition("/")[2].partition("/")[0]


def is_provisional(info: GraderInfo) -> bool:
    """Return whether these grades only screen the citations, because no judge ruled on the whole case."""
    return not judge_version(info).startswith(WHOLE_CASE)


def rules_version(info: GraderInfo) -> str:
    return info.version.partition("/")[0]


def claim_grade(citation: Citation, ruling: Ruling) -> ClaimGrade:
    return ClaimGrade(
        status=ruling.status,
        reason=ruling.reason,
        source_id=citation.source.id if citation.source else None,
        spans=citation.spans,
        support=ruling.score,
        bearing=ruling.bearing,
        words=ruling.words,
        doubts=ruling.doubts,
        copied=copies_quote(citation.claim),
    )


def _unshown(citations: Sequence[Citation], context: CaseContext) -> tuple[Source, ...]:
    shown = {source.id for source in context.shown}
    sources = {each.source.id: each.source for each in citations if each.source}
    return tuple(source for key, source in sources.items() if key not in shown)
