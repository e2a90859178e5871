"""What can be had without reading anything."""

from collections import Counter
from statistics import fmean

from receipts.domain.base import Record
from receipts.metrics.samples import OWN_OPTION, Sample, VerdictName


class Baseline(Record):
    right: float
    score: float
    """With no receipts, so that no verdict is proven."""
    score_if_defended: float
    """If each of its right answers passed as proven."""


class Baselines(Record):
    verdict: str | None
    """The commonest true verdict of the analysed cases. None if each case has options of its own."""
    commonest: Baseline | None
    chance: Baseline
    abstain: Baseline = Baseline(right=0, score=0, score_if_defended=0)


def baselines(sample: Sample, verdict_name: VerdictName, penalty: float) -> Baselines | None:
    cases = sample.cases
    if not cases:
        return None

    def guessing(right: float) -> Baseline:
        return Baseline(right=right, score=0 - penalty, score_if_defended=right - penalty * (1 - right))

    counts = Counter(name for name in map(verdict_name, cases) if name != OWN_OPTION)
    verdict = max(sorted(counts), key=counts.__getitem__, default=None)
    return Baselines(
        verdict=verdict,
        commonest=None if verdict is None else guessing(counts[verdict] / len(cases)),
        chance=guessing(fmean(1 / len(case.options) for case in cases)),
    )
