import numpy as np
import pytest
from scipy.stats import beta

from receipts.review.sample import Stratum, two_phase_rate


def stratum(answers, values, cases=100):
    return Stratum([1 / cases] * answers, values)


def test_the_estimate_weights_each_stratum():
    """Gap 30% and proven 50%. People fail half of the undefended and a tenth of the proven."""
    found = two_phase_rate([stratum(30, [1, 0] * 5), stratum(50, [1] + [0] * 9)], 100)
    assert found.value == pytest.approx(0.3 * 0.5 + 0.5 * 0.1) and found.low < 0.12 and found.high > 0.3


def test_reviewing_everything_leaves_only_the_sampling_of_cases():
    found = two_phase_rate([stratum(30, [1] * 20 + [0] * 10), stratum(50, [0] * 50)], 100)
    assert (found.low, found.high) == pytest.approx(beta.ppf([0.025, 0.975], 20.5, 80.5), abs=0.005)


def test_a_skipped_answer_widens_both_ends_and_moves_no_estimate():
    whole = two_phase_rate([stratum(80, [1, 0] * 10)], 100)
    skipped = two_phase_rate([stratum(80, [None] * 4 + [1, 0] * 10)], 100)
    assert skipped.value == whole.value and skipped.low < whole.low and skipped.high > whole.high


def test_the_interval_covers_the_true_gap_under_a_poor_judge():
    random, covered = np.random.default_rng(0), 0
    for _ in range(300):
        flawed = random.random(random.binomial(200, 0.8)) < 0.25
        failed = random.random(len(flawed)) < np.where(flawed, 0.7, 0.2)
        strata = [
            stratum(len(part), list(1.0 * part[:20]), 200) for part in (flawed[failed], flawed[~failed])
        ]
        found = two_phase_rate(strata, 200)
        covered += found.low <= 0.2 <= found.high
    assert 0.92 <= covered / 300 <= 0.99
