"""Get one answer to one case."""

from dataclasses import dataclass
from typing import Any, Self

from pydantic import ConfigDict, Field, field_validator

from receipts.domain.answer import NEITHER, NOT_YET_KNOWABLE, Answer, Claim
from receipts.domain.call import Message, Usage, now
from receipts.domain.case import Case
from receipts.domain.context import CaseContext
from receipts.domain.corpus import CorpusInfo
from receipts.domain.run import Attempt, Passage, Slot
from receipts.llm.structured_output import Asker, Exchange, Form
from receipts.runner.questions import Questions


class StatedAnswer(Answer):
    """As a model must give it: a reply that lacks its claims is repaired, not taken to have none."""

    model_config = ConfigDict(allow_inf_nan=False)

    claims: tuple[Claim, ...] = Field()
    argument: str = Field()

    @field_validator("claims", mode="before")
    @classmethod
    def _null_is_empty(cls, claims: Any) -> Any:
        """A claim that owns up to having no source or quote is a bad receipt, not a bad form."""
        if not isinstance(claims, list):
            return claims
        return [
            claim | {key: "" for key in ("source", "quote") if claim.get(key) is None}
            if isinstance(claim, dict)
            else claim
            for claim in claims
        ]


def answer_form(case: Case, info: CorpusInfo) -> Form[StatedAnswer]:
    levers = list(info.levers)
    choices = {
        "verdict": [*case.options, NOT_YET_KNOWABLE],
        "favours": [*case.options, NEITHER],
        "lever": levers,
    }
    return Form(StatedAnswer, choices, lambda answer: answer.spelled_as(case.options, levers))


@dataclass(frozen=True)
class PendingRequest:
    """A question that is ready to be sent."""

    slot: Slot
    context: CaseContext
    messages: list[Message]
    form: Form[StatedAnswer]
    salt: object
    passages: tuple[Passage, ...]

    @classmethod
    def of(cls, questions: Questions, slot: Slot) -> Self:
        context = questions.context(slot)
        form, passages = answer_form(context.case, questions.corpus.info), questions.passages(context.case)
        return cls(slot, context, questions.messages_of(slot, context), form, questions.salt(slot), passages)


async def answer(asker: Asker, questions: Questions, pending: PendingRequest) -> tuple[Attempt, CaseContext]:
    """With the case context as the model saw it."""

    async def ask(shown: CaseContext) -> Exchange[StatedAnswer]:
        messages = pending.messages if shown is pending.context else questions.messages(shown)
        return await asker.ask(messages, pending.form, salt=pending.salt)

    if questions.searcher is None:
        return attempt_of(pending.slot, await ask(pending.context), pending.passages), pending.context
    searched = await questions.searcher.answer(asker, pending.context, pending.salt, ask)
    return attempt_of(pending.slot, searched.exchange, pending.passages + searched.passages), searched.context


def attempt_of(slot: Slot, exchange: Exchange[StatedAnswer], passages: tuple[Passage, ...]) -> Attempt:
    calls = exchange.calls
    return Attempt(
        case=slot[0],
        repeat=slot[1],
        answer=Answer(**vars(exchange.value)) if exchange.value else None,
        failure=exchange.failure,
        calls=tuple(call.key for call in calls),
        usage=Usage.total(Usage.of(call.reply) for call in calls),
        context=passages,
        at=calls[-1].at if calls else now(),
    )
