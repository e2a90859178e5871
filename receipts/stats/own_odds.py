"""The chance of being right so often, if a forecaster's own probabilities were true."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest

import numpy as np

from receipts.stats.resampling import Floats


def chance_of_at_least(right: int, probabilities: Sequence[float], groups: Sequence[str]) -> float:
    """Return the upper tail of the number of right answers: the Poisson binomial, allowing for groups.

    How far the answers of a group go together is unknown, so this is the larger of the two extremes: all
    answers are independent, or each group's are as dependent as their probabilities permit.
    """
    members = defaultdict(list)
    for probability, group in zip(probabilities, groups, strict=True):
        members[group].append(probability)
    extremes: list[Iterable[list[float]]] = [members.values()]
    if len(members) < len(probabilities):
        extremes.append([each] for each in probabilities)
    return max(_tail(right, [_as_one(each) for each in extreme]) for extreme in extremes)


def _as_one(probabilities: list[float]) -> Floats:
    """Return the chance of each count if one draw decides all: k are right as often as the kth likeliest."""
    return -np.diff([1.0, *sorted(probabilities, reverse=True), 0.0])


def _tail(count: int, distributions: list[Floats]) -> float:
    """Return the chance that independent counts with these distributions add up to at least `count`."""
    while len(distributions) > 1:
        pairs = zip_longest(distributions[::2], distributions[1::2], fillvalue=np.ones(1))
        distributions = [np.convolve(first, second) for first, second in pairs]
        for place, each in enumerate(distributions):
            # Dropping the ends whose chances underflow keeps the time in line with the answers.
            possible = np.flatnonzero(each > 1e-150)
            distributions[place], count = each[possible[0] : possible[-1] + 1], count - possible[0]
    return min(1.0, float(distributions[0][max(count, 0) :].sum()))
