"""Tests other than the paired one, and the correction for making several."""

from collections.abc import Sequence
from dataclasses import replace
from math import acos, copysign, cos, erfc, inf, pi, sqrt

from receipts.stats.estimates import Difference, Unit, Z
from receipts.stats.groups import check_bounds
from receipts.stats.intervals import paired_difference, rate_and_n
from receipts.stats.roots import boundary


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's adjusted p-values, in the order given. None is a test that was not made, and does not count."""
    made = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    greatest = 0.0
    for rank, (p, place) in enumerate(made):
        if not 0 <= p <= 1:
            raise ValueError(f"{p} is not a p-value")
        adjusted[place] = greatest = max(greatest, min(1.0, p * (len(made) - rank)))
    return adjusted


def mean_against(
    units: Sequence[Unit], value: float, low: float = 0, high: float = 1, seed: int = 0
) -> Difference | None:
    """The mean less `value`, such as accuracy less chance. The units lie from `low` to `high`."""
    if not low <= value <= high:
        raise ValueError(f"a mean from {low} to {high} cannot be tested against {value}")
    shifted = [replace(unit, value=unit.value - value) for unit in units]
    return paired_difference(shifted, low - value, high - value, seed)


def unpaired_difference(
    first: Sequence[Unit], second: Sequence[Unit], low: float = 0, high: float = 1
) -> Difference | None:
    """The mean of `first` less that of `second`, for two different sets of cases from `low` to `high`.

    Miettinen and Nurminen's score test on each side's effective n, and the interval that inverts it.
    """
    if not first or not second:
        return None
    (a, m), (b, n) = (_as_rate(units, low, high) for units in (first, second))

    def score(difference: float) -> float:
        likeliest = _likeliest_rate(a, m, b, n, difference)
        other = likeliest - difference
        variance = (likeliest * (1 - likeliest) / m + other * (1 - other) / n) * (m + n) / (m + n - 1)
        distance = abs(a - b - difference)
        return distance / sqrt(variance) if variance > 0 else inf if distance else 0.0

    lower, upper = (boundary(lambda difference: score(difference) < Z, a - b, end) for end in (-1, 1))
    width = high - low
    return Difference((a - b) * width, lower * width, upper * width, two_sided(score(0)))


def two_sided(z: float) -> float:
    return erfc(abs(z) / sqrt(2))


def _as_rate(units: Sequence[Unit], low: float, high: float) -> tuple[float, float]:
    check_bounds(units, low, high)
    return rate_and_n([replace(unit, value=(unit.value - low) / (high - low)) for unit in units])


def _likeliest_rate(a: float, m: float, b: float, n: float, difference: float) -> float:
    """The first side's maximum-likelihood rate if the two differ by `difference`: the root of a cubic."""
    ratio = n / m
    square = -(1 + ratio + a + ratio * b + difference * (ratio + 2)) / (1 + ratio)
    linear = (difference**2 + difference * (2 * a + ratio + 1) + a + ratio * b) / (1 + ratio)
    constant = -a * difference * (1 + difference) / (1 + ratio)
    v = (square / 3) ** 3 - square * linear / 6 + constant / 2
    u = copysign(sqrt(max(0.0, (square / 3) ** 2 - linear / 3)), v)
    angle = (pi + acos(min(1.0, v / u**3))) / 3 if u else 0.0
    return min(max(2 * u * cos(angle) - square / 3, 0.0, difference), 1.0, 1 + difference)
