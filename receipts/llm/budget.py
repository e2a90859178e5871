"""Prices, token estimates, and a budget that holds across processes and resumes."""

import asyncio
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol

from receipts.domain.call import Message, Reply
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.model import Model

_MILLION = 1_000_000
_CHARACTERS_PER_TOKEN = 4
_HIDDEN_TOKENS = 1000
"""Allowed for the schema, and for what a provider adds to a prompt."""
_LOWEST_TIER = 128_000
_POLL_SECONDS = 0.02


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
    listed: bool = False
    """Whether it is from litellm's list, not from the user."""

    @staticmethod
    def of(model: Model, listed: Mapping[str, Any], tariff: str = "") -> "Price | None":
        """Return the user's price, or else that in litellm's list, whose keys end in the tariff."""
        if model.input_price is not None and model.output_price is not None:
            return Price(model.input_price / _MILLION, model.output_price / _MILLION)
        if model.input_price is not None or model.output_price is not None:
            raise InputError(f"{model.name} needs both input_price and output_price, or neither")
        names = (f"input_cost_per_token{tariff}", f"output_cost_per_token{tariff}")
        if any(listed.get(name) is None for name in names):
            return None
        tiers = [
            listed[key] / listed[n]
            for n in names
            for key in listed
            if key.startswith(n + "_above") and listed[n]
        ]
        return Price(listed[names[0]], listed[names[1]], max([1, *tiers]), listed=True)

    def cost(self, input_tokens: int, output_tokens: int) -> float:
        return input_tokens * self.input + output_tokens * self.output

    def most(self, input_tokens: int, output_tokens: int) -> float:
        """Return the most that a call of this size can cost."""
        factor = self.long_prompt_factor if input_tokens > _LOWEST_TIER else 1
        return factor * self.cost(input_tokens, output_tokens)

    def affordable(self, dollars: float, input_tokens: int) -> int:
        """Return how many reply tokens the dollars pay for after the prompt. It may be negative."""
        left, token = (
            dollars - self.most(input_tokens, 0),
            self.most(input_tokens, 1) - self.most(input_tokens, 0),
        )
        return math.floor(min(left / token, 1e12)) if token else 10**12 if left >= 0 else -1


FREE = Price(0, 0)


class Ledger(Protocol):
    """The database's account of what calls have cost. `store.calls.Calls` describes the methods."""

    def transaction(self) -> AbstractContextManager[None]: ...
    def balance(self, budget_ids: Collection[str]) -> tuple[float, float]: ...
    def unanswered_cost(self, *budget_ids: str) -> float: ...
    def hold(self, key: str, amount: float) -> None: ...
    def settle(self, key: str, charged: Reply | None) -> None: ...


@dataclass
class Budget:
    """The limit on one command's spending. Each call first sets aside the most that it could cost."""

    ledger: Ledger
    limit: float | None
    say: Callable[[str], None]
    ids: set[str] = field(default_factory=set)
    """The runs and probes whose spending counts."""
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def hold(self, key: str, choose: Callable[[float, float], float | None]) -> None:
        """Set aside money for a request, waiting for calls in flight, in any process, to make room.

        `choose` gets the dollars not yet spent, and those of them not set aside. It returns the amount, or
        None if they are too few. Raises BudgetSpentError if there is then no call left to wait for.
        """
        assert self.limit is not None
        async with self._turn:
            while True:
                with self.ledger.transaction():
                    spent, held = self.ledger.balance(self.ids)
                    if (amount := choose(self.limit - spent, self.limit - spent - held)) is not None:
                        return self.ledger.hold(key, amount)
                if not held:
                    lost = self.ledger.unanswered_cost(*self.ids)
                    raise BudgetSpentError(
                        "stopped because the next call could pass --max-cost. "
                        + f"That counts up to ${lost:.2f} for calls with no reply or no usage. " * (lost > 0)
                        + "Raise it and run the same command to go on."
                    )
                await asyncio.sleep(_POLL_SECONDS)
