"""Work out the Shapley value of each of an answer's claims from the worth of subsets of them."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import permutations
from math import fsum

EXACT_UP_TO = 8

Subset = frozenset[int]


def subsets_needed(claims: int) -> set[Subset]:
    """Return the subsets whose worth `shapley_values` reads."""
    return {frozenset(), *(others | {claim} for claim, others in _joins(claims))}


def shapley_values(claims: int, worth: Mapping[Subset, float]) -> list[float]:
    """Return each claim's value. Sampled or not, they add up to the worth of all less that of none."""
    gains: list[list[float]] = [[] for _ in range(claims)]
    for (claim, others), weight in _joins(claims).items():
        gains[claim].append(weight * (worth[others | {claim}] - worth[others]))
    return list(map(fsum, gains))


def leak_share(values: Sequence[float], leaked: Sequence[bool]) -> float | None:
    """Return the leaked claims' share of the absolute values, or None if no claim moved the model."""
    total = fsum(map(abs, values))
    part = fsum(abs(value) for value, is_leaked in zip(values, leaked, strict=True) if is_leaked)
    return part / total if total > 1e-9 else None


@lru_cache(maxsize=16)
def _joins(claims: int) -> dict[tuple[int, Subset], float]:
    """Return the share of orderings in which each claim follows exactly each subset of the others."""
    orders: Sequence[Sequence[int]]
    if claims <= EXACT_UP_TO:
        orders = list(permutations(range(claims)))
    else:
        # This needs about as many subsets as the largest exact case. Each ordering is also walked backwards.
        dice, count = random.Random(0), max(1, 2**EXACT_UP_TO // (2 * claims))
        forwards = [dice.sample(range(claims), claims) for _ in range(count)]
        orders = [*forwards, *(order[::-1] for order in forwards)]
    joins = Counter((claim, frozenset(order[:at])) for order in orders for at, claim in enumerate(order))
    return {join: times / len(orders) for join, times in joins.items()}
