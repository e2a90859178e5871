"""Prices, token estimates, and a budget that holds across processes and resumes.

Each call first sets aside the most that it could cost. Setting aside a model's whole output limit would make
a run serial, so a call may get a lower `max_tokens`. A reply that such a limit cuts short is never used: the
request is sent again with a higher one.
"""

import asyncio
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from receipts.domain.call import Message, Reply
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.model import Model
from receipts.llm.errors import Cause, RequestError
from receipts.store.calls import Calls

_CHARACTERS_PER_TOKEN = 4
_HIDDEN_TOKENS = 1000  # For the schema, and for what a provider adds to a prompt.
_LONG_PROMPT = 128_000  # No provider raises its prices below this many tokens.
_ROOMY_REPLY = 32_768  # Enough for nearly every reply, reasoning included.
_SHORT_REPLY = 1024


class BudgetSpentError(ReceiptsError):
    """The next call could pass --max-cost."""


def likely_tokens(messages: Sequence[Message]) -> int:
    """Estimate the tokens in a prompt."""
    return math.ceil(sum(len(message["content"]) for message in messages) / _CHARACTERS_PER_TOKEN)


def most_tokens(messages: Sequence[Message]) -> int:
    """Return the most tokens that a prompt can have. No tokeniser makes more than one token of a byte."""
    return sum(len(message["content"].encode(errors="replace")) for message in messages) + _HIDDEN_TOKENS


@dataclass(frozen=True)
class Price:
    """US dollars for one token."""

    input: float
    output: float
    long_prompt_factor: float = 1
    """The most by which a provider raises its prices for a very long prompt."""

    @staticmethod
    def of(model: Model, listed: Mapping[str, Any], tariff: str = "") -> "Price | None":
        """Return the user's price, or else that in litellm's list, whose keys end in the tariff."""
        if model.input_price is not None and model.output_price is not None:
            return Price(model.input_price / 1e6, model.output_price / 1e6)
        if model.input_price is not None or model.output_price is not None:
            raise InputError(f"{model.name} needs both input_price and output_price, or neither")
        names = (f"input_cost_per_token{tariff}", f"output_cost_per_token{tariff}")
        if any(listed.get(name) is None for name in names):
            return None
        tiers = ((key, name) for name in names for key in listed if key.startswith(f"{name}_above"))
        factor = max([1, *(listed[key] / listed[name] for key, name in tiers if listed[name])])
        return Price(listed[names[0]], listed[names[1]], factor)

    def cost(self, input_tokens: int, output_tokens: int) -> float:
        """Return the cost of a call of this size."""
        return input_tokens * self.input + output_tokens * self.output

    def of_reply(self, reply: Reply) -> float | None:
        """Return the cost of a reply, or None if its tokens were not counted."""
        return None if reply.input_tokens is None else self.cost(reply.input_tokens, reply.output_tokens or 0)

    def most(self, input_tokens: int, output_tokens: int) -> float:
        """Return the most that a call of this size can cost."""
        factor = self.long_prompt_factor if input_tokens > _LONG_PROMPT else 1
        return factor * self.cost(input_tokens, output_tokens)

    def affordable(self, dollars: float, input_tokens: int) -> int:
        """Return how many reply tokens the dollars pay for after the prompt. It may be negative."""
        prompt = self.most(input_tokens, 0)
        return math.floor((dollars - prompt) / max(self.most(input_tokens, 1) - prompt, 1e-30))


@dataclass
class Budget:
    """The limit on one command's spending."""

    calls: Calls
    limit: float | None
    say: Callable[[str], None]
    ids: set[str] = field(default_factory=set)
    """The runs and probes whose spending counts."""
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held by the call that is next to get money."""


@dataclass
class Limit:
    """The limit on one request's reply, and what its earlier tries have shown."""

    longest: int
    """The most tokens that the reply could have without a budget."""
    imposed: int | None = None
    too_low: int = 0
    too_high: int | None = None
    """The lowest limit that the server rejected."""


class ReplyLimits:
    """Chooses `max_tokens` for one model's calls under a budget, and adapts to the replies that it gives."""

    def __init__(self, model: Model, budget: Budget, context_tokens: int | None, thinking: int) -> None:
        self._model, self._budget, self._context = model, budget, context_tokens or 10**9
        self._floor, self._roomy = thinking + _SHORT_REPLY, _ROOMY_REPLY
        self._has_sample = self._has_warned = False

    async def hold(self, key: str, messages: Sequence[Message], price: Price, limit: Limit) -> None:
        """Set aside money for a request, and set `limit.imposed` to the `max_tokens` to send, if any.

        It waits for calls in flight, in any process, to make room. With none left: BudgetSpentError.
        """
        budget, calls = self._budget, self._budget.calls
        async with budget.turn:
            while budget.limit is not None:
                with calls.transaction():
                    spent, held = calls.balance(budget.ids)
                    if tokens := self._choose(messages, price, limit, budget.limit - spent, held):
                        limit.imposed = tokens if tokens < limit.longest else None
                        calls.hold(key, price.most(most_tokens(messages), tokens))
                        break
                if not held:
                    lost = calls.unanswered_cost(*budget.ids)
                    raise BudgetSpentError(
                        "stopped because the next call could pass --max-cost. "
                        + f"That counts up to ${lost:.2f} for calls with no reply or no usage. " * (lost > 0)
                        + "Raise it and run the same command to go on."
                    )
                await asyncio.sleep(0.02)

    def _choose(self, sent: Sequence[Message], price: Price, limit: Limit, left: float, held: float) -> int:
        """Return the reply tokens to pay for from the dollars left and not held, or 0 if they are too few."""
        prompt, concurrency, free = most_tokens(sent), self._model.concurrency, left - held
        least = max(self._floor, 2 * limit.too_low)
        wanted = min(self._roomy, self._context - 3 * likely_tokens(sent) // 2)
        if limit.too_high:
            least = wanted = (limit.too_low + limit.too_high) // 2
        elif price.affordable(min(free, left / concurrency), prompt) >= limit.longest:
            wanted = limit.longest
        elif self._has_sample:
            # This share leaves room for more than half of the calls that may be in flight.
            wanted = min(wanted, price.affordable(left / (concurrency // 2 + 1), prompt))
        tokens = min(max(wanted, least), limit.longest, price.affordable(free, prompt))
        return tokens if tokens >= min(max(least, wanted // 2) if held else least, limit.longest) else 0

    def has_cut(self, limit: Limit, reply: Reply) -> bool:
        """Learn from a reply, and return whether the imposed limit cut it short."""
        if limit.imposed and limit.too_high:
            self._roomy, self._floor = limit.imposed, min(self._floor, limit.imposed)
        if reply.finish_reason != "length":
            self._has_sample = True
            self._floor = max(self._floor, min(round(1.25 * (reply.output_tokens or 0)), self._roomy))
            return False
        # Just below what the server rejects, the limit is the server's own.
        if not limit.imposed or limit.too_high == limit.imposed + 1:
            return False
        if not self._has_warned:
            self._budget.say(
                f"Warning: a reply of {self._model.shown_name} outgrew its share of --max-cost, and is "
                "asked for again with more room. A higher --max-cost avoids paying twice."
            )
        self._has_warned = True
        return self._raise(limit)

    def explains(self, limit: Limit, error: RequestError) -> bool:
        """Learn from an error, and return whether another limit than the imposed one could get past it."""
        text = f"{error.param} {error}".lower()
        about_limit = error.cause is Cause.REJECTED and re.search(r"max.{0,12}tokens", text)
        if not limit.imposed or not (about_limit or error.cause is Cause.TOO_LONG):
            return False
        if about_limit and re.search(r"budget_tokens|thinking", text) and not limit.too_high:
            return self._raise(limit)
        limit.too_high = limit.imposed
        return limit.imposed > max(limit.too_low, _SHORT_REPLY // 4)

    def _raise(self, limit: Limit) -> bool:
        limit.too_low = limit.imposed or 0
        self._floor = max(self._floor, limit.too_low * (1 if limit.too_high else 2))
        return True
