"""A model as the judge of support, hindsight and mechanisms. Only the last sees anything of the outcome."""

import asyncio
from collections.abc import Sequence

from pydantic import Field

from receipts.domain.answer import Answer, one_of
from receipts.domain.base import Record
from receipts.domain.context import CaseContext
from receipts.domain.dates import Timing, timing
from receipts.domain.errors import UnavailableError
from receipts.domain.grade import ClaimStatus
from receipts.domain.source import Source
from receipts.grading.excerpts import windows
from receipts.grading.judges import JudgeClient, Receipt, Ruling
from receipts.grading.rule_judge import hindsight_in_prose, unfit_to_judge
from receipts.llm.structured_output import Form
from receipts.sources.search import excerpt

WINDOW = 12_000
"""Characters of a source that go with one claim."""

_LONGEST_REASON = 400
_NO_SOURCE = Source(id="none", title="", text="", published=None)
_CLAIM_STATUSES = (ClaimStatus.OK, ClaimStatus.UNSUPPORTED, ClaimStatus.CONTRADICTED)


class Opinion(Record):
    reason: str = ""
    """First, so that a model has reasoned before it rules."""
    status: str
    confidence: float | None = Field(default=None, ge=0, le=1)

    def ruling(self) -> Ruling:
        status = ClaimStatus(self.status)
        reason = " ".join(self.reason.split())[:_LONGEST_REASON] or "no reason given"
        # The status decides, so a score never lies on the other side of the pass mark.
        sure = None if self.confidence is None else max(self.confidence, 0.51)
        score = sure if sure is None or status is ClaimStatus.OK else 1 - sure
        return Ruling(status, f"the judge: {reason}", score)


class ModelJudge:
    def __init__(self, client: JudgeClient) -> None:
        self._client = client
        self.version = client.version

    async def rule(self, receipts: Sequence[Receipt], context: CaseContext | None) -> list[Ruling]:
        """Each in a call of its own, so that no claim can sway the ruling on another."""
        decided = str(context.case.decision_date) if context else None
        return await asyncio.gather(*(self._rule(receipt, decided) for receipt in receipts))

    async def hindsight(self, answer: Answer, context: CaseContext, cited: Sequence[Source]) -> Ruling:
        """The rules know the later sources and the judge does not, so it is told what they suspect."""
        if not answer.prose:
            return Ruling(ClaimStatus.OK, "there is no argument to check")
        case, text = context.case, " ".join(answer.prose.values())
        suspicion = hindsight_in_prose(answer, context, cited)
        if suspicion and _is_unfit(text):
            return Ruling(ClaimStatus.HINDSIGHT, suspicion)
        early = {
            source.id: source
            for source in (*context.shown, *cited)
            if timing(source.published, case.decision_date) is Timing.BEFORE
        }
        return await self._ruling(
            "argument",
            (ClaimStatus.OK, ClaimStatus.HINDSIGHT),
            question=case.question,
            decision_date=str(case.decision_date),
            sources=[_shown(source, excerpt(source, text).text) for source in early.values()],
            parts=answer.prose,
            suspicion=suspicion,
        )

    async def same_mechanism(self, question: str, stated: str, recorded: str) -> bool:
        if _is_unfit(stated):
            return False
        form = _form(("same", "different"))
        opinion = await self._client.consult(
            "mechanism", form, question=question, stated=stated, recorded=recorded
        )
        return opinion.status == "same"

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
            return (await self._client.consult(prompt, _form(statuses), **values)).ruling()
        except UnavailableError as error:
            return Ruling(ClaimStatus.UNCHECKED, str(error))


def _form(statuses: Sequence[str]) -> Form[Opinion]:
    choices = list(map(str, statuses))

    def spelled(opinion: Opinion) -> Opinion:
        return opinion.model_copy(update={"status": one_of("status", opinion.status, choices)})

    return Form(Opinion, {"status": choices}, spelled)


def _is_unfit(text: str) -> bool:
    """It says nothing or gives orders, so a model's leniency must not help it."""
    return unfit_to_judge(Receipt(text, "", _NO_SOURCE)) is not None


def _shown(source: Source, text: str) -> dict[str, object]:
    """Ids and addresses stay out, as they do for the model that answers."""
    date = str(source.published) if source.published else None
    return {"title": source.title, "date": date, "text": text, "partial": text != source.text}
