"""Put one question to a model at a time: a claim's support, an argument's hindsight, or a mechanism.

Claim-by-claim judging serves claim files, and users who override its templates.
"""

import asyncio
from collections.abc import Sequence

from pydantic import Field

from receipts.domain.answer import one_of
from receipts.domain.base import Record
from receipts.domain.context import CaseContext
from receipts.domain.dates import Timing, timing
from receipts.domain.errors import UnavailableError
from receipts.domain.grade import ClaimStatus, ProseStatus
from receipts.domain.source import Source
from receipts.grading.excerpts import windows
from receipts.grading.judges import JudgeClient, Judgement, Receipt, Ruling, Submission, T, evidence_of
from receipts.grading.model_judge import shown_reason
from receipts.grading.rule_judge import screened_prose, unfit_to_judge
from receipts.llm.structured_output import Form
from receipts.rules.suspects import Suspect, find_suspects
from receipts.sources.search import excerpt

WINDOW = 12_000
"""Characters of a source that go with one claim."""

_NO_SOURCE = Source(id="none", title="", text="", published=None)
_CLAIM_STATUSES = (ClaimStatus.OK, ClaimStatus.UNSUPPORTED, ClaimStatus.CONTRADICTED)


class Opinion(Record):
    reason: str = ""
    """First, so that a model has reasoned before it rules."""
    status: str
    confidence: float | None = Field(default=None, ge=0, le=1)

    def ruling(self) -> Ruling:
        status = ClaimStatus(self.status)
        # The status decides, so a score never lies on the other side of the pass mark.
        sure = None if self.confidence is None else max(self.confidence, 0.51)
        score = sure if sure is None or status is ClaimStatus.OK else 1 - sure
        return Ruling(status, shown_reason(self.reason), score)


class ClaimByClaimJudge:
    """Asks a model about each claim and the argument separately. Rules decide on figures."""

    name = "model"

    def __init__(self, client: JudgeClient) -> None:
        self._client = client
        self.version = client.version

    async def rule(self, receipts: Sequence[Receipt], context: CaseContext | None) -> list[Ruling]:
        """Rule on each claim in a call of its own, so that no claim can sway the ruling on another."""
        decided = str(context.case.decision_date) if context else None
        return await asyncio.gather(*(self._rule(receipt, decided) for receipt in receipts))

    async def judge(self, submission: Submission) -> Judgement:
        receipts, context = evidence_of(submission)
        claims = await self.rule(receipts, context)
        if submission.answer.abstains or not submission.answer.prose:
            return Judgement(claims, reason="there is no argument to check")
        suspects = find_suspects(submission.answer.model_copy(update={"claims": ()}), context)
        hindsight = await self._hindsight(submission, suspects)
        figures = screened_prose(claims, [each for each in suspects if each.kind == "ungrounded"])
        if hindsight.status is not ClaimStatus.HINDSIGHT and figures.finding is ProseStatus.UNGROUNDED:
            return figures
        return Judgement(claims, ProseStatus(hindsight.status), hindsight.reason, doubts=figures.doubts)

    async def _hindsight(self, submission: Submission, suspects: Sequence[Suspect]) -> Ruling:
        """Ask about the argument. The model is told what the rules suspect, since they know later sources."""
        parts, (_, context) = submission.answer.prose, evidence_of(submission)
        text = " ".join(parts.values())
        firm = (each for each in suspects if each.kind == "hindsight" and each.firm)
        suspicion = next((f"in the {each.part}: {each.reason}" for each in firm), None)
        if suspicion and _is_unfit(text):
            return Ruling(ClaimStatus.HINDSIGHT, suspicion)
        decided = context.case.decision_date
        early = [source for source in context.shown if timing(source.published, decided) is Timing.BEFORE]
        return await self._ruling(
            "argument",
            (ClaimStatus.OK, ClaimStatus.HINDSIGHT),
            question=submission.question,
            decision_date=submission.decision_date,
            sources=[_shown(source, excerpt(source, text).text) for source in early],
            parts=parts,
            suspicion=suspicion,
        )

    async def _rule(self, receipt: Receipt, decided: str | None) -> Ruling:
        if fault := unfit_to_judge(receipt):
            return fault
        statuses = (*_CLAIM_STATUSES, ClaimStatus.HINDSIGHT) if decided else _CLAIM_STATUSES
        parts = windows(receipt.source.text, receipt.spans, WINDOW)
        for part in parts[:1] if receipt.quote else parts:
            ruling = await self._ruling(
                "claim",
                statuses,
                question=receipt.question,
                decision_date=decided,
                source=_shown(receipt.source, part),
                quote=receipt.quote,
                claim=receipt.claim,
            )
            # Without a quote, what one part of the source does not say another may.
            if ruling.status is not ClaimStatus.UNSUPPORTED:
                break
        return ruling

    async def _ruling(self, prompt: str, statuses: Sequence[str], **values: object) -> Ruling:
        try:
            return (
                await self._client.consult(prompt, choice_form(Opinion, "status", statuses), **values)
            ).ruling()
        except UnavailableError as error:
            return Ruling(ClaimStatus.UNCHECKED, str(error))


async def same_mechanism(client: JudgeClient, question: str, stated: str, recorded: str) -> bool:
    """Ask whether two summaries name the same mechanism. This is the only call that sees the outcome."""
    if _is_unfit(stated):
        return False
    form = choice_form(Opinion, "status", ("same", "different"))
    opinion = await client.consult("mechanism", form, question=question, stated=stated, recorded=recorded)
    return opinion.status == "same"


def choice_form(reply: type[T], field: str, choices: Sequence[str]) -> Form[T]:
    """Return the form of a reply in which one field must spell one of these choices."""
    names = list(map(str, choices))
    return Form(
        reply,
        {field: names},
        lambda it: it.model_copy(update={field: one_of(field, getattr(it, field), names)}),
    )


def _is_unfit(text: str) -> bool:
    """Return whether a text says nothing or gives orders, which no model's leniency may help."""
    return unfit_to_judge(Receipt(text, "", _NO_SOURCE)) is not None


def _shown(source: Source, text: str) -> dict[str, object]:
    """Return a source as the templates get it, without its id or address."""
    date = str(source.published) if source.published else None
    return {"title": source.title, "date": date, "text": text, "partial": text != source.text}
