"""Get the answer to a case, or estimate what a run's answers would cost."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict, Field, model_validator

from receipts.corpus.answers import tidied
from receipts.domain.answer import NEITHER, NOT_YET_KNOWABLE, Answer, Claim, Failure
from receipts.domain.base import Record
from receipts.domain.call import Reply, Usage, now
from receipts.domain.corpus import Case, CaseContext, CorpusInfo
from receipts.domain.run import Attempt, Slot
from receipts.llm.budget import likely_tokens
from receipts.llm.parameters import thinking_tokens
from receipts.llm.routes import Route
from receipts.llm.structured_output import Exchange, Form
from receipts.llm.transport import LIKELY_REPLY_TOKENS, Request
from receipts.runner.client import CachedClient
from receipts.runner.functions import ask_function, is_function
from receipts.runner.questions import Questions
from receipts.runner.search import Trail

_REASONING_TOKENS = {"none": 0, "minimal": 1000, "low": 4000, "high": 20_000, "xhigh": 40_000, "max": 40_000}
"""Assumed for the top of a range, by effort, unless a thinking budget is set. They are not measured."""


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
    options, levers = case.options, list(info.levers)
    choices = {"verdict": [*options, NOT_YET_KNOWABLE], "favours": [*options, NEITHER], "lever": levers}
    shape: type[Answer] = _FullAnswer if repairable else _ReadAnswer
    return Form(shape, choices, lambda answer: Answer(**vars(answer)).spelled_as(options, levers))


def read_reply(text: str, case: Case, info: CorpusInfo) -> Answer | Failure:
    """Read a reply that was made elsewhere, as a run reads its own."""
    return answer_form(case, info, repairable=False).read(Reply(text=text))


@dataclass(frozen=True)
class Asked:
    """What a job asks, of whom, and how many at a time."""

    questions: Questions
    client: CachedClient
    slots: Sequence[Slot]
    workers: int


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


class Workload(Record):
    """The calls to one model in one role. Tokens are estimates, at four characters each, or 0 if unknown."""

    model: str
    role: str
    host: str
    calls: int
    stored: int = 0
    """Answers that are already paid for."""
    input_tokens: int
    output_tokens: int
    """Without reasoning."""
    cost: float | None
    """US dollars, without reasoning. None if the price is unknown."""
    reasoning_tokens: int = 0
    """The most that the calls are assumed to add for reasoning."""
    cost_high: float | None = None
    """With those tokens."""
    too_long: tuple[str, ...] = ()
    """Cases that the model cannot take."""
    context_tokens: int | None = None


def answering_workload(route: Route, asked: Asked, answered: Collection[Slot]) -> Workload:
    """Estimate a run's answers. Search mode counts every step allowed, but not what the searches find."""
    questions, client = asked.questions, asked.client
    sizes, too_long, stored = [], [], 0
    for slot in asked.slots:
        context = questions.context(slot)
        form = answer_form(context.case, questions.corpus.info)
        request = Request(questions.messages(context), form.response_format)
        if slot in answered or client.store.calls.has(client.key(request, questions.salt(slot))):
            stored += 1
        elif route.too_long(request.messages):
            too_long.append(slot[0])
        else:
            sizes.append(likely_tokens(request.messages))
    searches = questions.asking.evidence == "search" and route.provider != "function"
    found = workload(route, "answer", sizes * (1 + questions.asking.max_steps * searches))
    return found.model_copy(update={"stored": stored, "too_long": tuple(dict.fromkeys(too_long))})


def workload(route: Route, role: str, prompt_sizes: Sequence[int]) -> Workload:
    """Estimate the calls with prompts of these sizes, in tokens."""
    calls, prompt, price = len(prompt_sizes), sum(prompt_sizes), route.price
    reply, reasoning = min(LIKELY_REPLY_TOKENS, route.longest_reply), 0
    if route.provider == "function":
        prompt = reply = 0
    if route.reasons:
        effort = str(route.model.all_params.get("reasoning_effort"))
        most = thinking_tokens(route) or _REASONING_TOKENS.get(effort, 10_000)
        reasoning = min(most, route.longest_reply - reply)
    return Workload(
        model=route.model.shown_name,
        role=role,
        host=route.destination,
        calls=calls,
        input_tokens=prompt,
        output_tokens=calls * reply,
        cost=price.cost(prompt, calls * reply) if price else None,
        reasoning_tokens=calls * reasoning,
        cost_high=price.cost(prompt, calls * (reply + reasoning)) if price else None,
        context_tokens=route.context_tokens,
    )
