"""Choose the `max_tokens` that keeps a call within a budget.

Setting aside a model's whole output limit for every call would make a run serial, so a call may get a lower
limit. A reply that such a limit cuts short is never used: the request is sent again with a higher one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from receipts.domain.call import Message, Reply
from receipts.llm.budget import Budget, likely_tokens, most_tokens
from receipts.llm.errors import Cause, RequestError
from receipts.llm.routes import Route

_ROOMY = 32_768
"""Enough for nearly every reply, reasoning included."""
_SHORTEST = 1024
_MARGIN = 1.25
_NAMES_LIMIT = re.compile(r"max.{0,12}tokens", re.I)
_NAMES_THINKING = re.compile(r"budget_tokens|thinking", re.I)


@dataclass
class Limit:
    """The limit on one request's reply, and what its earlier tries have shown."""

    longest: int
    """The most tokens that the reply could have without a budget."""
    imposed: int | None = None
    too_low: int = 0
    too_high: int | None = None
    """The lowest limit that the server rejected."""

    @property
    def tokens(self) -> int:
        return self.imposed or self.longest


class ReplyLimits:
    """The limits for one model, which adapt to the replies that it gives."""

    def __init__(self, route: Route, budget: Budget, thinking_tokens: int) -> None:
        self._route = route
        self._budget = budget
        self._floor = thinking_tokens + _SHORTEST
        self._roomy = _ROOMY
        self._has_sample = False
        self._has_warned = False

    async def hold(self, key: str, messages: Sequence[Message], limit: Limit) -> None:
        """Set aside money for a request, and set `limit.imposed` to the `max_tokens` to send, if any."""
        route, price, prompt = self._route, self._route.price, most_tokens(messages)
        if self._budget.limit is None or price is None:
            return
        room = route.context_tokens - 3 * likely_tokens(messages) // 2 if route.context_tokens else _ROOMY

        def choose(left: float, free: float) -> float | None:
            least, wanted = max(self._floor, 2 * limit.too_low), min(self._roomy, room)
            if limit.too_high:
                least = wanted = (limit.too_low + limit.too_high) // 2
            elif price.affordable(min(free, left / route.model.concurrency), prompt) >= limit.longest:
                wanted = limit.longest
            elif self._has_sample:
                # This share leaves room for more than half of the calls that may be in flight.
                wanted = min(wanted, price.affordable(left / (route.model.concurrency // 2 + 1), prompt))
            tokens = min(max(wanted, least), limit.longest, price.affordable(free, prompt))
            if tokens < min(least if free == left else max(least, wanted // 2), limit.longest):
                return None
            limit.imposed = tokens if tokens < limit.longest else None
            return price.most(prompt, tokens)

        await self._budget.hold(key, choose)

    def has_cut(self, limit: Limit, reply: Reply) -> bool:
        """Learn from a reply, and say whether the imposed limit cut it short."""
        if limit.imposed and limit.too_high:
            self._roomy, self._floor = limit.imposed, min(self._floor, limit.imposed)
        if reply.finish_reason != "length":
            self._has_sample = True
            self._floor = max(self._floor, min(round(_MARGIN * (reply.output_tokens or 0)), self._roomy))
            return False
        # Just below what the server rejects, the limit is the server's own.
        if not limit.imposed or limit.too_high == limit.imposed + 1:
            return False
        if not self._has_warned:
            self._budget.say(
                f"Warning: a reply of {self._route.model.shown_name} outgrew its share of --max-cost, and is "
                "asked for again with more room. A higher --max-cost avoids paying twice."
            )
        self._has_warned = True
        return self._raise(limit)

    def explains(self, limit: Limit, error: RequestError) -> bool:
        """Learn from an error, and say whether another limit than the imposed one could get past it."""
        about_limit = error.cause is Cause.REJECTED and _NAMES_LIMIT.search(f"{error.param} {error}")
        if not limit.imposed or not (about_limit or error.cause is Cause.TOO_LONG):
            return False
        if about_limit and _NAMES_THINKING.search(error.message) and not limit.too_high:
            return self._raise(limit)
        limit.too_high = limit.imposed
        return limit.imposed > max(limit.too_low, _SHORTEST // 4)

    def _raise(self, limit: Limit) -> bool:
        limit.too_low = limit.tokens
        self._floor = max(self._floor, limit.tokens * (1 if limit.too_high else 2))
        return True
