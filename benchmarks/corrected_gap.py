"""Check the corrected gap's 95% interval by simulation: `python -m benchmarks.corrected_gap`."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from receipts.review.sample import Stratum, two_phase_rate

RESULTS = Path(__file__).with_name("corrected_gap.json")
TRIALS = 1000


@dataclass(frozen=True)
class Scenario:
    cases: int
    sample: int
    right: float = 0.8
    flawed: float = 0.25
    """The share of right answers that people would fail."""
    false_alarms: float = 0.2
    false_passes: float = 0.3
    repeats: int = 1
    group: int = 1
    """Cases in a group. A group's cases and repeats are all right, and all flawed, together."""
    skips: bool = False
    """The reviewer leaves blank a third of the flawed answers, and none of the sound ones."""


SCENARIOS = {
    "48 cases, 20 reviewed": Scenario(48, 20),
    "48 cases, all reviewed": Scenario(48, 48),
    "200 cases, 60 reviewed": Scenario(200, 60),
    "1,000 cases, 60 reviewed": Scenario(1000, 60),
    "1,000 cases, 10 reviewed": Scenario(1000, 10),
    "an accurate judge and a 2% gap": Scenario(200, 60, flawed=0.025, false_alarms=0.02, false_passes=0.05),
    "a judge no better than chance": Scenario(200, 60, flawed=0.5, false_alarms=0.5, false_passes=0.5),
    "5 repeats": Scenario(60, 60, repeats=5),
    "groups of 5": Scenario(200, 60, group=5),
    "the reviewer skips flawed answers": Scenario(200, 60, skips=True),
}


def simulate(scenario: Scenario, random: np.random.Generator) -> tuple[bool, float, float]:
    """Return whether one study's interval covers the true gap, its width, and its estimate's error."""
    groups, size = scenario.cases // scenario.group, scenario.group * scenario.repeats
    right = np.repeat(random.random(groups) < scenario.right, size)
    flawed = random.permutation(np.repeat(random.random(groups) < scenario.flawed, size)[right])
    failed = random.random(len(flawed)) < np.where(flawed, 1 - scenario.false_passes, scenario.false_alarms)
    small, large = sorted((flawed[failed], flawed[~failed]), key=len)
    first = min(len(small), scenario.sample // 2)
    strata = []
    for answers, reviewed in ((small, first), (large, scenario.sample - first)):
        values = [
            None if scenario.skips and place and each and random.random() < 1 / 3 else float(each)
            for place, each in enumerate(answers[:reviewed])
        ]
        strata += [Stratum([1 / len(right)] * len(answers), values)] if values else []
    found, truth = two_phase_rate(strata, groups), scenario.right * scenario.flawed
    return found.low <= truth <= found.high, found.high - found.low, found.value - truth


def main() -> None:
    results = {}
    for name, scenario in SCENARIOS.items():
        random = np.random.default_rng(1)
        covers, width, bias = np.mean([simulate(scenario, random) for _ in range(TRIALS)], axis=0).round(3)
        results[name] = asdict(scenario) | {"coverage": covers, "width": width, "bias": bias}
        print(f"{name:36} coverage {covers:.1%}  width {width:.1%}  bias {bias:+.1%}")
    RESULTS.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
