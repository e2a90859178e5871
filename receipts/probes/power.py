"""How much memory a probe could have missed."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist, fmean

from receipts.probes.accuracy import Mark, above_chance
from receipts.stats.estimates import ALPHA

_POWER = 0.8


def detectable_effect(half_width: float, alpha: float) -> float:
    """Return the smallest effect that a test at `alpha` finds four times in five.

    `half_width` is that of the test's 95% interval, from which its standard error is taken.
    """
    z = NormalDist().inv_cdf
    return half_width / z(1 - ALPHA / 2) * (z(1 - alpha / 2) + z(_POWER))


def detectable_share(marks: Sequence[Mark], alpha: float) -> float | None:
    """Return the smallest share of remembered cases that the question alone reveals four times in five.

    It supposes that the model guesses the rest, alike on every repeat. The result may be above 1.
    """
    guessed = []
    for place, mark in enumerate(marks):
        options = len(mark.case.options)
        guessed.append(replace(mark, right=float(place % options == 0), chance=1 / options))
    if not (found := above_chance(guessed)):
        return None
    return detectable_effect((found.high - found.low) / 2, alpha) / fmean(1 - mark.chance for mark in guessed)
