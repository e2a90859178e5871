"""From an answer to a grade."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from receipts.domain.answer import Answer, Claim
from receipts.domain.case import Case
from receipts.domain.dossier import Dossier
from receipts.domain.grade import ClaimGrade, ClaimStatus, Grade
from receipts.domain.run import Attempt
from receipts.domain.source import Source
from receipts.grading.claims import Citation, trace
from receipts.grading.defence import Breach, claim_breaches
from receipts.grading.grounding import find_ungrounded
from receipts.grading.judges import Judge, Library, Ruling
from receipts.grading.status import case_status, void_reason

RULES_VERSION = 1
"""Raise it with any change that could alter a grade: runs graded under different rules are not compared."""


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

    @property
    def version(self) -> str:
        return f"rules-{RULES_VERSION}/{self.judge.version}"

    async def grade(self, attempt: Attempt, dossier: Dossier, case: Case) -> Graded:
        """`dossier` is what the model saw, and `case` gives the outcome."""
        answer, failure = attempt.answer, attempt.failure
        citations = await self._trace_all(answer.claims if answer else (), dossier)
        claims = await self._claim_grades(citations, dossier)
        doubts = [claim.reason for claim in claims if claim.status is ClaimStatus.UNCHECKED]
        if answer is None:
            breaches = [Breach(failure.kind, failure.detail) if failure else Breach("empty", "no answer")]
        elif answer.abstains:
            breaches = [Breach("abstained", "the answer gives no verdict")]
        else:
            cited = [each.source for each in citations if each.source and each.dated]
            hindsight = await self.judge.hindsight(answer, dossier, cited)
            breaches = claim_breaches(answer, claims, self.min_claims)
            breaches += _prose_breaches(answer, hindsight, dossier, cited)
            doubts += [hindsight.reason] if hindsight.status is ClaimStatus.UNCHECKED else []
        defended = False if breaches else None if doubts else True
        reasons = [breach.reason for breach in breaches] or list(dict.fromkeys(doubts))
        void = void_reason(attempt, dossier.case, case)
        grade = Grade(
            status=case_status(attempt, defended, dossier.case, case),
            defended=defended,
            claims=claims,
            reasons=(void, *reasons) if void else tuple(reasons),
            fell_at=breaches[0].kind if breaches else ClaimStatus.UNCHECKED if doubts else None,
            dated=bool(citations) and all(each.dated for each in citations),
            quoted=bool(citations) and not any(each.fault for each in citations),
        )
        return Graded(grade, _unshown(citations, dossier))

    async def _trace_all(self, claims: Sequence[Claim], dossier: Dossier) -> list[Citation]:
        traces = [trace(claim, dossier, self.library, from_memory=self.from_memory) for claim in claims]
        # Citations from memory wait together, so that a service gets them in one request.
        return await asyncio.gather(*traces) if self.from_memory else [await each for each in traces]

    async def _claim_grades(self, citations: Sequence[Citation], dossier: Dossier) -> tuple[ClaimGrade, ...]:
        receipts = [receipt for each in citations if (receipt := each.receipt(dossier.case))]
        rulings = iter(await self.judge.rule(receipts, dossier) if receipts else ())
        return tuple(_claim_grade(each, each.fault or next(rulings)) for each in citations)


def _claim_grade(citation: Citation, ruling: Ruling) -> ClaimGrade:
    return ClaimGrade(
        status=ruling.status,
        reason=ruling.reason,
        source_id=citation.source.id if citation.source else None,
        spans=citation.spans,
        support=ruling.score,
    )


def _prose_breaches(
    answer: Answer, hindsight: Ruling, dossier: Dossier, cited: Sequence[Source]
) -> list[Breach]:
    """Rule 3."""
    if hindsight.status is ClaimStatus.HINDSIGHT:
        return [Breach("hindsight_in_argument", hindsight.reason)]
    return [
        Breach("ungrounded", f"in the {part}: {reason}")
        for part, text in answer.prose.items()
        if (reason := find_ungrounded(text, dossier, cited, answer.probability))
    ]


def _unshown(citations: Sequence[Citation], dossier: Dossier) -> tuple[Source, ...]:
    shown = {source.id for source in dossier.shown}
    sources = {each.source.id: each.source for each in citations if each.source}
    return tuple(source for key, source in sources.items() if key not in shown)
