"""Prices, token estimates, and a budget that cannot be overrun."""

import asyncio
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from receipts.domain.call import Message
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.model import Model

_MILLION = 1_000_000
_CHARACTERS_PER_TOKEN = 4
_HIDDEN_TOKENS = 1000
"""Allowed for the schema, and for what a provider adds to a prompt."""
_LOWEST_TIER = 128_000
_SHORTEST_USEFUL_REPLY = 400


class BudgetSpentError(ReceiptsError):
    def __str__(self) -> str:
        return (
            "stopped because the next call could pass --max-cost. Raise it and run the same command to go on."
        )


def likely_tokens(messages: Sequence[Message]) -> int:
    return math.ceil(sum(len(message["content"]) for message in messages) / _CHARACTERS_PER_TOKEN)


def most_tokens(messages: Sequence[Message]) -> int:
    """No tokeniser makes more than one token of a byte."""
    return sum(len(message["content"].encode()) for message in messages) + _HIDDEN_TOKENS


@dataclass(frozen=True)
class Price:
    """US dollars for one token."""

    input: float
    output: float
    long_prompt_factor: float = 1
    """The most by which a provider raises its prices for a very long prompt."""
    listed: bool = False
    """From litellm's list, so that litellm's own sum, which knows of caching and tiers, is the better one."""

    @staticmethod
    def of(model: Model, listed: Mapping[str, Any], tariff: str = "") -> "Price | None":
        """The user's price, or else that in litellm's list, whose keys end in the tariff."""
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
        factor = self.long_prompt_factor if input_tokens > _LOWEST_TIER else 1
        return factor * self.cost(input_tokens, output_tokens)


FREE = Price(0, 0)


@dataclass(frozen=True)
class Hold:
    """Money set aside for a call in flight."""

    amount: float
    max_tokens: int


class Budget:
    """Each call first sets aside the most that it could cost."""

    def __init__(self, limit: float, spent: float = 0) -> None:
        self.limit = limit
        self.spent = spent
        self._holds: list[Hold] = []
        self._settled = asyncio.Event()

    async def hold(self, price: Price, input_tokens: int, max_tokens: int) -> Hold:
        """Waits for calls in flight. Once there are none, it shortens the reply to what is affordable."""
        while (amount := price.most(input_tokens, max_tokens)) > self._free() and amount > 0:
            if self._holds:
                self._settled.clear()
                await self._settled.wait()
                continue
            prompt = price.most(input_tokens, 0)
            token = price.most(input_tokens, 1) - prompt
            max_tokens = min(max_tokens - 1, int((self._free() - prompt) / token)) if token else 0
            if max_tokens < _SHORTEST_USEFUL_REPLY:
                raise BudgetSpentError
        self._holds.append(Hold(amount, max_tokens))
        return self._holds[-1]

    def settle(self, hold: Hold, cost: float | None) -> None:
        """A cost that is unknown counts as the most that it could be."""
        self._holds.remove(hold)
        self.spent += hold.amount if cost is None else cost
        self._settled.set()

    def _free(self) -> float:
        return self.limit - self.spent - sum(hold.amount for hold in self._holds)
