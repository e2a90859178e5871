"""Get one answer to one case."""

from dataclasses import dataclass
from typing import Any, Self

from pydantic import ConfigDict, Field, field_validator

from receipts.domain.answer import NEITHER, NOT_YET_KNOWABLE, Answer, Claim
from receipts.domain.call import Message, Usage, now
from receipts.domain.case import Case
from receipts.domain.corpus import CorpusInfo
from receipts.domain.dossier import Dossier
from receipts.domain.run import Attempt, Passage, Slot
from receipts.llm.forms import Asker, Exchange, Form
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
class Posed:
    """A question that is ready to be sent."""

    slot: Slot
    dossier: Dossier
    messages: list[Message]
    form: Form[StatedAnswer]
    salt: object
    context: tuple[Passage, ...]

    @classmethod
    def of(cls, questions: Questions, slot: Slot) -> Self:
        dossier = questions.dossier(slot)
        form, context = answer_form(dossier.case, questions.corpus.info), questions.context(dossier.case)
        return cls(slot, dossier, questions.messages_of(slot, dossier), form, questions.salt(slot), context)


async def answer(asker: Asker, questions: Questions, posed: Posed) -> tuple[Attempt, Dossier]:
    """With the dossier as the model saw it."""

    async def ask(shown: Dossier) -> Exchange[StatedAnswer]:
        messages = posed.messages if shown is posed.dossier else questions.messages(shown)
        return await asker.ask(messages, posed.form, salt=posed.salt)

    if questions.searcher is None:
        return attempt_of(posed.slot, await ask(posed.dossier), posed.context), posed.dossier
    searched = await questions.searcher.answer(asker, posed.dossier, posed.salt, ask)
    return attempt_of(posed.slot, searched.exchange, posed.context + searched.passages), searched.dossier


def attempt_of(slot: Slot, exchange: Exchange[StatedAnswer], context: tuple[Passage, ...]) -> Attempt:
    calls = exchange.calls
    return Attempt(
        case=slot[0],
        repeat=slot[1],
        answer=Answer(**vars(exchange.value)) if exchange.value else None,
        failure=exchange.failure,
        calls=tuple(call.key for call in calls),
        usage=Usage.total(Usage.of(call.reply) for call in calls),
        context=context,
        at=calls[-1].at if calls else now(),
    )
