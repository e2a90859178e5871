"""How good forecasts are: Brier skill, AUC, balanced accuracy and macro-F1.

The first three are written as the mean of one value for each case (its influence function, as in DeLong's
method for the AUC), so the intervals and paired tests that serve the score serve these too.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import fsum, lcm
from statistics import fmean
from typing import NamedTuple

import numpy as np

from receipts.stats.estimates import Estimate, Unit
from receipts.stats.intervals import CaseValues


class Forecast(NamedTuple):
    """One answer's verdict and the probability that it is right. An abstention has neither."""

    case: str
    group: str
    truth: str
    said: str | None
    probability: float | None


def estimate(values: CaseValues | None, floor: float = 0) -> Estimate | None:
    """Return a metric with its interval, kept from `floor` to 1. One case's value can lie outside those."""
    if values is None or (found := values.interval()) is None:
        return None
    return Estimate(*(min(max(round(end, 12), floor), 1.0) + 0.0 for end in vars(found).values()))


def base_rate_brier(forecasts: Sequence[Forecast]) -> float:
    """Return the Brier score of always giving the base rate. The forecasts must be between two labels."""
    base = _events(forecasts)[2]
    return base * (1 - base)


def brier_skill(forecasts: Sequence[Forecast]) -> CaseValues | None:
    """Return 1 - Brier score ÷ that of always giving the base rate, for forecasts between two labels."""
    if not _can_be_scored(forecasts):
        return None
    given, happened, base = _events(forecasts)
    scale = base * (1 - base)
    gains = (((base - y) ** 2 - (p - y) ** 2) / scale for p, y in zip(given, happened, strict=True))
    low, high = (min(base, 1 - base) ** 2 - 1) / scale, max(base, 1 - base) ** 2 / scale
    return CaseValues(_by_case(forecasts, gains), low, high)


def forecast_auc(forecasts: Sequence[Forecast]) -> CaseValues | None:
    """Return the chance that a case of each label is put in the right order, a tie counting half."""
    if not _can_be_scored(forecasts):
        return None
    (given, happened, _), repeats = _events(forecasts), Counter(each.case for each in forecasts)
    # Rounding makes 1 - 0.7 tie with 0.3.
    _, level = np.unique(np.round(given, 9), return_inverse=True)
    weights = np.array([1 / repeats[each.case] for each in forecasts])
    counts = (np.bincount(level, weights * np.equal(happened, side)) for side in (False, True))
    below_others, below_events = (((np.cumsum(at) - at / 2) / at.sum())[level] for at in counts)
    # An answer's placement is the share of the other class that it is rightly ordered against. Either class's
    # mean placement is the whole AUC, so a case has twice the influence that it has on a mean.
    return _class_balanced(forecasts, np.where(happened, below_others, 1 - below_events), influence=2)


def balanced_accuracy(forecasts: Sequence[Forecast]) -> CaseValues | None:
    """Return the mean recall of the labels that are true of two cases or more. It takes two such labels."""
    sizes = Counter({each.case: each.truth for each in forecasts}.values())
    kept = [each for each in forecasts if sizes[each.truth] > 1]
    if len({each.truth for each in kept}) < 2:
        return None
    return _class_balanced(kept, (each.said == each.truth for each in kept))


def macro_f1(forecasts: Sequence[Forecast]) -> float | None:
    """Return the mean F1 of the labels that were true or said. It is undefined unless two were true."""
    repeats = Counter(each.case for each in forecasts)
    # Whole weights keep the sums exact, and so the same in any order.
    whole, hits, uses = lcm(*repeats.values()), Counter[str](), Counter[str]()
    for each in forecasts:
        for label in filter(None, (each.truth, each.said)):
            uses[label] += whole // repeats[each.case]
            hits[label] += whole // repeats[each.case] * (each.said == each.truth)
    defined = len({each.truth for each in forecasts}) > 1
    return fmean(hits[label] / uses[label] for label in uses) if defined else None


def _can_be_scored(forecasts: Sequence[Forecast]) -> bool:
    return any(each.probability is not None for each in forecasts) and len({f.truth for f in forecasts}) == 2


def _events(forecasts: Sequence[Forecast]) -> tuple[list[float], list[bool], float]:
    """Return each probability of one label, whether it was true, and its base rate (an abstention's)."""
    label = min(each.truth for each in forecasts)
    base = fmean({each.case: each.truth == label for each in forecasts}.values())
    given = [base if p is None else p if said == label else 1 - p for *_, said, p in forecasts]
    return given, [each.truth == label for each in forecasts], base


def _by_case(forecasts: Sequence[Forecast], values: Iterable[float]) -> dict[str, Unit]:
    repeats = defaultdict(list)
    for forecast, value in zip(forecasts, values, strict=True):
        repeats[forecast.case, forecast.group].append(value)
    return {case: Unit(fsum(each) / len(each), group) for (case, group), each in repeats.items()}


def _class_balanced(forecasts: Sequence[Forecast], values: Iterable[float], influence: int = 1) -> CaseValues:
    """Return the mean over the true labels of their cases' mean value, which lies from 0 to 1."""
    units, truths = _by_case(forecasts, values), {each.case: each.truth for each in forecasts}
    members = defaultdict(list)
    for case, unit in units.items():
        members[truths[case]].append(unit.value)
    means = {label: fmean(each) for label, each in members.items()}
    metric = fmean(means.values())

    def contribution(value: float, label: str) -> float:
        return metric + (value - means[label]) * influence * len(units) / (len(members) * len(members[label]))

    return CaseValues(
        {case: Unit(contribution(unit.value, truths[case]), unit.group) for case, unit in units.items()},
        low=min(contribution(0, label) for label in members),
        high=max(contribution(1, label) for label in members),
    )
