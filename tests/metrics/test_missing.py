"""One rule covers every kind of missing answer, in bounds, gates and comparisons."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import receipts
from tests import toy
from tests.metrics.made import corpus_of, put_run, summary_of

GATE = {"fail_under": 0.9, "max_gap": 0.1}
HALF = "PP" * 15


def kinds_of_missing():
    """The same run of 30 proven answers in 60, with the other 30 missing in each way."""
    unresolved = corpus_of(60, lambda n: {"outcome": None} if n >= 30 else {})
    excluded = corpus_of(60, lambda n: {"excluded": "sold"} if n >= 30 else {})
    return {
        "error": (HALF + "E" * 30, {}),
        "unasked": (HALF + "-" * 30, {"planned": 60}),
        "skipped": (HALF + "-" * 30, {"model_settings": None}),
        "repeats": ("P-" * 15 + " " + "-P" * 15, {"model_settings": None}),
        "pending": (HALF + "?" * 30, {"corpus": unresolved}),
        "void": (HALF + "V" * 30, {"corpus": excluded}),
    }


@pytest.mark.parametrize("kind", kinds_of_missing())
def test_each_kind_gives_the_same_bounds_a_caveat_and_no_way_through_a_gate(kind):
    letters, changes = kinds_of_missing()[kind]
    report = receipts.load_report(put_run(letters, **changes))
    [run] = report.runs
    assert (run.proven.value, run.missing_kinds) == (1, {kind: 30})
    bounds = {name: (run.bounds[name].worst, run.bounds[name].best) for name in ("right", "gap", "score")}
    assert bounds == {"right": (0.5, 1), "gap": (0.5, 0), "score": (0, 1)}
    assert report.comparison.limits[0].kind == "missing"
    assert "right would be 50% and 100%" in report.comparison.limits[0].text
    assert any("proven is 0.5 with its" in breach for breach in report.gate(**GATE))


@pytest.mark.parametrize("kind", kinds_of_missing())
def test_each_kind_keeps_a_comparison_open(kind):
    letters, changes = kinds_of_missing()[kind]
    put_run(letters, "a", **changes)
    other = "UUUP" * 7 + "UU" + (letters[30:] if kind in ("pending", "void") else "P" * 30)
    shared = {name: changes[name] for name in changes.keys() - {"planned"}}
    put_run("PPPW" * 7 + "UU" if kind == "repeats" else other, "b", **shared)
    [pair] = receipts.compare().pairs
    assert (pair.score.p < 0.01, pair.score.finding, pair.winner) == (True, "open", None)
    report = receipts.load_report()
    assert (report.conclusion.kind, report.ranking.ranks, len(report.ranking.tiers)) == ("open", {}, 1)


def test_compare_names_no_winner_where_report_leaves_the_order_open(cli):
    put_run("E" * 30 + "P" * 65 + "W" * 5, "A")
    put_run("P" * 80 + "W" * 20, "B")
    report, comparison = receipts.load_report(), receipts.compare()
    [pair] = comparison.pairs
    assert (pair.score.value, pair.score.least, pair.score.most) == approx((30 / 70, -0.3, 0.3))
    assert (pair.winner, report.ranking.withheld) == (None, "errors leave their order open")
    assert report.conclusion == comparison.conclusion
    assert "scores higher" not in cli("compare").out


def test_a_winner_stands_if_it_holds_with_the_missing_answers_against_it():
    better, _ = put_run("P" * 38 + "E-", "a", planned=40), put_run("PW" * 20, "b")
    [pair] = receipts.compare().pairs
    assert pair.score.p < pair.score.p_at_worst < 0.001
    assert (pair.winner, receipts.load_report().conclusion.kind) == (better, "winner")


def test_cases_that_both_imports_leave_out_do_not_hide_their_difference():
    better = put_run("P" * 12 + "-" * 8, "a", model_settings=None)
    put_run("W" * 12 + "-" * 8, "b", model_settings=None)
    comparison = receipts.compare()
    assert (comparison.pairs[0].winner, comparison.limits[0].kind) == (better, "missing")


def test_the_worst_case_counts_errors_and_unasked_answers_together():
    run = summary_of("P" * 65 + "W" * 5 + "E" * 19 + "-" * 11, planned=100)
    assert (run.bounds["right"].worst, run.bounds["right"].best) == approx((0.65, 0.95))


def test_a_limit_is_no_missing_answer():
    assert summary_of("PPPP----", asking={"limit": 4}).bounds is None
    assert summary_of("PP------", asking={"limit": 4}, planned=4).bounds["right"].worst == 0.5


def test_deleting_wrong_repeats_from_a_file_is_noticed(cli, tmp_path):
    folder = toy.write_toy(n=12)
    kept = [
        toy.answer(toy.verdict_of(n)) | {"case": f"c{n}", "repeat": repeat}
        for n in range(12)
        for repeat in range(5)
        if (n + repeat) % 2
    ]
    toy.write_lines(tmp_path / "a.jsonl", kept)
    [run] = cli("grade", folder, "a.jsonl", "--judge", "none", "--json").json["runs"]
    assert (run["right"]["value"], run["bounds"]["right"]["worst"], run["missing"]) == (1, 0.5, 30)
    assert cli("report", "--fail-under", "0.4").code == 1


def test_a_failed_judge_changes_neither_right_nor_the_forecasts():
    judged, partly, never = (summary_of(each * 5) for each in ("PPUUWW" * 2, "PJUJWWJPJUWW", "JJJJWW" * 2))
    for run in (partly, never):
        assert (run.n, run.right, run.wrong, run.ladder.right) == (60, judged.right, judged.wrong, 40)
        assert (run.forecasting, run.own_odds) == (judged.forecasting, judged.own_odds)
        assert run.bounds["right"].worst == run.bounds["right"].best == approx(2 / 3)
    for name in ("proven", "gap", "score", "skill"):
        whole, part = getattr(judged, name), getattr(partly, name)
        assert (part.value, part.low < whole.low, part.high > whole.high) == (approx(whole.value), True, True)
        assert getattr(never, name) is None
    assert (partly.bounds["proven"].worst, partly.bounds["proven"].best) == approx((1 / 6, 3 / 6))


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from("PUWAN"), st.sampled_from("..E-J")), min_size=2, max_size=10))
def test_the_complete_runs_metrics_lie_within_the_bounds(answers):
    answers = [("P", "."), ("W", "E"), *answers]
    lost = [true if fate == "." or (fate == "J" and true not in "PU") else fate for true, fate in answers]
    whole = summary_of("".join(true for true, _ in answers))
    bounds = summary_of("".join(lost), planned=len(answers)).bounds
    for name in ("right", "proven", "gap", "score"):
        low, high = sorted(dict(bounds[name]).values())
        assert low - 1e-9 <= getattr(whole, name).value <= high + 1e-9
