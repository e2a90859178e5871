import numpy as np
import pytest
from pytest import approx
from scipy.stats import binom

from receipts.stats.significance import cases_needed, detectable_difference, planned_detectable_difference
from tests.stats.samples import alone


def names(n):
    return [str(index) for index in range(n)]


@pytest.mark.parametrize("n", [6, 20, 48, 500, 20_000])
def test_the_planned_difference_is_found_four_times_in_five(n):
    difference = planned_detectable_difference(names(n))
    parting = max(0.3, difference)
    chances = [(parting + difference) / 2, (parting - difference) / 2, 1 - parting]
    wins, losses, _ = np.random.default_rng(0).multinomial(n, chances, 10_000).T
    assert np.mean(binom.cdf(losses, wins + losses, 0.5) <= 0.025) == approx(0.8, abs=0.015)


def test_a_group_counts_as_one_case():
    assert planned_detectable_difference(names(20) * 3) == planned_detectable_difference(names(20))


@pytest.mark.parametrize("n", [0, 1, 5])
def test_too_few_cases_can_detect_nothing(n):
    assert planned_detectable_difference(names(n)) is detectable_difference(alone([1] * n)) is None


def test_a_large_sample_follows_the_normal_formula():
    values = np.random.default_rng(0).choice([-2, 0, 2], 5000, p=[0.1, 0.8, 0.1])
    assert detectable_difference(alone(values), -2, 2) == approx(2.8 * values.std() / 5000**0.5, rel=0.03)


def test_models_that_never_parted_do_not_promise_a_tiny_difference():
    assert detectable_difference(alone([0] * 20)) > 6 / 20


def test_cases_needed_inverts_the_planned_difference():
    needed = {difference: cases_needed(difference) for difference in (0.2, 0.15, 0.1, 0.05)}
    assert list(needed.values()) == [61, 112, 249, 975]
    for difference, n in needed.items():
        assert (
            planned_detectable_difference(names(n))
            <= difference
            < planned_detectable_difference(names(n - 1))
        )
    assert (cases_needed(1), cases_needed(0.2, names(10) * 3)) == (6, 3 * 61)
