"""How good forecasts are: Brier skill, AUC and balanced accuracy, with intervals and paired differences.

Each metric is written as the mean of one contribution from each case (its influence function, as in
DeLong's method for the AUC). The resampling that serves the score then serves these too.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import fsum, lcm
from statistics import fmean
from typing import NamedTuple

import numpy as np

from receipts.stats.estimates import Estimate, Unit
from receipts.stats.intervals import bounded_mean


class Forecast(NamedTuple):
    """One answer's probability that an event happens, and whether it did."""

    probability: float | None
    """None for an abstention."""
    happened: bool
    case: str
    group: str


class Prediction(NamedTuple):
    """One answer's verdict, and the true one."""

    said: str | None
    """None for an abstention, which misses the true label and names no other."""
    truth: str
    case: str
    group: str


@dataclass(frozen=True)
class Contributions:
    """A metric as the mean of one value for each case."""

    units: dict[str, Unit]
    """By case."""
    low: float
    high: float
    """The least and the most that one case could contribute."""
    floor: float = 0
    """The least that the metric can be. None of them can exceed 1."""

    def estimate(self) -> Estimate:
        """Return the metric with its interval."""
        found = bounded_mean(list(self.units.values()), self.low, self.high)
        assert found is not None
        ends = (found.value, found.low, found.high)
        return Estimate(*(min(max(round(each, 12), self.floor), 1.0) + 0.0 for each in ends))


def base_rate(forecasts: Sequence[Forecast]) -> float:
    """Return the share of the cases in which the event happened."""
    return fmean({each.case: each.happened for each in forecasts}.values())


def brier_skill(forecasts: Sequence[Forecast]) -> Contributions | None:
    """Return 1 - Brier score ÷ that of always giving the base rate. An abstention gives the base rate."""
    if not _can_be_scored(forecasts):
        return None
    base = base_rate(forecasts)
    scale = base * (1 - base)
    gains = (
        ((base - each.happened) ** 2 - (_given(each, base) - each.happened) ** 2) / scale
        for each in forecasts
    )
    low, high = (min(base, 1 - base) ** 2 - 1) / scale, max(base, 1 - base) ** 2 / scale
    return Contributions(_by_case(forecasts, gains), low, high, floor=1 - 1 / scale)


def forecast_auc(forecasts: Sequence[Forecast]) -> Contributions | None:
    """Return the chance that an event got a higher probability than a non-event, a tie counting half."""
    if not _can_be_scored(forecasts):
        return None
    base, repeats = base_rate(forecasts), Counter(each.case for each in forecasts)
    # Rounding makes 1 - 0.7 tie with 0.3.
    _, level = np.unique(np.round([_given(each, base) for each in forecasts], 9), return_inverse=True)
    happened = np.array([each.happened for each in forecasts])
    weights = np.array([1 / repeats[each.case] for each in forecasts])

    def share_below(side: bool) -> list[float]:
        at = np.bincount(level, weights * (happened == side))
        return list(map(float, ((np.cumsum(at) - at / 2) / at.sum())[level]))

    # An answer's placement is the share of the other class that it is rightly ordered against.
    placements = np.where(happened, share_below(False), 1 - np.array(share_below(True)))
    # Either class's mean placement is the whole AUC, so a case has twice the influence that it has on a mean.
    classes = {each.case: each.happened for each in forecasts}
    return _class_balanced(_by_case(forecasts, placements), classes, influence=2)


def balanced_accuracy(predictions: Sequence[Prediction]) -> Contributions | None:
    """Return the mean recall of the labels that are true of two cases or more. It takes two such labels."""
    truths = {each.case: each.truth for each in predictions}
    sizes = Counter(truths.values())
    kept = [each for each in predictions if sizes[each.truth] > 1]
    if len({each.truth for each in kept}) < 2:
        return None
    return _class_balanced(_by_case(kept, (each.said == each.truth for each in kept)), truths)


def macro_f1(predictions: Sequence[Prediction]) -> float | None:
    """Return the mean F1 of the labels that were true or said. Undefined unless two were true."""
    repeats = Counter(each.case for each in predictions)
    # Whole weights keep the sums exact, and so the same in any order.
    whole = lcm(*repeats.values())
    hits, truths, said = Counter[str](), Counter[str](), Counter[str]()
    for each in predictions:
        weight = whole // repeats[each.case]
        truths[each.truth] += weight
        hits[each.truth] += weight * (each.said == each.truth)
        if each.said is not None:
            said[each.said] += weight
    if len(truths) < 2:
        return None
    return fmean(2 * hits[label] / (truths[label] + said[label]) for label in truths.keys() | said.keys())


def _can_be_scored(forecasts: Sequence[Forecast]) -> bool:
    return any(each.probability is not None for each in forecasts) and 0 < base_rate(forecasts) < 1


def _given(forecast: Forecast, base: float) -> float:
    return base if forecast.probability is None else forecast.probability


def _by_case(answers: Sequence[Forecast | Prediction], values: Iterable[float]) -> dict[str, Unit]:
    repeats = defaultdict(list)
    for answer, value in zip(answers, values, strict=True):
        repeats[answer.case, answer.group].append(value)
    return {case: Unit(fsum(each) / len(each), group) for (case, group), each in repeats.items()}


def _class_balanced(
    units: dict[str, Unit], classes: Mapping[str, object], influence: int = 1
) -> Contributions:
    """Return the mean over the classes of their mean value, which lies from 0 to 1."""
    members = defaultdict(list)
    for case, unit in units.items():
        members[classes[case]].append(unit.value)
    means = {label: fmean(values) for label, values in members.items()}
    metric = fmean(means.values())

    def contribution(value: float, label: object) -> float:
        weight = influence * len(units) / (len(members) * len(members[label]))
        return metric + (value - means[label]) * weight

    return Contributions(
        {case: Unit(contribution(unit.value, classes[case]), unit.group) for case, unit in units.items()},
        low=min(contribution(0, label) for label in members),
        high=max(contribution(1, label) for label in members),
    )
