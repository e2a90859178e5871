"""What a study would send, to whom, and at what cost. It calls no model and writes nothing."""

from collections.abc import Collection

from receipts.domain.base import Record
from receipts.domain.run import Slot
from receipts.llm.budget import likely_tokens
from receipts.llm.routes import Route
from receipts.llm.transport import LIKELY_REPLY_TOKENS, Request
from receipts.runner.answering import answer_form
from receipts.runner.jobs import Asked

_CALLS_FOR_AN_ANSWER = {"judge": 6, "reader": 2}
"""A judge sees about four claims, the argument and the mechanism; a reader, the quotes and a control."""
_PROMPT_SHARE = {"judge": 0.6, "reader": 0.3}
_RULING_TOKENS = 100


class Workload(Record):
    """Tokens are estimates, at four characters each."""

    model: str
    role: str
    host: str
    calls: int
    stored: int = 0
    """Answers that are already paid for."""
    input_tokens: int
    output_tokens: int
    cost: float | None
    """US dollars. None if the price is unknown."""
    too_long: tuple[str, ...] = ()
    """Cases that the model cannot take."""
    context_tokens: int | None = None


def answering_workload(route: Route, asked: Asked, answered: Collection[Slot]) -> Workload:
    """In search mode, the most steps that the model may take; what its searches find is not counted."""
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
    steps = questions.asking.max_steps if questions.asking.evidence == "search" else 0
    output = min(LIKELY_REPLY_TOKENS, route.model.max_tokens or LIKELY_REPLY_TOKENS) + steps * _RULING_TOKENS
    workload = _workload(
        route, "answer", len(sizes) * (1 + steps), sum(sizes) * (1 + steps), len(sizes) * output
    )
    return workload.model_copy(update={"stored": stored, "too_long": tuple(dict.fromkeys(too_long))})


def judging_workload(route: Route, role: str, answers: int, prompt_tokens: int) -> Workload:
    calls = answers * _CALLS_FOR_AN_ANSWER[role]
    return _workload(
        route, role, calls, round(calls * prompt_tokens * _PROMPT_SHARE[role]), calls * _RULING_TOKENS
    )


def _workload(route: Route, role: str, calls: int, input_tokens: int, output_tokens: int) -> Workload:
    return Workload(
        model=route.model.shown_name,
        role=role,
        host=route.destination,
        calls=calls,
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cost=route.price.cost(input_tokens, output_tokens) if route.price else None,
        context_tokens=route.context_tokens,
    )
