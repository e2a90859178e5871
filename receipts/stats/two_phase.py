"""A rate over all cases, estimated from a stratified random sample of their answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from receipts.stats.estimates import ALPHA, Estimate

_DRAWS = 4_000


@dataclass(frozen=True)
class Stratum:
    """Answers in the random order in which they were sampled."""

    weights: Sequence[float]
    """Each answer's share of the whole run."""
    values: Sequence[float | None]
    """From 0 to 1, for the first answers only. None for one that was sampled but skipped."""


def two_phase_rate(strata: Sequence[Stratum], effective_n: float) -> Estimate:
    """Return the sum of each stratum's weight times its sampled mean, with a 95% interval.

    The interval allows for both samplings. Answers outside the sample are imputed from Jeffreys' posterior
    for their stratum, and each completed rate is then redrawn as a rate on `effective_n` independent cases.
    A skipped answer counts as 0 at the lower end and as 1 at the upper. Every stratum needs one value.
    """
    random = np.random.default_rng(0)
    value = 0.0
    for stratum in strata:
        known = [(x, w) for x, w in zip(stratum.values, stratum.weights, strict=False) if x is not None]
        value += sum(stratum.weights) * sum(x * w for x, w in known) / sum(w for _, w in known)
    ends = []
    for skipped, quantile in ((0.0, ALPHA / 2), (1.0, 1 - ALPHA / 2)):
        rates = np.zeros(_DRAWS)
        for stratum in strata:
            values = np.array([skipped if each is None else each for each in stratum.values])
            weights, rest = np.split(np.array(stratum.weights), [len(values)])
            rates += values @ weights
            if len(rest):
                mean, n = np.average(values, weights=weights), weights.sum() ** 2 / (weights @ weights)
                shares = random.beta(mean * n + 0.5, (1 - mean) * n + 0.5, _DRAWS)
                rates += rest.mean() * random.binomial(len(rest), shares)
        drawn = random.beta(rates * effective_n + 0.5, (1 - rates) * effective_n + 0.5)
        ends.append(float(np.quantile(drawn, quantile)))
    value = min(value, 1.0)
    return Estimate(value, min(ends[0], value), max(ends[1], value))
