"""Get one answer to one case."""

from typing import Any

from pydantic import ConfigDict, Field, model_validator

from receipts.corpus.answers import tidied
from receipts.domain.answer import NEITHER, NOT_YET_KNOWABLE, Answer, Claim, Failure
from receipts.domain.call import Reply, Usage, now
from receipts.domain.corpus import Case, CaseContext, CorpusInfo
from receipts.domain.run import Attempt, Slot
from receipts.llm.structured_output import Exchange, Form
from receipts.runner.client import CachedClient
from receipts.runner.functions import ask_function, is_function
from receipts.runner.questions import Questions
from receipts.runner.search import Trail


class _ReadAnswer(Answer):
    """An answer in any form that a person could read."""

    model_config = ConfigDict(allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, fields: Any) -> Any:
        return tidied(fields) if isinstance(fields, dict) else fields


class _FullAnswer(_ReadAnswer):
    """An answer that must have its claims and argument, because a repair can ask for them."""

    claims: tuple[Claim, ...] = Field()
    argument: str = Field()


def answer_form(case: Case, info: CorpusInfo, *, repairable: bool = True) -> Form[Answer]:
    """Return the form of an answer to a case. Where no repair can be asked for, a missing part is empty."""
    levers = list(info.levers)
    choices = {
        "verdict": [*case.options, NOT_YET_KNOWABLE],
        "favours": [*case.options, NEITHER],
        "lever": levers,
    }
    shape: type[Answer] = _FullAnswer if repairable else _ReadAnswer
    return Form(shape, choices, lambda answer: Answer(**vars(answer)).spelled_as(case.options, levers))


def read_reply(text: str, case: Case, info: CorpusInfo) -> Answer | Failure:
    """Read a reply that was made elsewhere, as a run reads its own."""
    return answer_form(case, info, repairable=False).read(Reply(text=text))


async def answer(client: CachedClient, questions: Questions, slot: Slot) -> tuple[Attempt, CaseContext]:
    """Ask one question. Return the attempt, and the case and sources as the model saw them."""
    trail, salt = Trail(questions.context(slot)), questions.salt(slot)
    case = trail.context.case
    form = answer_form(case, questions.corpus.info, repairable=not is_function(client))

    async def ask(shown: CaseContext) -> Exchange[Answer]:
        return await client.ask(questions.messages(shown), form, salt=salt)

    if is_function(client):
        exchange = await ask_function(client, questions, trail, form, salt)
    elif questions.searcher:
        exchange = await questions.searcher.answer(client, trail, salt, ask)
    else:
        exchange = await ask(trail.context)
    calls = exchange.calls
    attempt = Attempt(
        case=slot[0],
        repeat=slot[1],
        answer=exchange.value,
        failure=exchange.failure,
        calls=tuple(call.key for call in calls),
        usage=Usage.total(Usage.of(call.reply) for call in calls),
        context=(*questions.passages(case), *trail.passages),
        unanswered=() if calls else tuple(questions.messages(trail.context)),
        at=calls[-1].at if calls else now(),
    )
    return attempt, trail.context
