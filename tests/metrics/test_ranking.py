import pytest

from receipts.api.report import load_report, mark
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
        ("PPPP", {"planned": 8}, "unfinished"),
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
