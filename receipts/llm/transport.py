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
from receipts.llm.budget import Budget, likely_tokens, most_tokens
from receipts.llm.errors import Cause, RequestError
from receipts.llm.limits import Concurrency, Pace
from receipts.llm.litellm_setup import CALL_SETTINGS, HOST_HOOKS, litellm
from receipts.llm.parameters import SCHEMA
from receipts.llm.replies import is_completion, read_completion
from receipts.llm.reply_limits import Limit, ReplyLimits
from receipts.llm.routes import Route

LIKELY_REPLY_TOKENS = 600

_PATIENT_SECONDS = 3600.0
_LONGEST_WAIT = 300.0
_FAILURES_TO_GIVE_UP = 20
_RETRIED = (Cause.TRANSIENT, Cause.OVERLOAD, Cause.UNREACHABLE, Cause.TIMEOUT)
_FEW_TRIES = 3
"""For a time-out, since each try may be charged, and for a server that has never answered."""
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
    messages: Sequence[Message]
    response_format: Mapping[str, Any] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    """Parameters for this request alone, over the model's own."""

    def parameters(self, route: Route) -> dict[str, Any]:
        """Return the request in OpenAI's terms. Temperature and length are there only if asked for."""
        model = route.model
        chosen = {
            "temperature": model.temperature,
            "max_tokens": model.max_tokens,
            SCHEMA: self.response_format,
        }
        given = {name: value for name, value in chosen.items() if value is not None}
        return {"messages": list(self.messages), **model.all_params, **given, **self.options}


@dataclass
class _Sending:
    """One request over all its tries."""

    key: str
    asked: dict[str, Any]
    refused: set[str]
    limit: Limit
    failures: Counter[Cause] = field(default_factory=Counter)

    @property
    def sent(self) -> dict[str, Any]:
        imposed = {"max_tokens": self.limit.imposed} if self.limit.imposed else {}
        return parameters.without(self.asked | imposed, self.refused)


class Transport:
    """The live connection to one model, with its limits, retries and budget."""

    def __init__(self, route: Route, budget: Budget) -> None:
        self.route = route
        self._budget = budget
        self._concurrency = Concurrency(1 if route.is_embedded else route.model.concurrency)
        self._requests = Pace(route.model.rpm)
        self._tokens = Pace(route.model.tpm)
        self._refused: set[str] = set()
        self._is_slow = route.reasons
        self._has_answered = False
        self._schema_has_worked = False
        self._failures_in_a_row = 0
        self._stopped: str | None = None

    async def send(self, request: Request, key: str) -> Reply:
        """Return the reply. RequestError if this request failed for good, ModelStoppedError if all would."""
        if problem := self.route.too_long(request.messages):
            raise RequestError(problem, Cause.TOO_LONG)
        asked = request.parameters(self.route)
        sending = _Sending(key, asked, set(), Limit(asked.get("max_tokens") or self.route.longest_reply))
        retrying = AsyncRetrying(
            retry=retry_if_exception(lambda error: _is_retried(error, sending.failures)),
            stop=stop_after_attempt(self.route.model.retries + 1),
            wait=_pause,
            reraise=True,
        )
        guessed: set[str] = set()
        while True:
            try:
                reply: Reply = await retrying(self._try, sending)
            except RequestError as error:
                if error.cause is Cause.POLICY:
                    return error.as_refusal()
                if not self._adapt(sending, error, guessed):
                    self._count_failure(error)
                    raise
                continue
            self._refused |= sending.refused - guessed
            self._schema_has_worked |= reply.mode == "schema"
            self._failures_in_a_row = 0
            if not self._limits.has_cut(sending.limit, reply):
                break
            self._charge(sending, reply)
        if reply.cost is None:
            self._charge(sending, Reply(finish_reason="no usage"))
        return reply

    def _adapt(self, sending: _Sending, error: RequestError, guessed: set[str]) -> bool:
        """Change a rejected request so that it may pass, and say whether there was anything to change."""
        is_rejected = error.cause is Cause.REJECTED
        name = parameters.blamed(sending.sent, error) if is_rejected else None
        if name != "max_tokens" and self._limits.explains(sending.limit, error):
            return True
        if name and parameters.is_reasoning(name):
            raise self._stop(
                f"`{name}` was refused, and answers are not made without it. Change the settings", error
            )
        if is_rejected and not name and SCHEMA in sending.sent and not self._schema_has_worked:
            # The prompt asks for JSON too. On a mere guess, later requests still try the schema first.
            guessed.add(name := SCHEMA)
        sending.refused |= {name} if name else set()
        return bool(name)

    def _count_failure(self, error: RequestError) -> None:
        self._failures_in_a_row += error.cause is not Cause.TOO_LONG
        if self._failures_in_a_row >= _FAILURES_TO_GIVE_UP:
            raise self._stop(f"{_FAILURES_TO_GIVE_UP} calls in a row failed. Fix the cause", error)

    def _stop(self, remedy: str, cause: object) -> ModelStoppedError:
        self._stopped = self._stopped or (
            f"{self.route.model.shown_name} was stopped: {remedy}, then run the same command to resume. "
            f"({self.route.destination}: {cause})"
        )
        return ModelStoppedError(self._stopped)

    async def _try(self, sending: _Sending) -> Reply:
        """Make one try, once the limits on calls in flight, pace and spending allow it."""
        address, messages = await asyncio.shield(self._address), sending.asked["messages"]
        entered = await self._concurrency.enter()
        try:
            expected = likely_tokens(messages) + LIKELY_REPLY_TOKENS
            await self._tokens.take(expected)
            await self._requests.take(1)
            if not self._stopped:
                await self._limits.hold(sending.key, messages, sending.limit)
            if self._stopped:
                self._charge(sending, None)
                raise ModelStoppedError(self._stopped)
            sending.refused |= self._refused | self._ignored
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
            may_recover = self._has_answered and (error.status == 403 or error.cause is Cause.UNREACHABLE)
            if (
                error.cause in _REMEDIES
                and not may_recover
                and not 0 < sending.failures[Cause.UNREACHABLE] < _FEW_TRIES
            ):
                raise self._stop(_REMEDIES[error.cause], error) from None
            raise
        finally:
            self._concurrency.leave()

    async def _timed(self, address: dict[str, Any], sending: _Sending) -> Reply:
        model, asked, sent = self.route.model, sending.asked, sending.sent
        timeout = (
            _PATIENT_SECONDS if self._is_slow and "timeout" not in model.model_fields_set else model.timeout
        )
        started = time.monotonic()
        try:
            with HOST_HOOKS.suspended() if self.route.is_confidential else nullcontext():
                # litellm's limit is on silence; a server that trickles bytes needs one on the whole call.
                async with asyncio.timeout(2 * timeout + 10):
                    reply = await self._call({**address, **CALL_SETTINGS, "timeout": timeout}, sent)
        except RequestError:
            raise
        except Exception as error:
            raise RequestError.of(error, [address["api_key"]]) from None
        return reply.model_copy(
            update={
                "mode": "schema" if SCHEMA in sent else "prompt" if SCHEMA in asked else "text",
                "dropped": tuple(sorted((sending.refused & asked.keys()) - {SCHEMA, "max_tokens"})),
                "seconds": round(time.monotonic() - started, 3),
            }
        )

    async def _call(self, settings: dict[str, Any], sent: dict[str, Any]) -> Reply:
        """Call litellm, and read the provider's own reply where its form is known.

        litellm's translation loses some refusals and finish reasons, and fails on content in parts.
        """
        if self.route.uses_responses:
            response = await litellm().aresponses(**parameters.for_responses(sent) | settings)
            return self._priced(read_completion(response.model_dump(warnings=False)), response)
        bodies: list[Any] = []

        def keep_body(details: Mapping[str, Any]) -> None:
            with suppress(TypeError, ValueError, RecursionError):
                if is_completion(body := json.loads(details.get("original_response", ""))):
                    bodies.append(body)

        arguments = parameters.for_provider(self.route, sent) | settings
        try:
            response = await litellm().acompletion(**arguments, logger_fn=keep_body)
        except Exception:
            if not bodies or bodies[-1].get("error"):
                raise
            response = None
        body = bodies[-1] if bodies else response.model_dump(warnings=False)
        return self._priced(read_completion(body), response)

    def _priced(self, reply: Reply, response: object) -> Reply:
        """Add the cost: at the user's price, or else as the provider or proxy states it, or as listed."""
        price, known = self.route.price, getattr(response, "_hidden_params", None) or {}
        cost = reply.cost
        if price and reply.input_tokens is not None and (cost is None or not price.listed):
            cost = price.cost(reply.input_tokens, reply.output_tokens or 0)
        by_proxy = known.get("additional_headers", {}).get("llm_provider-x-litellm-response-cost")
        if reply.cost is None and (price is None or price.listed):
            with suppress(TypeError, ValueError):
                # litellm's own sum knows of caching and tiers, but misses tokens that only the total counts.
                counted = getattr(getattr(response, "usage", None), "completion_tokens", None)
                listed = known.get("response_cost") if price and counted == reply.output_tokens else None
                cost = stated if 0 < (stated := float(by_proxy or listed or 0)) < 1e6 else cost
        return reply.model_copy(update={"cost": 0 if self.route.is_embedded else cost})

    def _charge(self, sending: _Sending, reply: Reply | None) -> None:
        """Record what a try that gave no usable reply cost, or may have cost. None stands for nothing."""
        price = self.route.price
        if reply and (reply := reply if reply.cost else self._priced(reply, None)).cost is None and price:
            most = price.most(most_tokens(sending.asked["messages"]), sending.limit.tokens)
            reply = reply.model_copy(update={"cost": most})
        self._budget.ledger.settle(sending.key, reply)

    @cached_property
    def _address(self) -> asyncio.Future[dict[str, Any]]:
        return asyncio.ensure_future(asyncio.to_thread(self.route.address))

    @cached_property
    def _limits(self) -> ReplyLimits:
        return ReplyLimits(self.route, self._budget, parameters.thinking_tokens(self.route))

    @cached_property
    def _ignored(self) -> set[str]:
        return parameters.ignored(self.route, Request(()).parameters(self.route))


def _is_retried(error: BaseException, failures: Counter[Cause]) -> bool:
    return (
        isinstance(error, RequestError) and error.cause in _RETRIED and failures[Cause.TIMEOUT] < _FEW_TRIES
    )


def _pause(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, RequestError)
    if error.retry_after is not None:
        return min(error.retry_after, _LONGEST_WAIT) * random.uniform(1, 1.2)
    first, longest = (0.5, 60.0) if error.cause is Cause.OVERLOAD else (0.1, 8.0)
    return float(min(first * 1.6 ** min(state.attempt_number - 1, 30), longest) * random.uniform(0.5, 1))
