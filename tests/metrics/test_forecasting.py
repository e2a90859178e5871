"""Verdicts and probabilities as forecasts, the model's own odds, and the split at a cutoff."""

from dataclasses import astuple

import pytest
from pytest import approx

import receipts
from receipts.domain.errors import InputError
from receipts.stats.intervals import proportion
from tests.metrics.made import corpus_of, put_run, summary_of


def stating(probability):
    return lambda number: {"probability": probability}


def test_with_four_options_no_loss_rewards_a_verdict_that_is_surely_wrong():
    options = ["yes", "no", "maybe", "never"]
    corpus = corpus_of(61, lambda n: {"options": options}, lambda n: {"verdict": options[n % 3 if n else 3]})
    found = summary_of("P" + "PPPPW" * 12, corpus=corpus, answer=stating(0.8)).forecasting
    assert found.brier is found.log_loss is found.quality.brier_skill is found.quality.auc is None
    # The class of one case would have made it 85%.
    assert found.balanced_accuracy == approx(0.8)
    assert found.quality.balanced_accuracy.low < 0.8 < found.quality.balanced_accuracy.high


def test_the_brier_score_is_anchored_on_the_base_rate():
    corpus = corpus_of(10, outcome=lambda n: {"verdict": "yes" if n < 7 else "no"})
    found = summary_of("PPPPPPPWWW", corpus=corpus, answer=stating(0.7)).forecasting
    assert (found.brier, found.base_rate_brier, found.quality.brier_skill.value) == approx((0.21, 0.21, 0))


def test_the_order_of_a_cases_options_changes_nothing():
    turned = corpus_of(12, lambda n: {"options": ["no", "yes"]} if n % 3 == 1 else {})
    one, other = (summary_of("PPWPPPWPPAPP", corpus=each).forecasting for each in (corpus_of(12), turned))
    assert one.quality == other.quality


def test_options_of_each_cases_own_are_no_classes():
    corpus = corpus_of(5, lambda n: {"options": [f"a{n}", f"b{n}"]}, lambda n: {"verdict": f"a{n}"})
    run = summary_of("PPPPW", corpus=corpus)
    assert (run.forecasting.macro_f1, run.forecasting.balanced_accuracy, run.forecasting.decisions) == (
        None,
        None,
        (),
    )
    assert (run.skill.baseline, run.skill.value) == ("chance", approx(0.6))


def test_how_often_a_go_and_a_stop_turn_out_right():
    go, stop = summary_of("PWPWPPAPWU").forecasting.decisions
    assert (go.verdict, go.answers, vars(go.right)) == ("yes", 5, approx(vars(proportion(3, 5))))
    assert (stop.verdict, stop.answers, vars(stop.right)) == ("no", 4, approx(vars(proportion(3, 4))))


def test_forecast_quality_is_compared_on_the_same_cases():
    put_run("PPPPPPPPPW" * 6, "sharp", answer=stating(0.9))
    put_run("PPWWAA" * 10, "blunt", answer=stating(0.6))
    sharp, blunt = (run.forecasting.quality for run in receipts.load_report().runs)
    [pair] = receipts.compare().pairs
    for name in ("brier_skill", "auc", "balanced_accuracy"):
        found, a, b = (getattr(each, name) for each in (pair, sharp, blunt))
        assert (found.a, found.b, found.value) == approx((a.value, b.value, a.value - b.value))
        assert 0 < found.low < found.value < found.high


def test_the_threshold_for_answering_follows_the_penalty():
    assert summary_of("P", grading={"penalty": 3}).abstention.threshold == 0.75


@pytest.mark.parametrize(
    ("right", "n", "expected", "flagged"),
    [
        (45, 45, 35.3, True),
        (36, 39, 29.9, True),
        (56, 60, 49.9, True),
        (34, 34, 32, False),
        (43, 57, 46.6, False),
    ],
)
def test_a_model_that_is_too_right_for_its_own_odds_is_flagged(right, n, expected, flagged):
    run = summary_of("P" * right + "W" * (n - right) + "AN", answer=stating(expected / n))
    odds = run.model_dump()["own_odds"]
    assert (odds["right"], odds["expected"], odds["flagged"]) == (right, approx(expected), flagged)
    assert any("Too right for its own odds" in each for each in run.caveats_about["result"]) is flagged
    assert "blind spots" in run.caveats_about["forecasts"][0]


def test_own_odds_needs_probabilities_and_gains_nothing_from_repeats():
    assert summary_of("PPW", answer=stating(None)).own_odds is None
    assert summary_of("PPPP PPPP PPPP", answer=stating(0.7)).own_odds.p == approx(0.7**4)


def test_a_cutoff_splits_the_results_by_whether_the_outcome_could_have_been_seen():
    outcomes = [
        {"date": "2021-03"},
        {"date": "2022"},
        {"date": "2022-07-01"},
        {"date": "2021", "public": "never"},
    ]
    outcomes.append({"date": "2021", "public": "2023"})
    put_run("PPWUW", corpus=corpus_of(5, outcome=outcomes.__getitem__))
    split = receipts.load_report(cutoff="2022-06").runs[0].cutoff
    assert (split.seen.n, split.seen.right.value, split.seen.own_odds.right) == (2, 1, 2)
    assert (split.unseen.n, split.unseen.right.value, split.unseen.proven.value) == (3, approx(1 / 3), 0)
    assert receipts.load_report(cutoff="2000").runs[0].cutoff.seen.right is None
    with pytest.raises(InputError, match="--cutoff: 'soon' is not a date"):
        receipts.load_report(cutoff="soon")


def each_stating(*probabilities):
    return lambda number: {"probability": probabilities[number]}


def test_a_certain_miss_has_a_finite_loss():
    assert summary_of("W", answer=stating(1)).forecasting.log_loss == approx(34.54, abs=0.01)


def test_a_case_counts_once_in_the_losses_and_bins_whatever_its_repeats():
    once, repeated = (summary_of(each, answer=stating(0.9)).forecasting for each in ("PW", "PW PE PE"))
    assert (repeated.brier, repeated.coverage_curve) == (once.brier, once.coverage_curve)
    assert vars(repeated.calibration[0].observed) == approx(vars(proportion(1, 2)))


def test_a_probability_on_an_edge_goes_to_the_bin_above():
    found = summary_of("WWPPWP", answer=each_stating(0, 1 - 0.9, 0.3, 0.7, 0.9, 1)).forecasting.calibration
    assert [(each.low, each.answers) for each in found] == [(0, 1), (0.1, 1), (0.3, 1), (0.7, 1), (0.9, 2)]
    assert (found[-1].stated, found[-1].observed) == (0.95, proportion(1, 2))


def test_tied_answers_enter_the_curve_together():
    curve = summary_of("WPWPA", answer=each_stating(0.6, 0.9, 0.9, 0.9, None)).forecasting.coverage_curve
    assert [astuple(point) for point in curve] == [(0.9, 0.6, 2 / 3), (0.6, 0.8, 0.5)]
