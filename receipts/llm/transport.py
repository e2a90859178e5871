"""Send requests to one model through litellm. tenacity owns the retries; litellm's own are off."""

import asyncio
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

from receipts.domain.call import Message, Reply
from receipts.domain.errors import ReceiptsError
from receipts.llm.budget import Budget, likely_tokens, most_tokens
from receipts.llm.errors import Cause, RequestError, redact
from receipts.llm.limits import Concurrency, Pace
from receipts.llm.replies import read_completion
from receipts.llm.routes import Route
from receipts.llm.shortcuts import Completions
from receipts.local import chat

LIKELY_REPLY_TOKENS = 600
CUT_BY_BUDGET = "budget"
"""The finish reason of a reply that --max-cost cut short. That is not the model's failure."""

_UNLISTED_MAX_TOKENS = 16_384
_LONGEST_WAIT = 300.0
_UNREACHABLE_TRIES = 3
_FAILURES_TO_GIVE_UP = 20
_PASSING = (Cause.TRANSIENT, Cause.RATE_LIMIT, Cause.UNREACHABLE)
_REMEDIES = {
    Cause.KEY: "the provider refused the key. Check the key's environment variable",
    Cause.QUOTA: "its quota or credit is used up. Top it up",
    Cause.UNKNOWN_MODEL: "there is no such model. Check the name and any --api-base (most end in /v1)",
    Cause.UNREACHABLE: "the server cannot be reached. Check that it is running, and any --api-base",
}


class ModelStoppedError(ReceiptsError):
    """No further request to this model can succeed."""


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    response_format: Mapping[str, Any] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    """Parameters for this request alone, over the model's own."""


def parameters(route: Route, request: Request) -> dict[str, Any]:
    """The request in OpenAI's terms. Temperature and length are sent only if they were asked for."""
    model = route.model
    chosen = {
        "temperature": model.temperature,
        "max_tokens": model.max_tokens,
        "response_format": request.response_format,
    }
    given = {name: value for name, value in chosen.items() if value is not None}
    return {"messages": list(request.messages), **model.all_params, **given, **request.options}


class Transport:
    def __init__(self, route: Route, budget: Budget | None = None) -> None:
        self.route = route
        self._budget = budget
        self.concurrency = Concurrency(1 if route.is_embedded else route.model.concurrency)
        self._requests = Pace(route.model.rpm)
        self._tokens = Pace(route.model.tpm)
        self._address: asyncio.Future[dict[str, Any]] | None = None
        self._completions = Completions(route)
        self._refused: frozenset[str] = frozenset()
        self._has_answered = False
        self._failures_in_a_row = 0
        self._stopped: str | None = None

    async def send(self, request: Request) -> Reply:
        """RequestError if this request failed for good, ModelStoppedError if every request would."""
        if problem := self.route.too_long(request.messages):
            raise RequestError(problem, Cause.TOO_LONG)
        refused = self._refused
        while True:
            try:
                reply = await self._with_retries(request, refused)
            except RequestError as error:
                if error.cause is Cause.POLICY:
                    return Reply(
                        finish_reason="content_filter",
                        refusal=str(error),
                        input_tokens=0,
                        output_tokens=0,
                        cost=0,
                    )
                if error.cause is Cause.REJECTED and (suspect := self._suspect(request, refused, error)):
                    refused |= {suspect}
                    continue
                self._count_failure(error)
                raise
            self._refused |= refused
            self._failures_in_a_row = 0
            return reply

    def _suspect(self, request: Request, refused: frozenset[str], error: RequestError) -> str | None:
        """The parameter to try without. The prompt asks for JSON too, so a schema can be spared."""
        sent = parameters(self.route, request).keys() - refused - {"messages"}
        text = str(error).lower()
        if "max_completion_tokens" in text and "max_tokens" in text and "max_tokens" not in refused:
            return "max_tokens"
        named = sorted(name for name in sent - {"max_tokens"} if name in text)
        if named:
            return named[0]
        schema_has_worked = self._has_answered and "response_format" not in self._refused
        return (
            "response_format"
            if "response_format" in sent and ("schema" in text or not schema_has_worked)
            else None
        )

    def _count_failure(self, error: RequestError) -> None:
        self._failures_in_a_row += error.cause is not Cause.TOO_LONG
        if self._failures_in_a_row >= _FAILURES_TO_GIVE_UP:
            raise self._stop(f"{_FAILURES_TO_GIVE_UP} calls in a row failed. Mend the cause", error)

    def _stop(self, remedy: str, error: RequestError) -> ModelStoppedError:
        self._stopped = self._stopped or (
            f"{self.route.model.shown_name} was stopped: {remedy}, then run the same command to resume. "
            f"({self.route.destination}: {error})"
        )
        return ModelStoppedError(self._stopped)

    async def _with_retries(self, request: Request, refused: frozenset[str]) -> Reply:
        """tenacity is set up only once a try has failed, so most calls are spared its cost."""
        try:
            return await self._in_turn(request, refused, 1)
        except RequestError as error:
            first = error
        retrying = AsyncRetrying(
            retry=retry_if_exception(
                lambda error: isinstance(error, RequestError) and error.cause in _PASSING
            ),
            stop=stop_after_attempt(self.route.model.retries + 1),
            wait=_pause,
            reraise=True,
        )
        async for attempt in retrying:
            with attempt:
                if (number := attempt.retry_state.attempt_number) == 1:
                    raise first
                reply = await self._in_turn(request, refused, number)
        return reply

    async def _in_turn(self, request: Request, refused: frozenset[str], attempt: int) -> Reply:
        entered = await self.concurrency.enter()
        try:
            if self._stopped:
                raise ModelStoppedError(self._stopped)
            expected = likely_tokens(request.messages) + LIKELY_REPLY_TOKENS
            await self._tokens.take(expected)
            await self._requests.take(1)
            reply = await self._within_budget(request, refused)
            if reply.input_tokens is not None:
                self._tokens.correct(reply.input_tokens + (reply.output_tokens or 0) - expected)
            self._has_answered = True
            self.concurrency.succeeded()
            return reply
        except RequestError as error:
            if error.cause is Cause.RATE_LIMIT:
                self.concurrency.refused(entered)
            may_return = error.cause is Cause.UNREACHABLE and (
                self._has_answered or attempt < _UNREACHABLE_TRIES
            )
            if error.cause in _REMEDIES and not may_return:
                raise self._stop(_REMEDIES[error.cause], error) from None
            raise
        finally:
            self.concurrency.leave()

    async def _within_budget(self, request: Request, refused: frozenset[str]) -> Reply:
        sent, price = parameters(self.route, request), self.route.price
        if self._budget is None or price is None or self.route.is_embedded:
            return await self._request(sent, refused)
        longest = sent.get("max_tokens") or self.route.max_output_tokens or _UNLISTED_MAX_TOKENS
        hold = await self._budget.hold(price, most_tokens(request.messages), longest)
        cost: float | None = None
        try:
            reply = await self._request(sent | {"max_tokens": hold.max_tokens}, refused)
            cost = reply.cost
        except RequestError as error:
            # A request that timed out may still be charged for.
            cost = None if error.timed_out else 0
            raise
        finally:
            self._budget.settle(hold, cost)
        if reply.finish_reason == "length" and hold.max_tokens < longest:
            return reply.model_copy(update={"finish_reason": CUT_BY_BUDGET})
        return reply

    async def _request(self, sent: dict[str, Any], refused: frozenset[str]) -> Reply:
        self._address = self._address or asyncio.ensure_future(asyncio.to_thread(self.route.address))
        address = await asyncio.shield(self._address)
        kept = {name: value for name, value in sent.items() if name not in refused}
        if "max_tokens" in refused and "max_tokens" in sent:
            kept["max_completion_tokens"] = sent["max_tokens"]
        timeout = self.route.model.timeout
        arguments = dict(**address, **_for_provider(self.route, kept), timeout=timeout)
        try:
            # litellm's limit is on silence; a server that trickles bytes needs one on the whole call.
            async with asyncio.timeout(2 * timeout + 10):
                response = await self._completions.make(arguments)
            reply = read_completion(response.model_dump(warnings=False))
        except Exception as error:
            raise RequestError.of(error, [address["api_key"]]) from None
        mode = "schema" if "response_format" in kept else "prompt" if "response_format" in sent else "text"
        dropped = tuple(sorted((refused & sent.keys()) - {"response_format", "max_tokens"}))
        update = {"cost": self._cost(reply, response), "mode": mode, "dropped": dropped}
        return reply.model_copy(update=update | {"refusal": reply.refusal and redact(reply.refusal)})

    def _cost(self, reply: Reply, response: Any) -> float | None:
        price = self.route.price
        if self.route.is_embedded:
            return 0
        if price is None or reply.input_tokens is None:
            return None
        worked_out = price.listed and response._hidden_params.get("response_cost")
        return float(worked_out or price.cost(reply.input_tokens, reply.output_tokens or 0))


def _for_provider(route: Route, sent: dict[str, Any]) -> dict[str, Any]:
    if route.is_embedded:
        sent = {"max_tokens": route.max_output_tokens, **route.params, **sent}
        if form := sent.get("response_format"):
            bounded = form["json_schema"] | {"schema": chat.bounded(form["json_schema"]["schema"])}
            sent["response_format"] = form | {"json_schema": bounded}
    elif route.provider.startswith("ollama"):
        # Ollama silently cuts a prompt to its context, which is small by default.
        needed = 2 * likely_tokens(sent["messages"]) + sent.get("max_tokens", 4096)
        sent = {"num_ctx": 1 << max(needed - 1, 8191).bit_length(), **sent}
    return sent


def _pause(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, RequestError)
    if error.retry_after is not None:
        return min(error.retry_after, _LONGEST_WAIT) * random.uniform(1, 1.2)
    first, longest = (0.5, 60.0) if error.cause is Cause.RATE_LIMIT else (0.1, 8.0)
    return float(min(first * 1.6 ** min(state.attempt_number - 1, 30), longest) * random.uniform(0.5, 1))
