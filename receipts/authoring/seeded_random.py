"""Make seeded draws that are the same on every version of Python."""

import random
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import TypeVar

from receipts.domain.base import digest_of

T = TypeVar("T")


class SeededRandom:
    """Draws with `random()` alone: Python promises its sequence, but not that of `choice` or `shuffle`."""

    def __init__(self, *seed: str | int) -> None:
        self._next = random.Random(int(digest_of(*seed), 16)).random

    def between(self, low: int, high: int) -> int:
        """Return a whole number from `low` to `high`, both included."""
        return low + int(self._next() * (high - low + 1))

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.between(0, len(choices) - 1)]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self._next())

    def weighted(self, weights: Mapping[T, int]) -> T:
        ends = list(accumulate(weights.values()))
        return list(weights)[bisect_left(ends, self.between(1, ends[-1]))]
