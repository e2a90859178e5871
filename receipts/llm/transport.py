"""Send requests to one model through litellm. tenacity owns the retries; litellm's own are off."""

import asyncio
import json
import random
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

from receipts.domain.call import Message, Reply
from receipts.domain.errors import ReceiptsError
from receipts.llm import parameters
from receipts.llm.budget import Budget, Limit, ReplyLimits, likely_tokens, most_tokens
from receipts.llm.errors import Cause, RequestError
from receipts.llm.litellm_setup import CALL_SETTINGS, litellm, without_host_hooks
from receipts.llm.parameters import SCHEMA
from receipts.llm.replies import is_completion, read_completion
from receipts.llm.routes import Route

LIKELY_REPLY_TOKENS = 600

_PATIENT_SECONDS = 3600.0
_FAILURES_TO_GIVE_UP = 20
_FEW_TRIES = 3  # For a time-out, since each try may be charged, and for a server that has never answered.
_PROXY_HEADER = "llm_provider-x-litellm-"
_RETRIED = (Cause.TRANSIENT, Cause.OVERLOAD, Cause.UNREACHABLE, Cause.TIMEOUT)
_REMEDIES = {
    Cause.KEY: "the provider refused the key. Check the key's environment variable",
    Cause.QUOTA: "its quota or credit is used up. Top it up or wait for it to renew",
    Cause.UNKNOWN_MODEL: "there is no such model, or the key may not use it. Check the name and any "
    "--api-base (most end in /v1)",
    Cause.UNREACHABLE: "the server cannot be reached. Check that it is running, and any --api-base",
}


class ModelStoppedError(ReceiptsError):
    """No further request to this model can succeed."""


@dataclass(frozen=True)
class Request:
    """What a model is asked."""

    messages: Sequence[Message]
    response_format: Mapping[str, Any] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    """Parameters for this request alone, over the model's own."""

    def parameters(self, route: Route) -> dict[str, Any]:
        """Return the request in OpenAI's terms."""
        schema = {SCHEMA: self.response_format} if self.response_format else {}
        return {"messages": list(self.messages), **parameters.chosen(route), **schema, **self.options}


@dataclass
class _Sending:
    """One request over all its tries."""

    key: str
    asked: dict[str, Any]
    limit: Limit
    refused: set[str] = field(default_factory=set)
    schema_is_suspected: bool = False
    failures: Counter[Cause] = field(default_factory=Counter)

    @property
    def sent(self) -> dict[str, Any]:
        imposed = {"max_tokens": self.limit.imposed} if self.limit.imposed else {}
        suspected = {SCHEMA} if self.schema_is_suspected else set()
        return parameters.without(self.asked | imposed, self.refused | suspected)

    def may_retry(self, error: BaseException) -> bool:
        is_transient = isinstance(error, RequestError) and error.cause in _RETRIED
        return is_transient and self.failures[Cause.TIMEOUT] < _FEW_TRIES


class Transport:
    """The live connection to one model. Making one raises InputError if its settings cannot be kept."""

    def __init__(self, route: Route, budget: Budget) -> None:
        self.route, self._budget, model = route, budget, route.model
        self._concurrency = Concurrency(1 if route.is_embedded else model.concurrency)
        self._requests, self._tokens = Pace(model.rpm), Pace(model.tpm)
        self._limits = ReplyLimits(model, budget, route.context_tokens, parameters.thinking_tokens(route))
        self._refused = parameters.unsupported(route)
        self._is_slow = route.reasons
        self._has_answered = self._schema_has_worked = False
        self._failures_in_a_row = 0
        self._stopped: str | None = None

    async def send(self, request: Request, key: str) -> Reply:
        """Return the reply. RequestError if this request failed for good, ModelStoppedError if all would."""
        if problem := self.route.too_long(request.messages):
            raise RequestError(problem, Cause.TOO_LONG)
        asked = request.parameters(self.route)
        sending = _Sending(key, asked, Limit(asked.get("max_tokens") or self.route.longest_reply))
        retry, stop = retry_if_exception(sending.may_retry), stop_after_attempt(self.route.model.retries + 1)
        retrying = AsyncRetrying(retry=retry, stop=stop, wait=_pause, reraise=True)
        while True:
            try:
                reply: Reply = await retrying(self._try, sending)
            except RequestError as error:
                if error.cause is Cause.POLICY:
                    return error.as_refusal()
                self._adapt(sending, error)
                continue
            self._refused |= sending.refused
            self._schema_has_worked |= reply.mode == "schema"
            self._failures_in_a_row = 0
            was_cut = self._limits.has_cut(sending.limit, reply)
            if was_cut or reply.cost is None:
                self._charge(sending, reply)
            if not was_cut:
                return reply

    def _adapt(self, sending: _Sending, error: RequestError) -> None:
        """Change a failed request so that it may pass, or raise if there is nothing to change."""
        is_rejected = error.cause is Cause.REJECTED
        name = parameters.blamed(sending.sent, error) if is_rejected else None
        if name != "max_tokens" and self._limits.explains(sending.limit, error):
            return
        if name and parameters.is_reasoning(name):
            raise self._stop(f"`{name}` was refused, and no answer is made without it. Change it", error)
        if name:
            sending.refused.add(name)
        elif is_rejected and SCHEMA in sending.sent and not self._schema_has_worked:
            # The prompt asks for JSON too. On a mere guess, later requests still try the schema first.
            sending.schema_is_suspected = True
        else:
            self._failures_in_a_row += error.cause is not Cause.TOO_LONG
            if self._failures_in_a_row >= _FAILURES_TO_GIVE_UP:
                raise self._stop(f"{_FAILURES_TO_GIVE_UP} calls in a row failed. Fix the cause", error)
            raise error

    def _stop(self, remedy: str, error: RequestError) -> ModelStoppedError:
        self._stopped = self._stopped or (
            f"{self.route.model.shown_name} was stopped: {remedy}, then run the same command to resume. "
            f"({self.route.destination}: {error})"
        )
        return ModelStoppedError(self._stopped)

    async def _try(self, sending: _Sending) -> Reply:
        """Make one try, once the limits on calls in flight, pace and spending allow it."""
        address, messages = await asyncio.shield(self._address), sending.asked["messages"]
        expected, entered = likely_tokens(messages) + LIKELY_REPLY_TOKENS, await self._concurrency.enter()
        try:
            await self._tokens.take(expected)
            await self._requests.take(1)
            if self.route.price and not self._stopped:
                await self._limits.hold(sending.key, messages, self.route.price, sending.limit)
            if self._stopped:
                self._charge(sending, None)
                raise ModelStoppedError(self._stopped)
            sending.refused |= self._refused
            reply = await self._timed(address, sending)
            if reply.input_tokens is not None:
                self._tokens.correct(reply.input_tokens + (reply.output_tokens or 0) - expected)
            self._has_answered = True
            self._concurrency.succeeded()
            return reply
        except RequestError as error:
            self._charge(sending, error.charged)
            sending.failures[error.cause] += 1
            self._is_slow |= error.cause is Cause.TIMEOUT
            if error.cause is Cause.OVERLOAD:
                self._concurrency.refused(entered)
            # For a model that has answered, a 403 is about this request and an outage may end.
            may_recover = self._has_answered and error.status == 403
            if error.cause is Cause.UNREACHABLE:
                may_recover = self._has_answered or sending.failures[error.cause] < _FEW_TRIES
            if error.cause in _REMEDIES and not may_recover:
                raise self._stop(_REMEDIES[error.cause], error) from None
            raise
        finally:
            self._concurrency.leave()

    async def _timed(self, address: dict[str, Any], sending: _Sending) -> Reply:
        """Make the call within its time limit, and record how it was made."""
        model, asked, sent, started = self.route.model, sending.asked, sending.sent, time.monotonic()
        is_patient = self._is_slow and "timeout" not in model.model_fields_set
        timeout = _PATIENT_SECONDS if is_patient else model.timeout
        try:
            with without_host_hooks() if self.route.is_confidential else nullcontext():
                # litellm's limit is on silence; a server that trickles bytes needs one on the whole call.
                async with asyncio.timeout(2 * timeout + 10):
                    reply = await self._call({**address, **CALL_SETTINGS, "timeout": timeout}, sent)
        except RequestError:
            raise
        except Exception as error:
            raise RequestError.of(error, [address["api_key"], *model.secrets]) from None
        mode = "schema" if SCHEMA in sent else "prompt" if SCHEMA in asked else "text"
        dropped = tuple(sorted((sending.refused & asked.keys()) - {SCHEMA, "max_tokens"}))
        seconds = round(time.monotonic() - started, 3)
        return reply.model_copy(update={"mode": mode, "dropped": dropped, "seconds": seconds})

    async def _call(self, settings: dict[str, Any], sent: dict[str, Any]) -> Reply:
        """Call litellm, and read the provider's own reply where its form is known.

        litellm's translation loses some refusals and finish reasons, and fails on content in parts.
        """
        bodies: list[Any] = []

        def keep_body(details: Mapping[str, Any]) -> None:
            with suppress(TypeError, ValueError, RecursionError):
                if is_completion(body := json.loads(details.get("original_response", ""))):
                    bodies.append(body)

        response: Any = None
        try:
            if self.route.uses_responses:
                response = await litellm().aresponses(**parameters.for_responses(sent) | settings)
            else:
                arguments = parameters.for_provider(self.route, sent) | settings
                response = await litellm().acompletion(**arguments, logger_fn=keep_body)
        except Exception:
            if not bodies or bodies[-1].get("error"):
                raise
        return self._priced(read_completion(bodies[-1] if bodies else response.model_dump()), response)

    def _priced(self, reply: Reply, response: object = None) -> Reply:
        """Add the cost, at the user's price or else the best that is known, and a proxy's real model."""
        price, known = self.route.price, getattr(response, "_hidden_params", None) or {}
        headers, cost = known.get("additional_headers") or {}, price and price.of_reply(reply)
        if self.route.model.input_price is None:
            # litellm's own sum knows of caching and tiers, but misses tokens that only the total counts.
            counted = getattr(getattr(response, "usage", None), "completion_tokens", None)
            by_litellm = known.get("response_cost") if cost and counted == reply.output_tokens else None
            with suppress(ValueError):
                stated = float(reply.cost or headers.get(f"{_PROXY_HEADER}response-cost") or by_litellm or 0)
                cost = stated if 0 < stated < 1e6 else cost
        served_by = headers.get(f"{_PROXY_HEADER}model-name") or reply.served_by
        return reply.model_copy(update={"cost": cost, "served_by": served_by})

    def _charge(self, sending: _Sending, reply: Reply | None) -> None:
        """Record what a try that left no priced reply cost, or may have cost. None stands for nothing."""
        if reply and reply.cost is None and (price := self.route.price):
            longest = sending.limit.imposed or sending.limit.longest
            most = price.most(most_tokens(sending.asked["messages"]), longest)
            reply = reply.model_copy(update={"cost": price.of_reply(reply) or most})
        self._budget.calls.settle(sending.key, reply)

    @cached_property
    def _address(self) -> asyncio.Future[dict[str, Any]]:
        return asyncio.ensure_future(asyncio.to_thread(self.route.address))


def _pause(state: RetryCallState) -> float:
    """Return the seconds before the next try: what the server asks for, or else a growing pause."""
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, RequestError)
    if error.retry_after is not None:
        return min(error.retry_after, 300) * random.uniform(1, 1.2)
    first, longest = (0.5, 60.0) if error.cause is Cause.OVERLOAD else (0.1, 8.0)
    return float(min(first * 1.6 ** min(state.attempt_number - 1, 30), longest) * random.uniform(0.5, 1))


class Concurrency:
    """Limits calls in flight. The limit falls when the provider is overloaded, and rises as calls succeed.

    The first call goes alone for up to a second, so that a bad key costs one request and not a whole wave.
    """

    def __init__(self, most: int) -> None:
        self._most, self._limit, self._last_cut = most, 1.0, -1.0
        self._free, self._places = asyncio.Semaphore(1), 1
        self._is_open = False

    async def enter(self) -> float:
        """Wait for a place, and return the time of entry, which `refused` takes."""
        await self._free.acquire()
        while self._places > self._limit:
            self._places -= 1
            await self._free.acquire()
        if not self._is_open:
            asyncio.get_running_loop().call_later(1, self._adjust)
        return time.monotonic()

    def leave(self) -> None:
        """Give up a place."""
        self._free.release()

    def succeeded(self) -> None:
        """Raise the limit a little."""
        self._adjust(add=2 / self._limit)

    def refused(self, entered: float) -> None:
        """Lower the limit, unless the call was already in flight when it was last lowered."""
        if entered > self._last_cut:
            self._adjust(factor=0.6)
            self._last_cut = time.monotonic()

    def _adjust(self, add: float = 0, factor: float = 1) -> None:
        limit = self._limit if self._is_open else self._most
        self._is_open, self._limit = True, max(1.0, min(self._most, limit * factor + add))
        while self._places < int(self._limit):
            self._places += 1
            self._free.release()


class Pace:
    """Spaces work evenly, so that no minute holds more than its share by over one call."""

    def __init__(self, per_minute: float | None) -> None:
        self._seconds_each = 60 / per_minute if per_minute else 0.0
        self._next, self._turn = 0.0, asyncio.Lock()

    async def take(self, amount: float) -> None:
        """Wait until this much more may be used."""
        async with self._turn:
            while (wait := self._next - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            self._next = time.monotonic() + amount * self._seconds_each

    def correct(self, amount: float) -> None:
        """Add what a call used beyond its estimate, or give back what it did not use."""
        self._next += amount * self._seconds_each
