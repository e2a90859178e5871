"""Skill over a baseline, and the gates that rest on it."""

import pytest
from pytest import approx

import receipts
from receipts.domain.errors import InputError
from tests.metrics.made import corpus_of, put_run, summary_of


def lopsided(n, case=lambda number: {}):
    """Seven cases in ten turn out `yes`."""
    return corpus_of(n, case, lambda number: {"verdict": "yes" if number % 10 < 7 else "no"})


CONSTANT = "PPPPPPPWWW"


def test_always_giving_the_commonest_verdict_has_no_skill_and_passes_no_gate():
    corpus = lopsided(200)
    constant = put_run(CONSTANT * 20, "constant", corpus=corpus)
    shy = put_run(("PPPPAAAAAA" * 4 + "PPPWAAAAAA") * 4, "shy", corpus=corpus)
    report = receipts.load_report(constant)
    [run] = report.runs
    assert (run.score.value, run.skill.value, run.skill.baseline_score) == approx((0.4, 0, 0.4))
    assert (run.skill.baseline, run.skill.name, run.skill.p) == ("commonest", "yes", 1)
    assert report.comparison.limits[0].kind == "skill"
    for gate in ({"fail_under": 0.6, "max_gap": 0.1}, {"max_gap": 0.1}, {"fail_under": 0}):
        assert "constant: skill is 0: it does not beat its baseline" in report.gate(**gate)
    assert receipts.load_report(shy).runs[0].skill.value == approx(0.36 - 0.4)
    assert run.forecasting.quality.balanced_accuracy.value == run.forecasting.quality.auc.value == 0.5


def test_skill_is_the_paired_difference_from_a_run_that_plays_the_baseline():
    corpus = lopsided(40)
    put_run("PPPPPPWPPA" * 4, "model", corpus=corpus)
    put_run(CONSTANT * 4, "constant", corpus=corpus)
    score = receipts.compare().pairs[0].score
    for baseline in (None, "commonest", "constant"):
        skill = receipts.load_report("model", baseline=baseline).runs[0].skill
        assert (skill.value, skill.low, skill.high, skill.p) == approx((0.3, score.low, score.high, score.p))
    assert receipts.load_report(baseline="constant").gate(fail_under=0.7) == []


def test_the_commonest_verdict_comes_from_the_fit_split_if_there_is_one():
    corpus = lopsided(20, lambda n: {"split": "fit" if 6 <= n < 10 else "measure"})
    skill = summary_of("-" * 10 + CONSTANT, corpus=corpus).skill
    assert (skill.name, skill.value) == ("no", approx(0.8))


def test_missing_answers_do_not_change_the_baseline():
    assert summary_of("PPEEEEEWWW", corpus=lopsided(10)).skill.name == "yes"


def with_reference(wrong):
    """The reference forecast is wrong on this many cases in ten."""
    return lopsided(20, lambda n: {"reference": 0.8 if (n % 10 < 7) == (n % 10 >= wrong) else 0.2})


@pytest.mark.parametrize(
    ("wrong", "baseline", "kind", "skill"),
    [(1, None, "reference", 0.2), (4, None, "commonest", 0.6), (4, "reference", "reference", 0.8)],
)
def test_the_reference_forecast_is_the_baseline_where_it_is_harder_to_beat(wrong, baseline, kind, skill):
    [run] = receipts.load_report(put_run("P" * 20, corpus=with_reference(wrong)), baseline=baseline).runs
    assert (run.skill.baseline, run.skill.value) == (kind, approx(skill))


def test_the_reference_forecasts_own_quality_stands_beside_the_models():
    found = summary_of("P" * 20, corpus=with_reference(1)).forecasting.reference
    assert found.brier_skill.value == approx(1 - (0.9 * 0.04 + 0.1 * 0.64) / 0.21)
    assert found.auc.value == found.balanced_accuracy.value == approx((6 / 7 + 1) / 2)


def test_a_baseline_that_cannot_serve_is_refused():
    put_run("PP", "a")
    put_run("PP", "b", grading={"penalty": 2})
    for baseline, words in {"reference": "every case needs", "b": "penalties", "nobody": "no run"}.items():
        with pytest.raises(InputError, match=words):
            receipts.load_report("a", baseline=baseline)


@pytest.mark.parametrize(
    ("letters", "settings", "gate", "breach"),
    [
        ("PPPU", {}, {"fail_under": 0.75, "max_gap": 0.25}, None),
        ("PPPU", {}, {"max_gap": 0.25}, None),
        ("PPPU", {}, {"fail_under": 0.8}, "proven is 0.75, under 0.8"),
        ("PPPU", {}, {"max_gap": 0.2}, "the gap is 0.25, over 0.2"),
        ("PPAA", {}, {"max_gap": 0.2}, "right is 0.5"),
        ("PPAA", {}, {"max_gap": 0.2, "fail_under": 0.5}, None),
        ("AAAA", {"grading": {"penalty": 3}}, {"fail_under": 0}, "it proved nothing"),
        ("PPPE", {}, {"fail_under": 0.8}, "proven is 0.75 with its errors counted against it"),
        ("PPPE", {}, {"max_gap": 0.2}, "the gap is 0.25 with its errors"),
        ("PPEE", {}, {"fail_under": 0.5}, "skill is 0 with its errors"),
        ("PPPJ", {}, {"fail_under": 0.8}, "proven is 0.75 with its errors"),
        ("JJJJ", {}, {"fail_under": 0.1}, "proven is 0 with its errors"),
        ("PPP-", {"planned": 4}, {"fail_under": 0.5}, "it is unfinished, by 1 answer"),
        ("PPP-", {"model_settings": None}, {"fail_under": 0.5}, "its answers skip 1 case"),
        ("PPPP", {"asking": {"evidence": "ungated"}}, {"fail_under": 0.5}, "it is a control"),
    ],
)
def test_gates(letters, settings, gate, breach):
    breaches = receipts.load_report(put_run(letters, **settings)).gate(**gate)
    assert any(breach in each for each in breaches) if breach else breaches == []


def test_a_gap_alone_needs_more_right_answers_than_the_commonest_verdict_gets():
    report = receipts.load_report(put_run("PPPPPPAAAA", corpus=lopsided(10)))
    assert (report.runs[0].skill.value, len(report.gate(max_gap=0.1))) == (approx(0.2), 1)


def test_a_provisional_gate_says_so_whether_it_passes_or_not():
    judged, screened = (
        receipts.load_report(put_run("PPPU", version=each)) for each in ("r/whole-j", "r/local")
    )
    assert (judged.gate_note, judged.to_dict()["runs"][0]["provisional"]) == (None, False)
    assert (screened.gate(fail_under=0.7), screened.to_dict()["runs"][0]["provisional"]) == ([], True)
    assert "provisional" in screened.gate_note
    assert screened.gate(fail_under=0.8) == ["m: proven is 0.75, under 0.8 (provisional)"]
