from dataclasses import astuple
from math import log

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from receipts.stats.forecasts import Forecast, brier_score, calibration_bins, coverage_curve, log_loss
from receipts.stats.intervals import proportion

MEASURES = (brier_score, log_loss, calibration_bins, coverage_curve)


def forecasts(*pairs):
    return [Forecast(p, bool(happened), str(case), str(case)) for case, (p, happened) in enumerate(pairs)]


def test_losses_leave_out_abstentions():
    some = forecasts((0.9, 1), (0.6, 0), (None, 0))
    assert brier_score(some) == approx((0.01 + 0.36) / 2)
    assert log_loss(some) == approx(-(log(0.9) + log(0.4)) / 2)


def test_a_certain_miss_has_a_finite_loss():
    assert log_loss(forecasts((1, 0))) == approx(34.54, abs=0.01)


def test_a_case_counts_once_whatever_its_repeats():
    once = forecasts((0.9, 1), (0.9, 0))
    repeated = once + once[:1] * 3
    assert (brier_score(repeated), coverage_curve(repeated)) == (brier_score(once), coverage_curve(once))
    assert calibration_bins(repeated)[0].observed == proportion(1, 2)


def test_a_probability_on_an_edge_goes_to_the_bin_above():
    found = calibration_bins(forecasts((0, 0), (1 - 0.9, 0), (0.3, 1), (0.7, 1), (0.9, 0), (1, 1)))
    assert [(each.low, each.answers) for each in found] == [(0, 1), (0.1, 1), (0.3, 1), (0.7, 1), (0.9, 2)]
    assert (found[-1].stated, found[-1].observed) == (0.95, proportion(1, 2))


def test_tied_answers_enter_the_curve_together():
    curve = coverage_curve(forecasts((0.6, 0), (0.9, 1), (0.9, 0), (0.9, 1), (None, 0)))
    assert [astuple(point) for point in curve] == [(0.9, 0.6, 2 / 3), (0.6, 0.8, 0.5)]


def test_nothing_stated_gives_no_figure():
    assert [measure(forecasts((None, 0))) for measure in MEASURES] == [None, None, [], []]


@pytest.mark.parametrize("probability", [-0.1, 80, float("nan")])
def test_a_probability_out_of_range_is_refused(probability):
    with pytest.raises(ValueError, match="not a probability"):
        forecasts((probability, 1))


@settings(max_examples=40)
@given(st.lists(st.tuples(st.none() | st.floats(0, 1), st.booleans(), st.integers(0, 9))), st.randoms())
def test_order_does_not_matter(rows, random):
    some = [Forecast(p, happened, str(case), str(case // 2)) for p, happened, case in rows]
    shuffled = random.sample(some, len(some))
    assert [measure(some) for measure in MEASURES] == [measure(shuffled) for measure in MEASURES]
