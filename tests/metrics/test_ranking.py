import pytest
from pytest import approx

from receipts.api.stored import compare, load_report, mark
from receipts.domain.errors import InputError
from receipts.stats.significance import cases_needed
from tests import toy
from tests.metrics.made import corpus_of, put_run


def test_score_ranks_and_not_accuracy():
    lucky, careful, equal = put_run("PUUU", "lucky"), put_run("PPAA", "careful"), put_run("PPPW", "equal")
    report = load_report()
    assert report.ranking.ranks == {careful: 1, equal: 1, lucky: 3}
    assert [run.model for run in report.runs] == ["lucky", "careful", "equal"]
    assert [run.model for run in report.in_order] == ["careful", "equal", "lucky"]


@pytest.mark.parametrize(
    ("letters", "settings", "reason"),
    [
        ("PPPP", {"corpus": corpus_of(4, name="other")}, "differ in corpus"),
        ("PPPP", {"prompt_hash": "mine"}, "differ in prompts"),
        ("PPPP", {"asking": {"examples": 2}}, "differ in prompts"),
        ("PPPP", {"asking": {"evidence": "memory"}}, "differ in evidence mode"),
        ("PPPP", {"asking": {"condition": "anon"}}, "differ in condition"),
        ("PPPP", {"grading": {"penalty": 0}}, "differ in grader"),
        ("PP--", {}, "same cases"),
        ("PW--", {"planned": 4}, "unfinished"),
        ("PEEE", {}, "errors leave their order open"),
    ],
)
def test_unlike_runs_are_not_ranked(letters, settings, reason):
    put_run("PPWW", "a")
    put_run(letters, "b", **settings)
    report = load_report()
    assert not report.ranking.ranks
    for text in (report.ranking.withheld, str(report), report.to_markdown(), report.to_html()):
        assert reason in " ".join(text.split())


def test_an_error_that_cannot_change_the_order_does_not_stop_it():
    worse, better = put_run("PWWW", "a"), put_run("PPPE", "b")
    assert load_report().ranking.ranks == {better: 1, worse: 2}


def test_a_marked_run_comes_last_without_a_rank():
    best, *others = put_run("PP", "a"), put_run("PA", "b"), put_run("PW", "c")
    mark(best, "contaminated", "trained on it")
    report = load_report()
    assert (list(report.ranking.ranks), report.in_order[-1].id) == (others, best)


def four_models():
    letters = ["P" * 24, "P" * 22 + "WW", "P" * 14 + "W" * 10, "W" * 24]
    return [put_run(each, model) for model, each in zip("abcd", letters, strict=True)]


def test_runs_that_the_test_cannot_separate_share_a_tier():
    a, b, c, d = four_models()
    report = load_report()
    assert report.ranking.tiers == ((a, b), (c,), (d,))
    assert (report.conclusion.kind, report.conclusion.runs, report.conclusion.n) == ("tie", (a, b), 24)
    assert load_report([b, c, d]).conclusion.kind == "winner"


@pytest.mark.parametrize(
    ("letters", "settings", "superseded"),
    [
        ("WWWWW" + "-" * 19, {"asking": {"limit": 5}}, False),
        ("WWWWW" + "-" * 19, {"asking": {"limit": 5}, "grading": {"judge": "none"}}, False),
        ("WWWWW" + "-" * 19, {"model_settings": None}, False),
        ("WWWWW" + "-" * 19, {"planned": 24}, False),
        ("E" * 24, {}, False),
        ("PW" * 12, {}, True),
    ],
)
def test_a_trial_or_superseded_run_changes_no_other_runs_ranks_or_tests(letters, settings, superseded):
    four_models()
    before = load_report()
    extra = put_run(letters, "extra", **settings)
    if superseded:
        mark(extra, "superseded", "an old prompt")
    after = load_report()
    assert after.ranking.model_copy(update={"set_aside": {}}) == before.ranking
    assert (list(after.ranking.set_aside), after.in_order[-1].id) == ([extra], extra)
    assert after.conclusion == before.conclusion
    assert tuple(pair for pair in compare(summary_only=True).pairs if pair.main) == before.pairs


def test_six_runs_have_fifteen_pairs_as_compare_gives_them():
    for number in range(6):
        put_run(("P" * 2 * number).ljust(12, "W"), f"m{number}")
    pairs = load_report().to_dict()["pairs"]
    assert (len(pairs), pairs) == (15, compare(summary_only=True).to_dict()["pairs"])


def test_provisional_runs_have_no_winner_but_on_right():
    a, b = put_run("P" * 12, "a", version="r/local"), put_run("W" * 12, "b", version="r/local")
    report = load_report()
    [pair] = report.pairs
    assert {pair.score.finding, pair.proven.finding, pair.gap.finding} == {"provisional"}
    assert (pair.winner, pair.right.finding, report.ranking.tiers) == (None, "a", ((a, b),))
    assert (report.conclusion.kind, report.conclusion.best_on_right) == ("provisional", a)


def test_runs_with_different_settings_have_no_winner():
    put_run("P" * 12, "a")
    put_run("W" * 12, "b", asking={"evidence": "memory"})
    report = load_report()
    assert (report.conclusion.kind, report.pairs[0].score.finding, report.pairs[0].winner) == (
        "unlike",
        "unlike",
        None,
    )


def test_an_inconclusive_comparison_says_how_many_cases_are_needed():
    put_run("PPPW" + "P" * 8, "a")
    put_run("WWWP" + "P" * 8, "b")
    needed = load_report().conclusion.needed
    assert (needed.difference, needed.cases) == (0.17, approx(cases_needed(0.17), rel=0.15))
    chosen = compare(difference=0.1).pairs[0].needed
    assert (chosen.difference, chosen.cases) == (0.1, approx(249, rel=0.15))
    with pytest.raises(InputError, match="for ten points"):
        compare(difference=10)


def test_runs_that_never_differ_need_more_cases_than_they_have():
    corpus = corpus_of(300)
    put_run("PPW" * 100, "a", corpus=corpus)
    put_run("PPW" * 100, "b", corpus=corpus)
    needed = compare().pairs[0].needed
    assert (needed.difference, needed.cases > 300) == (0.025, True)


def test_one_large_group_that_hides_a_difference_is_named():
    corpus = corpus_of(140, lambda n: {"group": "one-drug"} if n >= 100 else {})
    put_run("P" * 140, "a", corpus=corpus)
    put_run("W" * 30 + "P" * 110, "b", corpus=corpus)
    comparison = compare()
    assert comparison.pairs[0].winner is None
    assert "only 11.5 independent ones. The largest group, one-drug, has 40" in " ".join(
        str(comparison).split()
    )
    for private in (compare(summary_only=True), load_report(summary_only=True)):
        assert "one-drug" not in f"{private}{private.to_dict()}"


def test_a_difference_in_claims_per_answer_is_a_caveat():
    put_run("PP", "brief")
    put_run("PP", "full", answer=lambda n: {"claims": [toy.claim(0, "yes")] * 4})
    assert any("full makes 4.0 claims an answer and brief 2.0" in each.text for each in compare().limits)
