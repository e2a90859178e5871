"""Significance tests, the correction for making several, and the power of the paired test."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest
from math import acos, ceil, copysign, cos, erfc, floor, inf, pi, sqrt

import numpy as np
from numpy.typing import NDArray

from receipts.stats.estimates import ALPHA, ROUNDING, Difference, Groups, Unit, Z, boundary, check_bounds
from receipts.stats.intervals import paired_difference, rate_and_n


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Return Holm's adjusted p-values, in order. None is a test that was not made, and does not count."""
    made = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    greatest = 0.0
    for rank, (p, place) in enumerate(made):
        if not 0 <= p <= 1:
            raise ValueError(f"{p} is not a p-value")
        adjusted[place] = greatest = max(greatest, min(1.0, p * (len(made) - rank)))
    return adjusted


def mean_against(units: Sequence[Unit], value: float, low: float = 0, high: float = 1) -> Difference | None:
    """Test the mean less `value`, such as accuracy less chance. The units lie from `low` to `high`."""
    if not low <= value <= high:
        raise ValueError(f"a mean from {low} to {high} cannot be tested against {value}")
    shifted = [replace(unit, value=unit.value - value) for unit in units]
    return paired_difference(shifted, low - value, high - value)


def unpaired_difference(
    first: Sequence[Unit], second: Sequence[Unit], low: float = 0, high: float = 1
) -> Difference | None:
    """Test the mean of `first` less that of `second`: two different sets of cases from `low` to `high`.

    Miettinen and Nurminen's score test on each side's effective n, and the interval that inverts it.
    """
    if not first or not second:
        return None
    check_bounds([*first, *second], low, high)
    width = high - low
    rates = ([replace(unit, value=(unit.value - low) / width) for unit in units] for units in (first, second))
    (a, m), (b, n) = map(rate_and_n, rates)

    def score(difference: float) -> float:
        likeliest = _likeliest_rate(a, m, b, n, difference)
        other = likeliest - difference
        variance = (likeliest * (1 - likeliest) / m + other * (1 - other) / n) * (m + n) / (m + n - 1)
        distance = abs(a - b - difference)
        return distance / sqrt(variance) if variance > 0 else inf if distance else 0.0

    lower, upper = (boundary(lambda difference: score(difference) < Z, a - b, end) for end in (-1, 1))
    return Difference((a - b) * width, lower * width, upper * width, two_sided(score(0)))


def two_sided(z: float) -> float:
    """Return the two-sided p-value of a standard normal statistic."""
    return erfc(abs(z) / sqrt(2))


def _likeliest_rate(a: float, m: float, b: float, n: float, difference: float) -> float:
    """Solve a cubic for the first side's maximum-likelihood rate if the two differ by `difference`."""
    ratio = n / m
    square = -(1 + ratio + a + ratio * b + difference * (ratio + 2)) / (1 + ratio)
    linear = (difference**2 + difference * (2 * a + ratio + 1) + a + ratio * b) / (1 + ratio)
    constant = -a * difference * (1 + difference) / (1 + ratio)
    v = (square / 3) ** 3 - square * linear / 6 + constant / 2
    u = copysign(sqrt(max(0.0, (square / 3) ** 2 - linear / 3)), v)
    angle = (pi + acos(min(1.0, v / u**3))) / 3 if u else 0.0
    return min(max(2 * u * cos(angle) - square / 3, 0.0, difference), 1.0, 1 + difference)


def chance_of_at_least(right: int, probabilities: Sequence[float], groups: Sequence[str]) -> float:
    """Return the upper tail of the number of right answers: the Poisson binomial, allowing for groups.

    How far the answers of a group go together is unknown, so this is the larger of the two extremes: all
    answers are independent, or each group's are as dependent as their probabilities permit.
    """
    members = defaultdict(list)
    for probability, group in zip(probabilities, groups, strict=True):
        members[group].append(probability)
    # If one draw decides a whole group, at least k are right as often as its kth likeliest is.
    together = [-np.diff([1.0, *sorted(each, reverse=True), 0.0]) for each in members.values()]
    apart = [np.array([1 - each, each]) for each in probabilities]
    return max(_tail(right, together), _tail(right, apart))


def _tail(count: int, distributions: list[NDArray[np.float64]]) -> float:
    """Return the chance that independent counts with these distributions add up to at least `count`."""
    while len(distributions) > 1:
        pairs = zip_longest(distributions[::2], distributions[1::2], fillvalue=np.ones(1))
        distributions = [np.convolve(first, second) for first, second in pairs]
        for place, each in enumerate(distributions):
            # Dropping the ends whose chances underflow keeps the time in line with the answers.
            possible = np.flatnonzero(each > 1e-150)
            distributions[place], count = each[possible[0] : possible[-1] + 1], count - possible[0]
    return min(1.0, float(distributions[0][max(count, 0) :].sum()))


def auc(positives: Sequence[Unit], negatives: Sequence[Unit]) -> Difference | None:
    """Return the chance that a positive scores above a negative, a tie counting half. p is against 0.5.

    The interval inverts Hanley and McNeil's variance, so it stays open when the sets part perfectly. The
    p is Mann and Whitney's, corrected for ties and continuity. Both take a group to answer as one.
    """
    if not positives or not negatives:
        return None
    higher, lower = (np.sort([unit.value for unit in units]) for units in (positives, negatives))
    scores = np.concatenate([higher, lower])
    if not np.isfinite(scores).all():
        raise ValueError("every score must be a finite number")
    wins = np.searchsorted(lower, higher, "left") + np.searchsorted(lower, higher, "right")
    area = float(wins.sum() / (2 * len(higher) * len(lower)))
    m, n = Groups.of(positives).least_n, Groups.of(negatives).least_n

    def variance(true: float) -> float:
        shared = ((m + n) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
        return true * (1 - true) * (1 + shared) / (m * n)

    low, high = (boundary(lambda x: (area - x) ** 2 < Z**2 * variance(x), area, end) for end in (0, 1))
    tied = np.unique(scores, return_counts=True)[1].astype(float)
    untied = 1 - float((tied**3 - tied).sum()) / (len(scores) ** 3 - len(scores))
    distance = abs(area - 0.5) - 0.5 / (m * n)
    p = two_sided(distance / sqrt(variance(0.5) * untied)) if distance > 0 else 1.0
    return Difference(area, low, high, p)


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
    sizes = range(1, ceil(32 * Z**2 * max(disagreement, difference) / difference**2))
    enough = 1 + bisect_left(sizes, POWER, key=lambda n: _power(n, difference, disagreement, alpha))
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
