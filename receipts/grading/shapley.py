"""Shapley values of an answer's claims: exact for a few, and from seeded orderings for more."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from math import comb, fsum
from typing import NamedTuple

EXACT_UP_TO = 8

Subset = frozenset[int]


class Step(NamedTuple):
    """A claim joins some others, and this much of its value is the difference that it makes."""

    claim: int
    others: Subset
    weight: float


def subsets_needed(claims: int) -> set[Subset]:
    return {
        frozenset(),
        *(part for step in _steps(claims) for part in (step.others, step.others | {step.claim})),
    }


def shapley_values(claims: int, worth: Mapping[Subset, float]) -> list[float]:
    """They add up to the worth of all the claims less that of none, sampled or not."""
    gains: list[list[float]] = [[] for _ in range(claims)]
    for claim, others, weight in _steps(claims):
        gains[claim].append(weight * (worth[others | {claim}] - worth[others]))
    return list(map(fsum, gains))


def leak_share(values: Sequence[float], leaked: Sequence[bool]) -> float | None:
    """None if no claim moved the model at all."""
    total = fsum(map(abs, values))
    part = fsum(abs(value) for value, is_leaked in zip(values, leaked, strict=True) if is_leaked)
    return part / total if total > 1e-9 else None


@lru_cache(maxsize=16)
def _steps(claims: int) -> tuple[Step, ...]:
    if claims > EXACT_UP_TO:
        return _sampled_steps(claims)
    return tuple(
        Step(claim, frozenset(others), 1 / (claims * comb(claims - 1, size)))
        for claim in range(claims)
        for size in range(claims)
        for others in combinations(set(range(claims)) - {claim}, size)
    )


def _sampled_steps(claims: int) -> tuple[Step, ...]:
    """About as many subsets as the largest exact case. Each ordering is also walked backwards."""
    dice = random.Random(0)
    forwards = [dice.sample(range(claims), claims) for _ in range(max(1, 2**EXACT_UP_TO // (2 * claims)))]
    orders = [*forwards, *(order[::-1] for order in forwards)]
    joins = Counter(
        (claim, frozenset(order[:place])) for order in orders for place, claim in enumerate(order)
    )
    return tuple(Step(claim, others, count / len(orders)) for (claim, others), count in joins.items())
