"""How often the 95% intervals hold the truth, and how often the tests reject a true null, on simulated runs.

    python -m benchmarks.coverage [--cases N ...] [--trials N] [--seed N]

Prints a Markdown table. Exits 1 if an interval covers under 93% or a test rejects over 6% of true nulls.
"""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import cycle, product, starmap
from statistics import NormalDist, fmean

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from receipts.stats.estimates import ALPHA, Difference, Estimate, Unit
from receipts.stats.intervals import bounded_mean, paired_difference, rate
from receipts.stats.quality import Forecast, balanced_accuracy, brier_skill, estimate, forecast_auc
from receipts.stats.significance import auc, chance_of_at_least, unpaired_difference

Floats = NDArray[np.float64]

TRUE_RATES = tuple(np.linspace(0.05, 0.95, 10))
GROUP_SIZES = {"none": (1,), "of 4": (4,), "uneven": (10, 1, 1, 2, 1, 5), "one large": (1,)}
LARGE_SHARE = 2 / 7
"""The share of the cases that are in the one large group."""
LEAST_COVERAGE = 0.93
GREATEST_SIZE = 0.06
INTERVALS = ("Rate, gap", "Proven ÷ right", "Score", "Paired rate", "Paired score", "Unpaired", "AUC")
INTERVALS += ("Brier skill", "Forecast AUC", "Balanced accuracy")
TESTS = ("Paired p", "Unpaired p", "Own odds")

_GROUP_SHARE, _CASE_SHARE = 0.5, 0.3
"""Of the variance of the normal variate behind each answer. The rest differs between repeats."""
_ABSTAINING = 0.2
_BASE_RATE = 0.35
_NORMAL = NormalDist()


@dataclass(frozen=True)
class Design:
    cases: int
    repeats: int
    grouping: str

    def groups(self) -> list[int]:
        members = [0] * round(self.cases * LARGE_SHARE) if self.grouping == "one large" else []
        sizes = enumerate(cycle(GROUP_SIZES[self.grouping]), start=bool(members))
        while len(members) < self.cases:
            group, size = next(sizes)
            members += [group] * size
        return members[: self.cases]


class Simulation:
    """Draws runs whose true figures are known."""

    def __init__(self, design: Design, seed: int) -> None:
        self._shape = (design.cases, design.repeats)
        self._groups = design.groups()
        self._random = np.random.default_rng(seed)

    def trial(self, true: float) -> dict[str, bool | None]:
        """Whether each interval held the truth, and each test rejected a true null. None is undefined."""
        other = 0.25 + true / 2
        first, twin, second, elsewhere = (self._answers(share) for share in (true, true, other, 0.7))
        score, second_score = self._scores(first), self._scores(second)
        right, paired_null = self._units(first), paired_difference(self._units(first - twin), -1, 1)
        unpaired_null = unpaired_difference(right, self._units(twin))
        assert paired_null and unpaired_null
        apart = self._variates()[:, :1] + np.sqrt(2) * _NORMAL.inv_cdf(true)
        return {
            "Rate, gap": _holds(rate(right), true),
            "Proven ÷ right": _holds(rate(self._among(first, elsewhere)), true),
            "Score": _holds(bounded_mean(self._units(score), -1, 1), _true_score(true)),
            "Paired rate": _holds(paired_difference(self._units(first - second), -1, 1), true - other),
            "Paired score": _holds(
                paired_difference(self._units(score - second_score), -2, 2),
                _true_score(true) - _true_score(other),
            ),
            "Unpaired": _holds(unpaired_difference(right, self._units(second)), true - other),
            "AUC": _holds(auc(self._units(apart), self._units(self._variates()[:, :1])), true),
            **self._forecasts(),
            "Own odds": self._is_flagged(),
            "Paired p": paired_null.p < ALPHA,
            "Unpaired p": unpaired_null.p < ALPHA,
        }

    def _forecasts(self) -> dict[str, bool | None]:
        """Draw outcomes, and a forecaster whose scores for the two outcomes are normal and one apart."""
        events = self._variates()[:, 0] < _NORMAL.inv_cdf(_BASE_RATE)
        given = _logistic(self._variates() + events[:, None] - 0.5)
        made = [
            Forecast(str(case), str(self._groups[case]), str(events[case]), str(p > 0.5), max(p, 1 - p))
            for (case, _), p in np.ndenumerate(given)
        ]
        return {
            "Brier skill": _holds(estimate(brier_skill(made), floor=-np.inf), _true_brier_skill()),
            "Forecast AUC": _holds(estimate(forecast_auc(made)), _NORMAL.cdf(0.5**0.5)),
            "Balanced accuracy": _holds(estimate(balanced_accuracy(made)), _NORMAL.cdf(0.5)),
        }

    def _is_flagged(self) -> bool:
        """Return whether a calibrated forecaster is found too right for its own odds."""
        stated = self._random.uniform(0.5, 0.95, self._shape[0])
        right = int((self._variates() < ndtri(stated)[:, None]).sum())
        each, groups = (np.repeat(values, self._shape[1]).tolist() for values in (stated, self._groups))
        return chance_of_at_least(right, each, groups) < ALPHA

    def _variates(self) -> Floats:
        """Standard normal, one for each answer, alike within a group and more so within a case."""
        normal = self._random.standard_normal
        cases = np.sqrt(_GROUP_SHARE) * normal(self._groups[-1] + 1)[self._groups]
        cases += np.sqrt(_CASE_SHARE) * normal(len(cases))
        return cases[:, None] + np.sqrt(1 - _GROUP_SHARE - _CASE_SHARE) * normal(self._shape)

    def _answers(self, share: float) -> Floats:
        return (self._variates() < _NORMAL.inv_cdf(share)).astype(float)

    def _scores(self, proven: Floats) -> Floats:
        return proven - (1 - proven) * (1 - self._answers(_ABSTAINING))

    def _units(self, answers: Floats) -> list[Unit]:
        means = zip(answers.mean(axis=1).tolist(), self._groups, strict=True)
        return [Unit(mean, str(group), answers.shape[1]) for mean, group in means]

    def _among(self, answers: Floats, kept: Floats) -> list[Unit]:
        both = zip(self._units(answers * kept), self._units(kept), strict=True)
        return [replace(a, value=a.value / (b.value or 1), weight=b.value) for a, b in both]


def _logistic(scores: Floats) -> Floats:
    return 1 / (1 + np.exp(-scores))


@cache
def _true_brier_skill() -> float:
    noise = ndtri((np.arange(10_000) + 0.5) / 10_000)
    # By symmetry, both outcomes have the same Brier score.
    return float(1 - np.mean(_logistic(noise - 0.5) ** 2) / (_BASE_RATE * (1 - _BASE_RATE)))


def _true_score(proven: float) -> float:
    return proven - (1 - proven) * (1 - _ABSTAINING)


def _holds(estimate: Estimate | Difference | None, true: float) -> bool | None:
    return None if estimate is None else bool(estimate.low <= true <= estimate.high)


def measure(design: Design, trials: int, seed: int = 0) -> dict[str, float]:
    """Each column's share over `trials` runs at each true rate."""
    simulation = Simulation(design, seed)
    rows = [simulation.trial(true) for true in TRUE_RATES for _ in range(trials)]
    return {name: fmean(held for row in rows if (held := row[name]) is not None) for name in rows[0]}


def failures(shares: dict[str, float]) -> list[str]:
    narrow = [name for name in INTERVALS if shares[name] < LEAST_COVERAGE]
    return narrow + [name for name in TESTS if shares[name] > GREATEST_SIZE]


def _print_row(cells: Sequence[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", type=int, nargs="+", default=[20, 140])
    parser.add_argument("--trials", type=int, default=100, help="runs at each of the ten true rates")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    heading = ("Cases", "Repeats", "Groups", *INTERVALS, *TESTS)
    _print_row(heading)
    _print_row(["---"] * len(heading))
    missed = []
    for design in starmap(Design, product(options.cases, (1, 3), GROUP_SIZES)):
        shares = measure(design, options.trials, options.seed)
        percents = [f"{100 * shares[name]:.1f}" for name in (*INTERVALS, *TESTS)]
        _print_row([design.cases, design.repeats, design.grouping, *percents])
        missed += [f"Missed: {name} in {design}" for name in failures(shares)]
    print(*missed, sep="\n", file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
