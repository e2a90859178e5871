import numpy as np
import pytest
from pytest import approx
from scipy.stats import mannwhitneyu

from receipts.stats.significance import auc
from tests.stats.samples import alone


@pytest.mark.parametrize("decimals", [0, 6])
@pytest.mark.parametrize(("m", "n"), [(8, 12), (300, 200)])
def test_area_and_p_match_mann_whitney(m, n, decimals):
    random = np.random.default_rng(0)
    positives, negatives = random.normal(0.3, 1, m).round(decimals), random.normal(0, 1, n).round(decimals)
    expected = mannwhitneyu(positives, negatives, method="asymptotic")
    found = auc(alone(positives), alone(negatives))
    assert (found.value, found.p) == approx((expected.statistic / (m * n), expected.pvalue))
    assert found == auc(alone(positives[::-1]), alone(negatives[::-1]))


def test_a_perfect_split_of_a_few_is_not_certain():
    found = auc(alone([4, 5, 6]), alone([1, 2, 3]))
    assert found.value == found.high == 1 and found.low < 0.6


def test_equal_scores_tell_nothing():
    found = auc(alone([1] * 5), alone([1] * 5))
    assert (found.value, found.p) == (0.5, 1)


def test_copies_within_a_group_add_nothing():
    positives, negatives = alone([2, 4, 5, 7]), alone([1, 3, 6])
    assert auc(positives * 5, negatives * 5).low == approx(auc(positives, negatives).low)


def test_an_empty_side_gives_no_figure_and_a_missing_score_is_refused():
    assert auc(alone([1]), []) is None
    with pytest.raises(ValueError, match="finite"):
        auc(alone([1]), alone([float("nan")]))
