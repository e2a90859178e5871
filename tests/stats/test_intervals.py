from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

from receipts.stats.estimates import Unit
from receipts.stats.intervals import bounded_mean, paired_difference, proportion, rate
from tests.stats.samples import alone, successes, units

COUNTS = [(0, 1), (0, 20), (1, 20), (10, 20), (20, 20), (36, 48), (3, 500)]


@pytest.mark.parametrize(("count", "n"), COUNTS)
def test_independent_cases_get_wilsons_interval(count, n):
    expected = approx((count / n, *proportion_confint(count, n, method="wilson")))
    assert astuple(rate(successes(count, n))) == expected
    assert astuple(proportion(count, n)) == expected


@pytest.mark.parametrize(("count", "n"), [(1, 20), (10, 20), (36, 48)])
def test_a_mean_of_yes_or_no_gets_jeffreys_interval(count, n):
    found = bounded_mean(successes(count, n), 0, 1)
    assert (found.low, found.high) == approx(proportion_confint(count, n, method="jeffreys"), abs=0.01)


def test_a_large_sample_gets_the_normal_interval():
    values = np.random.default_rng(0).uniform(-1, 1, 20_000)
    found = bounded_mean(alone(values), -1, 1)
    assert (found.high - found.low) / 2 == approx(1.96 * values.std() / 20_000**0.5, rel=0.05)


def test_repeats_and_copies_that_agree_add_nothing():
    once = successes(12, 20)
    assert astuple(rate([replace(unit, repeats=5) for unit in once])) == approx(astuple(rate(once)))
    assert astuple(rate(once * 4)) == approx(astuple(rate(once)))


def test_repeats_that_differ_narrow_the_interval():
    assert rate(alone([0.4, 0.6] * 10, repeats=5)).low > rate(successes(10, 20)).low


def test_a_ratio_rests_on_the_cases_in_its_denominator():
    among = [replace(unit, weight=place < 8) for place, unit in enumerate(successes(3, 20))]
    assert astuple(rate(among)) == approx(astuple(proportion(3, 8)))


@pytest.mark.parametrize(("wins", "losses"), [(0, 0), (5, 0), (6, 0), (3, 12), (20, 18)])
def test_the_paired_p_is_mcnemars(wins, losses):
    found = paired_difference(alone([1] * wins + [-1] * losses + [0] * 10), -1, 1)
    assert found.p == approx(mcnemar([[10, wins], [losses, 0]], exact=True).pvalue)


def test_a_uniform_sample_does_not_look_certain():
    assert bounded_mean(alone([1] * 20), -1, 1).low < 0.8
    same = paired_difference(alone([0] * 20), -1, 1)
    assert same.low < -0.1 and same.high > 0.1 and same.p == 1


def test_one_group_proves_nothing():
    assert paired_difference([Unit(1, "one drug")] * 100, -1, 1).p == 1


def test_the_interval_and_p_agree_at_the_margin():
    random = np.random.default_rng(0)
    found = [
        paired_difference(
            alone(random.choice([-1, -1 / 3, 0, 1 / 3, 1], 48, p=[0.1, 0.1, 0.3, 0.25, 0.25])), -1, 1
        )
        for _ in range(200)
    ]
    assert sum(0.04 < each.p < 0.06 for each in found) >= 5
    assert all((each.p < 0.05) == (each.low > 0 or each.high < 0) for each in found)


def test_no_cases_give_no_figure():
    assert rate([]) is bounded_mean([], 0, 1) is paired_difference([], -1, 1) is proportion(0, 0) is None
    assert rate([Unit(1, "left out", weight=0)]) is None


@pytest.mark.parametrize("value", [1.5, -0.1, float("nan")])
def test_a_value_out_of_bounds_is_refused(value):
    with pytest.raises(ValueError, match="from 0 to 1"):
        rate(alone([value]))


@settings(max_examples=30)
@given(units(), st.randoms())
def test_order_does_not_matter(sample, random):
    shuffled = random.sample(sample, len(sample))
    for estimate in (rate, lambda x: bounded_mean(x, 0, 1), lambda x: paired_difference(x, -1, 1)):
        found = estimate(sample)
        assert found == estimate(shuffled)
        assert found.low <= found.value <= found.high and found.low < found.high


@settings(max_examples=30)
@given(units(-1, 1))
def test_swapping_the_models_mirrors_the_difference(sample):
    one = paired_difference(sample, -1, 1)
    other = paired_difference([replace(unit, value=-unit.value) for unit in sample], -1, 1)
    assert (one.value, one.low, one.high, one.p) == (-other.value, -other.high, -other.low, other.p)
