import html

import pytest

from receipts.api.stored import load_report, mark
from receipts.render.sentences import MEMORY
from tests.metrics.made import claim_grades, corpus_of, put_run, summary_of


def test_a_plain_run_states_only_the_judges_error_the_control_and_that_memory_is_not_ruled_out():
    run = summary_of("P" * 20, answer=lambda n: {"probability": None})
    assert run.caveats == (" ".join(run.checker.lines), run.checker.control_line, MEMORY)


@pytest.mark.parametrize(
    ("letters", "settings", "words"),
    [
        ("PP", {"grading": {"penalty": 3}}, "penalty of 3, but the prompt stated 1"),
        ("PP", {"grading": {"min_claims": 4}}, "needs 4 sound claims, but the prompt stated 2"),
        ("PP", {"grading": {"judge": "none"}}, "Support was not checked"),
        ("PP", {"asking": {"evidence": "ungated"}}, "This is a control"),
        ("PP", {"planned": 5}, "3 answers not yet asked"),
        ("PP", {"answer": lambda n: {"dropped": ("temperature",)}}, "refused temperature"),
        ("PP--", {"model_settings": None}, "skip 2 of the corpus's cases"),
        ("PP", {"corpus": corpus_of(2, lambda n: {"split": "fit"})}, "2 cases set aside for tuning"),
        ("PP--", {"model_settings": None, "asking": {"limit": 2}}, "This selection leaves out 2 of"),
        ("WW", {"grade": lambda n: claim_grades("ok", "unchecked")}, "2 answers got no usable ruling"),
        ("P-W-", {}, "Every scored case has the same outcome (yes)"),
        ("PP", {}, "Control, not a model"),
        ("PP", {}, "The error of a-judge is unmeasured"),
        ("PP", {"answer": lambda n: {"served_by": (f"m-{n}",)}}, "changed during the run: m-0 and m-1"),
        ("PP", {"grading": {"judge": "m"}}, "its own judge"),
        ("PPPE", {}, "right would be 75% and 100%"),
    ],
)
def test_a_limit_is_said_once_in_every_full_format(letters, settings, words):
    report = load_report(put_run(letters, **settings))
    for text in (report.to_text(), report.to_markdown(), html.unescape(report.summary_only().to_html())):
        assert " ".join(text.split()).count(words) == 1
    assert words in report.to_csv("figures")


def test_limits_are_ranked_and_name_the_runs_that_they_limit():
    put_run("WWWE", "a")
    mark(put_run("PPPP", "b"), "contaminated", "trained on it")
    limits = load_report().comparison.limits
    assert [each.kind for each in limits[:3]] == ["mark", "missing", "skill"]
    assert (limits[2].text[:11], limits[-1].text) == ("a: No skill", MEMORY)


def test_prompt_versions_count_only_where_they_met_the_measure_split():
    corpus = corpus_of(2, lambda n: {"split": ["fit", "measure"][n]})
    first = put_run("-P", corpus=corpus)
    put_run("-P", "another model", corpus=corpus)
    put_run("P-", corpus=corpus, prompt_hash="tuned on fit")
    put_run("-P", corpus=corpus_of(2, name="other"), prompt_hash="elsewhere")
    assert load_report(first).runs[0].prompt_versions == 1
    put_run("-P", corpus=corpus, prompt_hash="second")
    put_run("-P", corpus=corpus, asking={"examples": 1})
    [run] = load_report(first).runs
    assert run.prompt_versions == 3
    assert any("3 prompt versions" in caveat for caveat in run.caveats)
