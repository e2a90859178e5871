"""Test a two-arm trial's result, pool several, and compute the reference forecast of a later trial."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, log, sqrt
from statistics import NormalDist
from typing import ClassVar, NamedTuple

from scipy import stats

_Z = NormalDist().inv_cdf(0.975)


class EffectSize(NamedTuple):
    """The experimental arm less the control arm, on a scale on which trials can be pooled."""

    value: float
    variance: float

    @property
    def is_clear(self) -> bool:
        return abs(self.value) > _Z * sqrt(self.variance)


@dataclass(frozen=True)
class Counts:
    """Participants with the outcome. Each pair is the experimental arm, then the control arm."""

    sizes: tuple[int, int]
    events: tuple[int, int]
    test: ClassVar[str] = "Fisher's exact test"
    measure: ClassVar[str] = "proportion of participants with the outcome"

    @property
    def difference(self) -> float:
        return self.events[0] / self.sizes[0] - self.events[1] / self.sizes[1]

    @property
    def effect(self) -> EffectSize:
        """The log odds ratio, with a half added to every cell if one is empty."""
        cells = [cell for arm in self._cells for cell in arm]
        a, b, c, d = (cell + (0.5 if 0 in cells else 0) for cell in cells)
        return EffectSize(log(a * d / (b * c)), 1 / a + 1 / b + 1 / c + 1 / d)

    def p_value(self) -> float:
        return float(stats.fisher_exact(self._cells).pvalue)

    def arm_text(self, arm: int) -> str:
        events, size = self.events[arm], self.sizes[arm]
        return f"{events} of {size} participants ({events / size:.1%}) had the outcome"

    @property
    def _cells(self) -> list[tuple[int, int]]:
        return [(events, size - events) for events, size in zip(self.events, self.sizes, strict=True)]


@dataclass(frozen=True)
class Means:
    """A measured outcome. Each pair is the experimental arm, then the control arm."""

    sizes: tuple[int, int]
    means: tuple[float, float]
    sds: tuple[float, float]
    test: ClassVar[str] = "Welch's t-test"
    measure: ClassVar[str] = "mean"

    @property
    def difference(self) -> float:
        return self.means[0] - self.means[1]

    @property
    def effect(self) -> EffectSize:
        """Hedges' g, since the trials of one analysis may use different scales."""
        freedom = sum(self.sizes) - 2
        spread = sqrt(sum((n - 1) * sd**2 for n, sd in zip(self.sizes, self.sds, strict=True)) / freedom)
        g = self.difference / spread * (1 - 3 / (4 * freedom - 1))
        return EffectSize(g, _variance_of_g(g, self.sizes))

    def p_value(self) -> float:
        first, second = zip(self.means, self.sds, self.sizes, strict=True)
        return float(stats.ttest_ind_from_stats(*first, *second, equal_var=False).pvalue)

    def arm_text(self, arm: int) -> str:
        mean, sd = self.means[arm], self.sds[arm]
        return f"the mean was {mean:.8g} (SD {sd:.8g}) among {self.sizes[arm]} participants"


TrialResult = Counts | Means


class Pooled(NamedTuple):
    mean: float
    variance: float
    between: float
    """The variance of the true effect between trials."""


def pool(results: Sequence[TrialResult]) -> Pooled:
    """Pool two or more trials with random effects (DerSimonian and Laird)."""
    effects = [result.effect for result in results]

    def weighted(between: float) -> tuple[float, list[float]]:
        weights = [1 / (effect.variance + between) for effect in effects]
        total = sum(weight * effect.value for weight, effect in zip(weights, effects, strict=True))
        return total / sum(weights), weights

    fixed, weights = weighted(0)
    q = sum((effect.value - fixed) ** 2 / effect.variance for effect in effects)
    between = max(0, (q - len(effects) + 1) / (sum(weights) - sum(w * w for w in weights) / sum(weights)))
    mean, weights = weighted(between)
    return Pooled(mean, 1 / sum(weights), between)


def reference_forecast(earlier: Sequence[TrialResult], sizes: tuple[int, int]) -> float:
    """Return the probability that a trial with these arm sizes is significant in the pooled direction."""
    pooled = pool(earlier)
    # The later trial's variance comes from its size and the earlier trials, never from its own figures.
    if counts := [result for result in earlier if isinstance(result, Counts)]:
        events, size = sum(each.events[1] for each in counts), sum(each.sizes[1] for each in counts)
        control_odds = (events + 0.5) / (size - events + 0.5)
        arms = zip(sizes, (control_odds * exp(pooled.mean), control_odds), strict=True)
        variance = sum((1 + odds) ** 2 / (n * odds) for n, odds in arms)
    else:
        variance = _variance_of_g(pooled.mean, sizes)
    spread = sqrt(variance + pooled.between + pooled.variance)
    return 1 - NormalDist().cdf((_Z * sqrt(variance) - abs(pooled.mean)) / spread)


def _variance_of_g(g: float, sizes: tuple[int, int]) -> float:
    return 1 / sizes[0] + 1 / sizes[1] + g * g / (2 * sum(sizes))
