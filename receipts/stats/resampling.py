"""Rubin's Bayesian bootstrap over groups, with room for a group that the sample happened to miss."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import fsum

import numpy as np
from numpy.typing import NDArray

from receipts.stats.groups import Groups, Kind

Floats = NDArray[np.float64]

DRAWS = 10_000
_DRAWN_SINGLY = 16
_MANY_GROUPS = 64


@dataclass(frozen=True)
class Resamples:
    """Each draw weights every group by an exponential variate; equal groups share one gamma variate."""

    totals: Floats
    sizes: Floats
    unseen_size: float
    random: np.random.Generator

    def means(self, *unseen: tuple[float, float]) -> Floats:
        """The mean in each draw, after adding imagined groups, each given as (value, number of groups)."""
        totals, sizes = self.totals, self.sizes
        for value, count in unseen:
            weights = self.unseen_size * self.random.standard_gamma(count, DRAWS)
            totals, sizes = totals + value * weights, sizes + weights
        return totals / sizes


def resample(groups: Groups, random: np.random.Generator) -> Resamples:
    kinds = sorted(groups.kinds, key=lambda kind: -abs(kind.total - groups.mean * kind.size))
    sums = np.zeros((2, DRAWS))
    if sum(kind.groups for kind in kinds[_DRAWN_SINGLY:]) >= _MANY_GROUPS:
        sums += _normal_sums(kinds[_DRAWN_SINGLY:], random)
        kinds = kinds[:_DRAWN_SINGLY]
    for total, size, count in kinds:
        sums += np.outer((total, size), random.standard_gamma(count, DRAWS))
    return Resamples(sums[0], sums[1], groups.typical_size, random)


def _normal_sums(kinds: Sequence[Kind], random: np.random.Generator) -> Floats:
    """Many groups of little influence add up to a normal variate, whatever their number."""
    table = np.array(kinds, dtype=float)
    pairs, counts = table[:, :2], table[:, 2]
    covariance = (pairs.T * counts) @ pairs
    return random.multivariate_normal(counts @ pairs, covariance, DRAWS, check_valid="ignore").T


def share_below_zero(groups: Groups, unseen_value: float) -> float:
    """The share of draws with a mean below 0 after adding one imagined group, worked out without drawing.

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
