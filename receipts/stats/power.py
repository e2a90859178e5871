"""The smallest true difference that the paired test would find four times in five, at p < 0.05."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import floor, sqrt

import numpy as np

from receipts.stats.estimates import ALPHA, Unit
from receipts.stats.groups import ROUNDING, Groups, check_bounds
from receipts.stats.roots import boundary

POWER = 0.8
DISAGREEMENT = 0.3
"""The share of cases on which two models are assumed to part, before either has been run."""


def detectable_difference(differences: Sequence[Unit], low: float = -1, high: float = 1) -> float | None:
    """For case-by-case differences as noisy as these. None if so few groups could detect nothing at all."""
    check_bounds(differences, low, high)
    groups = Groups.of(differences)
    if groups.count < 2:
        return None
    reach = max(-low, high)
    noise = groups.variance * groups.least_n / reach**2
    smallest = _smallest(groups.least_n, lambda difference: noise + difference**2)
    return None if smallest is None else smallest * reach


def planned_detectable_difference(groups: Sequence[str], disagreement: float = DISAGREEMENT) -> float | None:
    """For a rate, before any run, from the group of each case. None if nothing at all could be detected.

    It assumes that the models part on `disagreement` of the cases (or on as many as the difference needs),
    that the cases of a group answer as one, and that repeats add nothing.
    """
    if not 0 <= disagreement <= 1:
        raise ValueError(f"{disagreement} is not a share of the cases")
    if not groups:
        return None
    sizes = Groups.tally((0, size) for size in Counter(groups).values())
    return _smallest(sizes.least_n, lambda _: disagreement)


def _smallest(effective_n: float, disagreement_at: Callable[[float], float]) -> float | None:
    """By the exact power of McNemar's exact test. A normal formula promises too much of a small corpus."""
    from scipy.special import bdtr, bdtrik

    n = floor(effective_n + ROUNDING)
    parted = np.arange(1, n + 1)
    most_losses = np.floor(np.nan_to_num(bdtrik(ALPHA / 2, parted, 0.5)))
    can_reject = bdtr(most_losses, parted, 0.5) <= ALPHA / 2
    parted, most_losses = parted[can_reject], most_losses[can_reject]
    if not len(parted):
        return None

    def is_found(difference: float) -> bool:
        share = min(1.0, max(difference, disagreement_at(difference)))
        likely = np.abs(parted - n * share) <= 6 * sqrt(n * share * (1 - share)) + 6
        counts = parted[likely]
        chances = bdtr(counts, n, share) - bdtr(counts - 1, n, share)
        return bool(chances @ bdtr(most_losses[likely], counts, (1 - difference / share) / 2) >= POWER)

    return boundary(is_found, 1.0, 0.0)
