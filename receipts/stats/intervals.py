"""Intervals for rates, scores and paired differences. The unit is the case."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import fsum, sqrt

import numpy as np
from numpy.typing import NDArray

from receipts.stats.estimates import ALPHA, Difference, Estimate, Groups, Kind, Unit, Z, check_bounds

DRAWS = 10_000
_DRAWN_SINGLY = 16
_MANY_GROUPS = 64


def proportion(successes: float, n: float) -> Estimate | None:
    """Return a proportion of independent trials, with Wilson's interval."""
    if not 0 <= successes <= n:
        raise ValueError(f"{successes} successes do not fit in {n} trials")
    return wilson(successes / n, n) if n else None


def wilson(value: float, n: float) -> Estimate:
    """Return a rate with Wilson's interval for `n` independent trials."""
    centre = (value * n + Z**2 / 2) / (n + Z**2)
    margin = Z * sqrt(n * value * (1 - value) + Z**2 / 4) / (n + Z**2)
    return Estimate(value, centre - margin if value > 0 else 0.0, centre + margin if value < 1 else 1.0)


def rate(units: Sequence[Unit]) -> Estimate | None:
    """Return the weighted mean of values from 0 to 1, with Wilson's interval on the effective n."""
    return wilson(*rate_and_n(units)) if any(unit.weight > 0 for unit in units) else None


def rate_and_n(units: Sequence[Unit]) -> tuple[float, float]:
    """Return a rate and its effective n, which is never more than the answers or ungrouped cases allow."""
    check_bounds(units, 0, 1)
    units = [unit for unit in units if unit.weight > 0]
    groups = Groups.of(units)
    cases = Groups((unit.value * unit.weight, unit.weight) for unit in units)
    answers = groups.size**2 / fsum(unit.weight / unit.repeats for unit in units)
    return min(max(cases.mean, 0.0), 1.0), min(groups.effective_n, cases.effective_n, answers)


def bounded_mean(units: Sequence[Unit], low: float, high: float) -> Estimate | None:
    """Return the mean of values from `low` to `high`. On yes-or-no values its interval is Jeffreys'.

    Half an imagined group at each bound keeps a small or uniform sample from looking certain.
    """
    if not (groups := Groups.of(units)).count:
        return None
    check_bounds(units, low, high)
    means = _resampled_means(groups, (low, 0.5), (high, 0.5))
    lower, upper = np.quantile(means, [ALPHA / 2, 1 - ALPHA / 2])
    return _around(groups.mean, lower, upper, low, high)


def paired_difference(differences: Sequence[Unit], low: float, high: float) -> Difference | None:
    """Test the mean of case-by-case differences, each of which lies from `low` to `high`.

    Each end of the interval allows for one imagined group at that bound (Gaffke, 2005), and p comes from
    the same distribution. On differences of -1, 0 and 1 without groups, p is McNemar's exact test.
    The interval leaves out 0 exactly when p is below 0.05.
    """
    if not (groups := Groups.of(differences)).count:
        return None
    if not low <= 0 <= high:
        raise ValueError(f"the bounds of a difference must enclose 0, not {low} to {high}")
    check_bounds(differences, low, high)
    mirror = Groups((0.0 - total, size) for total, size, count in groups.kinds for _ in range(count))
    # Each end is a lower bound of the data or of their mirror image, so b - a mirrors a - b exactly.
    (lower, below), (mirrored, above) = _lower_end(groups, low), _lower_end(mirror, -high)
    estimate = _around(groups.mean, lower, 0.0 - mirrored, low, high)
    return Difference(**vars(estimate), p=min(1.0, 2 * below, 2 * above))


@dataclass(frozen=True)
class CaseValues:
    """A metric as the mean of one value for each case, which lies from `low` to `high`."""

    units: dict[str, Unit]
    low: float = 0
    high: float = 1

    def minus(self, other: "CaseValues") -> "CaseValues":
        """Return the differences on the cases that both have, grouped as these are."""
        pairs = ((case, unit, other.units[case]) for case, unit in self.units.items() if case in other.units)
        units = {case: Unit(a.value - b.value, a.group, weight=a.weight * b.weight) for case, a, b in pairs}
        return CaseValues(units, self.low - other.high, self.high - other.low)

    def mean(self, over: "CaseValues | None" = None) -> float:
        """Return the mean, with the cases and weights of `over` if it is given."""
        weights = {case: unit.weight for case, unit in (over or self).units.items()}
        return fsum(self.units[case].value * each for case, each in weights.items()) / fsum(weights.values())

    def interval(self) -> Estimate | None:
        """Return the mean with its interval, or None if no case has any weight."""
        return bounded_mean(list(self.units.values()), self.low, self.high)

    def test(self) -> Difference | None:
        """Test the mean against 0, or return None if no case has any weight."""
        return paired_difference(list(self.units.values()), self.low, self.high)


def _lower_end(groups: Groups, bound: float) -> tuple[float, float]:
    """Return the interval's lower end, and the one-sided p against a mean of 0 or less.

    The end is resampled and p is computed. If they disagree about 0, the more cautious one decides.
    """
    means = _resampled_means(groups, (bound, 1))
    lower, p = float(np.quantile(means, ALPHA / 2)), _share_below_zero(groups, bound)
    if p >= ALPHA / 2:
        return min(lower, 0.0), p
    return lower, p if lower > 0 else float(np.mean(means <= 0))


def _around(value: float, lower: float, upper: float, low: float, high: float) -> Estimate:
    value = float(min(max(value, low), high))
    return Estimate(value, float(max(low, min(lower, value))), float(min(high, max(upper, value))))


def _resampled_means(groups: Groups, *imagined: tuple[float, float]) -> NDArray[np.float64]:
    """Draw means by Rubin's Bayesian bootstrap, after adding imagined groups as (value, number of groups).

    Each draw weights every group by an exponential variate, and equal groups share one gamma variate.
    """
    random, sums = np.random.default_rng(0), np.zeros((2, DRAWS))
    kinds = sorted(groups.kinds, key=lambda kind: -abs(kind.total - groups.mean * kind.size))
    if sum(kind.groups for kind in kinds[_DRAWN_SINGLY:]) >= _MANY_GROUPS:
        # Many groups of little influence add up to a normal variate, whatever their number.
        table, kinds = np.array(kinds[_DRAWN_SINGLY:], dtype=float), kinds[:_DRAWN_SINGLY]
        pairs, counts = table[:, :2], table[:, 2]
        sums += random.multivariate_normal(counts @ pairs, (pairs.T * counts) @ pairs, DRAWS, "ignore").T
    typical = groups.typical_size
    for total, size, count in [*kinds, *((value * typical, typical, count) for value, count in imagined)]:
        sums += np.outer((total, size), random.standard_gamma(count, DRAWS))
    return np.asarray(sums[0] / sums[1])


def _share_below_zero(groups: Groups, unseen_value: float) -> float:
    """Compute, without drawing, the share of draws whose mean is below 0 after adding one imagined group.

    Gains and losses are each matched to one gamma variate (Satterthwaite). Where all are of one size that
    is exact, and the result is the binomial tail of the sign test.
    """
    from scipy.special import betainc

    kinds = [*groups.kinds, Kind(unseen_value * groups.typical_size, groups.typical_size, 1)]
    gains, losses = [kind for kind in kinds if kind.total > 0], [kind for kind in kinds if kind.total < 0]
    if not gains or not losses:
        return 0.0 if gains else 1.0
    (gain_shape, gain_scale), (loss_shape, loss_scale) = _as_gamma(gains), _as_gamma(losses)
    return float(betainc(gain_shape, loss_shape, loss_scale / (gain_scale + loss_scale)))


def _as_gamma(kinds: Sequence[Kind]) -> tuple[float, float]:
    largest = max(abs(kind.total) for kind in kinds)
    mean = fsum(abs(kind.total) / largest * kind.groups for kind in kinds)
    variance = fsum((kind.total / largest) ** 2 * kind.groups for kind in kinds)
    return mean**2 / variance, largest * variance / mean
