import numpy as np
from pytest import approx
from scipy.stats import mannwhitneyu

from receipts.stats.quality import Forecast, balanced_accuracy, brier_skill, estimate, forecast_auc, macro_f1


def predictions(said, truths):
    pairs = enumerate(zip(said, truths, strict=True))
    return [Forecast(str(n), str(n), truth, None if one == "-" else one, None) for n, (one, truth) in pairs]


def forecasts(probabilities, events):
    pairs = enumerate(zip(probabilities, events, strict=True))
    return [Forecast(str(n), str(n), "yes" if happened else "no", "yes", p) for n, (p, happened) in pairs]


def value(values):
    return estimate(values).value


def test_always_saying_the_commonest_label_is_chance():
    lazy = predictions("aaaaa", "aaabb")
    assert value(balanced_accuracy(lazy)) == 0.5
    assert macro_f1(lazy) == approx((6 / 8 + 0) / 2)


def test_an_abstention_costs_recall_but_not_precision():
    shy = predictions("a-bb", "aabb")
    assert value(balanced_accuracy(shy)) == 0.75
    assert macro_f1(shy) == approx((2 / 3 + 1) / 2)


def test_a_label_that_was_said_but_never_true_has_an_f1_of_zero():
    assert macro_f1(predictions("acbb", "aabb")) == approx((2 / 3 + 1 + 0) / 3)


def test_a_case_counts_once_whatever_its_repeats():
    once = predictions("abba", "aabb")
    repeated = once + once[:1] * 6
    assert (balanced_accuracy(repeated), macro_f1(repeated)) == (balanced_accuracy(once), macro_f1(once))
    stated = forecasts([0.9, 0.4, 0.6, 0.2], [1, 1, 0, 0])
    for metric in (brier_skill, forecast_auc):
        assert vars(estimate(metric(stated + stated[:1] * 3))) == approx(vars(estimate(metric(stated))))


def test_fewer_than_two_true_labels_give_no_metric():
    for few in ([], predictions("ab", "aa")):
        assert balanced_accuracy(few) is macro_f1(few) is None
    for few in ([], forecasts([0.9, 0.8], [1, 1]), forecasts([None, None], [1, 0])):
        assert brier_skill(few) is forecast_auc(few) is None


def test_an_abstention_forecasts_the_base_rate():
    some = forecasts([0.9, None, 0.6, 0.2], [1, 1, 1, 0])
    assert value(brier_skill(some)) == approx(1 - (0.01 + 0.0625 + 0.16 + 0.04) / 4 / 0.1875)
    assert value(brier_skill(forecasts([0.75] * 4, [1, 1, 1, 0]))) == 0


def test_the_auc_is_mann_and_whitneys_with_ties():
    random = np.random.default_rng(0)
    events = random.random(80) < 0.3
    given = np.round(random.random(80) * 0.7 + 0.3 * events, 1)
    wins = mannwhitneyu(given[events], given[~events]).statistic
    assert value(forecast_auc(forecasts(given, events))) == approx(wins / events.sum() / (~events).sum())


def test_a_perfect_small_sample_does_not_look_certain():
    perfect = forecasts([1, 0] * 6, [1, 0] * 6)
    for found in (
        brier_skill(perfect),
        forecast_auc(perfect),
        balanced_accuracy(predictions("ab" * 6, "ab" * 6)),
    ):
        assert (estimate(found).value, estimate(found).high) == (1, 1)
        assert estimate(found).low < 0.85
