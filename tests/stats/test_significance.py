import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import minimize_scalar
from scipy.stats import binom, binomtest, chi2, chi2_contingency
from statsmodels.stats.multitest import multipletests

from receipts.stats.significance import holm, mean_against, unpaired_difference
from tests.stats.samples import alone, successes, units


@settings(max_examples=5)
@given(st.lists(st.sampled_from([0, 0.001, 0.01, 0.02, 0.04, 0.3, 1]), min_size=1, max_size=8))
def test_holm_matches_statsmodels(p_values):
    assert holm(p_values) == approx(multipletests(p_values, method="holm")[1])


def test_holm_passes_over_tests_that_were_not_made():
    assert holm([0.04, None, 0.01]) == [0.04, None, 0.02]
    assert holm([]) == []
    with pytest.raises(ValueError, match="not a p-value"):
        holm([float("nan")])


@pytest.mark.parametrize(("count", "chance"), [(16, 0.5), (9, 0.25), (0, 1 / 3)])
def test_a_rate_against_chance_is_the_exact_binomial_test(count, chance):
    tail = min(binomtest(count, 20, chance, side).pvalue for side in ("less", "greater"))
    found = mean_against(successes(count, 20), chance)
    exact = binomtest(count, 20).proportion_ci()
    assert found.p == approx(2 * tail)
    assert (found.low + chance, found.high + chance) == approx(exact, abs=0.01)


TABLES = [(56, 70, 48, 80), (9, 10, 3, 10), (5, 56, 0, 29), (2, 2, 0, 2)]


@pytest.mark.parametrize(("a", "m", "b", "n"), TABLES)
def test_the_unpaired_p_is_the_n_minus_one_chi_squared(a, m, b, n):
    pearson = chi2_contingency([[a, m - a], [b, n - b]], correction=False).statistic
    found = unpaired_difference(successes(a, m), successes(b, n))
    assert found.p == approx(chi2.sf(pearson * (m + n - 1) / (m + n), 1))


@pytest.mark.parametrize(("a", "m", "b", "n"), TABLES[:3])
def test_the_unpaired_interval_ends_where_the_score_test_rejects(a, m, b, n):
    found = unpaired_difference(successes(a, m), successes(b, n))
    for end in (found.low, found.high):
        first = minimize_scalar(
            lambda p, end=end: -binom.logpmf(a, m, p) - binom.logpmf(b, n, p - end),
            bounds=(max(0, end), min(1, 1 + end)),
            options={"xatol": 1e-9},
        ).x
        variance = first * (1 - first) / m + (first - end) * (1 - first + end) / n
        assert (found.value - end) ** 2 / variance * (m + n - 1) / (m + n) == approx(3.8415, abs=1e-3)


def test_an_unpaired_difference_keeps_the_scale_of_its_values():
    rates = unpaired_difference(successes(9, 10), successes(3, 10))
    scores = unpaired_difference(alone([1] * 9 + [-1]), alone([1] * 3 + [-1] * 7), -1, 1)
    assert (scores.value, scores.low, scores.p) == approx((2 * rates.value, 2 * rates.low, rates.p))


@settings(max_examples=60)
@given(units(), units())
def test_an_unpaired_difference_is_open_and_symmetric(first, second):
    one, other = unpaired_difference(first, second), unpaired_difference(second[::-1], first[::-1])
    assert -1 <= one.low <= one.value <= one.high <= 1 and one.high - one.low > 0.05
    assert (one.low, one.high, one.p) == approx((-other.high, -other.low, other.p), abs=1e-6)
    assert (one.p < 0.05) == (one.low > 0 or one.high < 0)


def test_an_empty_side_gives_no_figure():
    assert unpaired_difference([], successes(1, 2)) is mean_against([], 0.5) is None
