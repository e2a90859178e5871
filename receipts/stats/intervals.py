"""Intervals for rates, scores and paired differences. The unit is the case."""

from collections.abc import Sequence
from math import fsum, sqrt

import numpy as np

from receipts.stats.estimates import ALPHA, Difference, Estimate, Unit, Z
from receipts.stats.groups import Groups, check_bounds, effective_n
from receipts.stats.resampling import resample, share_below_zero


def proportion(successes: float, n: float) -> Estimate | None:
    """Return a proportion of independent trials, with Wilson's interval."""
    if not 0 <= successes <= n:
        raise ValueError(f"{successes} successes do not fit in {n} trials")
    return wilson(successes / n, n) if n else None


def wilson(value: float, n: float) -> Estimate:
    centre = (value * n + Z**2 / 2) / (n + Z**2)
    margin = Z * sqrt(n * value * (1 - value) + Z**2 / 4) / (n + Z**2)
    return Estimate(value, centre - margin if value > 0 else 0.0, centre + margin if value < 1 else 1.0)


def rate(units: Sequence[Unit]) -> Estimate | None:
    """Return the weighted mean of values from 0 to 1, with Wilson's interval on the effective n."""
    return wilson(*rate_and_n(units)) if _has_weight(units) else None


def rate_and_n(units: Sequence[Unit]) -> tuple[float, float]:
    """Return a rate and its effective n, which is never more than the answers or ungrouped cases allow."""
    check_bounds(units, 0, 1)
    units = [unit for unit in units if unit.weight > 0]
    groups = Groups.of(units)
    cases = Groups.tally((unit.value * unit.weight, unit.weight) for unit in units)
    answers = groups.size**2 / fsum(unit.weight / unit.repeats for unit in units)
    return min(max(cases.mean, 0.0), 1.0), min(effective_n(groups), effective_n(cases), answers)


def bounded_mean(units: Sequence[Unit], low: float, high: float, seed: int = 0) -> Estimate | None:
    """Return the mean of values from `low` to `high`. On yes-or-no values its interval is Jeffreys'.

    Half an imagined group at each bound keeps a small or uniform sample from looking certain.
    """
    if not _has_weight(units):
        return None
    check_bounds(units, low, high)
    groups = Groups.of(units)
    means = resample(groups, np.random.default_rng(seed)).means((low, 0.5), (high, 0.5))
    lower, upper = np.quantile(means, [ALPHA / 2, 1 - ALPHA / 2])
    return _around(groups.mean, lower, upper, low, high)


def paired_difference(
    differences: Sequence[Unit], low: float, high: float, seed: int = 0
) -> Difference | None:
    """Test the mean of case-by-case differences, each of which lies from `low` to `high`.

    Each end of the interval allows for one imagined group at that bound (Gaffke, 2005), and p comes from
    the same distribution. On differences of -1, 0 and 1 without groups, p is McNemar's exact test.
    The interval leaves out 0 exactly when p is below 0.05.
    """
    if not _has_weight(differences):
        return None
    if not low <= 0 <= high:
        raise ValueError(f"the bounds of a difference must enclose 0, not {low} to {high}")
    check_bounds(differences, low, high)
    groups = Groups.of(differences)
    mirror = Groups(tuple(sorted(kind._replace(total=0.0 - kind.total) for kind in groups.kinds)))
    # Each end is a lower bound of the data or of their mirror image, so b - a mirrors a - b exactly.
    (lower, below), (mirrored, above) = _lower_end(groups, low, seed), _lower_end(mirror, -high, seed)
    estimate = _around(groups.mean, lower, 0.0 - mirrored, low, high)
    return Difference(estimate.value, estimate.low, estimate.high, min(1.0, 2 * below, 2 * above))


def _lower_end(groups: Groups, bound: float, seed: int) -> tuple[float, float]:
    """Return the interval's lower end, and the one-sided p against a mean of 0 or less.

    The end is resampled and p is computed. If they disagree about 0, the more cautious one decides.
    """
    means = resample(groups, np.random.default_rng(seed)).means((bound, 1))
    lower, p = float(np.quantile(means, ALPHA / 2)), share_below_zero(groups, bound)
    if p >= ALPHA / 2:
        return min(lower, 0.0), p
    return lower, p if lower > 0 else float(np.mean(means <= 0))


def _around(value: float, lower: float, upper: float, low: float, high: float) -> Estimate:
    value = float(min(max(value, low), high))
    return Estimate(value, float(max(low, min(lower, value))), float(min(high, max(upper, value))))


def _has_weight(units: Sequence[Unit]) -> bool:
    return any(unit.weight > 0 for unit in units)
