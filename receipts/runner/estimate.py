"""Estimate what a run would send, to whom, and at what cost. This calls no model and writes nothing."""

from collections.abc import Collection, Sequence

from receipts.domain.base import Record
from receipts.domain.run import Slot
from receipts.llm.budget import likely_tokens
from receipts.llm.parameters import thinking_tokens
from receipts.llm.routes import Route
from receipts.llm.transport import LIKELY_REPLY_TOKENS, Request
from receipts.runner.answering import answer_form
from receipts.runner.jobs import Asked

_REASONING_TOKENS = {"none": 0, "minimal": 1000, "low": 4000, "high": 20_000, "xhigh": 40_000, "max": 40_000}
_USUAL_REASONING_TOKENS = 10_000
"""Assumed for the top of a range, where the settings give no thinking budget. They are not measured."""


class Workload(Record):
    """The calls to one model in one role. Tokens are estimates, at four characters each."""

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
    if route.reasons:
        effort = str(route.model.all_params.get("reasoning_effort"))
        most = thinking_tokens(route) or _REASONING_TOKENS.get(effort, _USUAL_REASONING_TOKENS)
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
