"""How well a score tells two sets apart."""

from collections.abc import Sequence
from math import sqrt

import numpy as np

from receipts.stats.estimates import Difference, Unit, Z, boundary
from receipts.stats.groups import Groups
from receipts.stats.significance import two_sided


def auc(positives: Sequence[Unit], negatives: Sequence[Unit]) -> Difference | None:
    """Return the chance that a positive scores above a negative, a tie counting half. p is against 0.5.

    The interval inverts Hanley and McNeil's variance, so it stays open when the sets part perfectly. The
    p is Mann and Whitney's, corrected for ties and continuity. Both take a group to answer as one.
    """
    if not positives or not negatives:
        return None
    higher, lower = (np.sort([unit.value for unit in units]) for units in (positives, negatives))
    scores = np.concatenate([higher, lower])
    if not np.isfinite(scores).all():
        raise ValueError("every score must be a finite number")
    wins = np.searchsorted(lower, higher, "left") + np.searchsorted(lower, higher, "right")
    area = float(wins.sum() / (2 * len(higher) * len(lower)))
    m, n = Groups.of(positives).least_n, Groups.of(negatives).least_n

    def variance(true: float) -> float:
        shared = ((m + n) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
        return true * (1 - true) * (1 + shared) / (m * n)

    low, high = (boundary(lambda x: (area - x) ** 2 < Z**2 * variance(x), area, end) for end in (0, 1))
    tied = np.unique(scores, return_counts=True)[1].astype(float)
    untied = 1 - float((tied**3 - tied).sum()) / (len(scores) ** 3 - len(scores))
    distance = abs(area - 0.5) - 0.5 / (m * n)
    return Difference(
        area, low, high, two_sided(distance / sqrt(variance(0.5) * untied)) if distance > 0 else 1.0
    )
