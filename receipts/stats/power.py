"""The power of the paired test: which differences it finds four times in five, and on how many cases."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import ceil, floor, sqrt

import numpy as np

from receipts.stats.estimates import ALPHA, ROUNDING, Groups, Unit, Z, boundary, check_bounds

POWER = 0.8
DISAGREEMENT = 0.3
"""The share of cases on which two models are assumed to differ, before either has been run."""


def detectable_difference(differences: Sequence[Unit], low: float = -1, high: float = 1) -> float | None:
    """Return the smallest detectable difference for data as noisy as these, or None if there is none."""
    check_bounds(differences, low, high)
    groups = Groups.of(differences)
    if groups.count < 2:
        return None
    reach = max(-low, high)
    noise = groups.variance * groups.least_n / reach**2
    smallest = _smallest(groups.least_n, lambda difference: noise + difference**2)
    return None if smallest is None else smallest * reach


def planned_detectable_difference(groups: Sequence[str], disagreement: float = DISAGREEMENT) -> float | None:
    """Return the smallest detectable difference in a rate before any run, given the group of each case.

    It assumes that the models differ on `disagreement` of the cases (or on as many as the difference needs),
    that the cases of a group answer as one, and that repeats add nothing. None means too few cases.
    """
    if not 0 <= disagreement <= 1:
        raise ValueError(f"{disagreement} is not a share of the cases")
    return _smallest(Groups.named(groups).least_n, lambda _: disagreement)


def cases_needed(
    difference: float, groups: Sequence[str] = (), disagreement: float = DISAGREEMENT, alpha: float = ALPHA
) -> int:
    """Return how many cases it takes to detect a true difference between two rates.

    It inverts `planned_detectable_difference`, with the same assumptions. `groups` gives the group of each
    case at hand, and further cases are taken to be grouped alike. Without it, they are independent.
    """
    if not 0 < difference <= 1:
        raise ValueError(f"{difference} is not a difference between two rates")
    too_few, enough = 0, ceil(32 * Z**2 * max(disagreement, difference) / difference**2)
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        found = _power(middle, difference, disagreement, alpha) >= POWER
        too_few, enough = (too_few, middle) if found else (middle, enough)
    return ceil(enough * (Groups.named(groups).typical_size if groups else 1) - ROUNDING)


def likely_disagreement(differences: Sequence[Unit], reach: float) -> float:
    """Estimate how often two models differ, from their differences, which are at most `reach` in size.

    Ten imagined groups at the planning assumption keep a small sample from promising too much.
    """
    groups = Groups.of(differences)
    noise = groups.variance * groups.least_n if groups.count > 1 else 0
    observed = (noise + groups.mean**2) / reach**2
    return (observed * groups.least_n + DISAGREEMENT * 10) / (groups.least_n + 10)


def _smallest(effective_n: float, disagreement_at: Callable[[float], float]) -> float | None:
    n = floor(effective_n + ROUNDING)
    if _power(n, 1, 1) < POWER:
        return None
    return boundary(lambda difference: _power(n, difference, disagreement_at(difference)) >= POWER, 1.0, 0.0)


def _power(n: int, difference: float, disagreement: float, alpha: float = ALPHA) -> float:
    """Return the exact power of McNemar's exact test. A normal formula promises too much on few cases."""
    from scipy.special import bdtr

    share = min(1.0, max(difference, disagreement))
    spread = 6 * sqrt(n * share * (1 - share)) + 6
    counts = np.arange(max(1, ceil(n * share - spread)), min(n, floor(n * share + spread)) + 1)
    most_losses = np.array([_most_losses(int(count), alpha) for count in counts])
    counts, most_losses = counts[most_losses >= 0], most_losses[most_losses >= 0]
    chances = bdtr(counts, n, share) - bdtr(counts - 1, n, share)
    return float(chances @ bdtr(most_losses, counts, (1 - difference / share) / 2))


@lru_cache(maxsize=16_384)
def _most_losses(disagreements: int, alpha: float) -> int:
    """Return how many of the disagreements a model can lose and still win the test, or -1 if it cannot."""
    from scipy.special import bdtr, bdtrik

    if bdtr(0, disagreements, 0.5) > alpha / 2:
        return -1
    return int(bdtrik(alpha / 2, disagreements, 0.5))
