"""The conclusion, the provisional line and the short form."""

import re
import shlex
from pathlib import Path

import pytest

import receipts
from receipts.render.overview import conclusion, overview, remarks, ties
from receipts.runner.seal import AnalysisPlan, PlanCheck
from tests import toy
from tests.judged import judged_by
from tests.metrics.made import corpus_of, put_run

UNJUDGED = {"version": "local"}


def concluded(runs, **settings):
    for name, letters in runs.items():
        put_run(letters, name, **settings)
    return conclusion(receipts.load_report())


@pytest.mark.parametrize(
    ("runs", "sentence"),
    [
        (
            {"A": "PPPP" * 10},
            r"A was right on 100% of 40 cases and proved it on 100%, and its score beats .*",
        ),
        (
            {"A": "PPPW"},
            r"A was right on 75% of 4 cases and proved it on 75%, but its score is not shown to beat .*",
        ),
        ({"A": "UW" * 20}, r"A was right on 50% of 40 cases and proved it on 0%, but its score is below .*"),
        ({"A": "PPUW" * 10, "B": "PPPP" * 10}, r"On 40 cases, B did better than A, and its score beats .*"),
        (
            {"A": "P" * 11 + "W", "B": "PPPPPW" * 2},
            r"These 12 cases cannot separate A from B.*about \d+ would .*",
        ),
        ({"A": "PW" * 6, "B": "WP" * 6}, r"These 12 cases cannot separate . from ., and neither is shown .*"),
        ({"A": "PPEE" * 20, "B": "PWPP" * 20}, r"Missing answers leave it open whether .*"),
    ],
)
def test_the_conclusion_claims_no_more_than_the_cases_show(runs, sentence):
    assert re.fullmatch(sentence, concluded(runs))


def test_unlike_runs_are_not_ranked():
    put_run("PPPP" * 10, "A")
    put_run("PUUW" * 10, "B", corpus=corpus_of(40, name="other"))
    report = receipts.load_report()
    assert "right on 75% to 100% of cases and proved it on 25% to 100%, but cannot be" in conclusion(report)
    assert list(map(len, ties(report))) == [1, 1]


def test_one_model_in_several_tests_is_labelled_by_the_test():
    for evidence, letters in {"pack": "PPPP", "memory": "PUUW"}.items():
        put_run(letters * 5, "A", asking={"evidence": evidence})
    put_run("PPPW" * 5, "A", corpus=corpus_of(20, name="made"))
    report = receipts.load_report()
    assert conclusion(report) == (
        "In 3 different tests, A was right on 75% to 100% of cases and proved it on 25% to 100%."
    )
    labels = ["toy (with evidence)", "toy (from memory)", "made (with evidence)"]
    assert [row[0] for row in overview(report).tables[0].rows] == labels
    assert "A (toy, memory)" in report.names.values() and "not ranked" not in str(report)


def test_models_that_differ_are_never_in_one_tie():
    """B is separable from neither A nor C, but A beats C."""
    for name, proven in {"A": 24, "B": 19, "C": 15}.items():
        put_run(("P" * proven).ljust(24, "W"), name)
    report = receipts.load_report()
    assert len(report.ranking.tiers) == 1
    assert [[run.model for run in group] for group in ties(report)] == [["A", "B"], ["C"]]
    assert [row[-1] for row in overview(report).tables[0].rows][1:] == [
        "tied in group 1",
        "beaten by 1 model",
    ]


def test_the_cases_after_a_cutoff_stand_in_the_overview():
    put_run("PPPW", corpus=corpus_of(4, outcome=lambda n: {"date": str(2021 + n)}))
    assert "proven on 50% (9–91) of 2 cases after the cutoff" in str(receipts.load_report(cutoff="2022"))


@pytest.mark.parametrize(
    ("metric", "against", "words"),
    [
        ("proven", None, "proven 75% (30–95)"),
        ("right", "B", "right +50 ("),
        ("score", "gone", "score against run gone, which is not compared here"),
    ],
)
def test_a_sealed_plans_primary_result_stands_in_the_overview(metric, against, words):
    ids = {"B": put_run("PWPW", "B"), "A": put_run("PPPU", "A")}
    report = receipts.load_report()
    plan = AnalysisPlan.model_construct(metric=metric, against=ids.get(against, against))
    run = report.runs[1].model_copy(update={"plan": PlanCheck.model_construct(plan=plan)})
    assert f"sealed primary result: {words}" in "; ".join(remarks(report, run))


def test_a_provisional_result_says_so_first_and_names_no_winner(cli):
    sentence = concluded({"A": "PPPP" * 10, "B": "UUUU" * 10}, **UNJUDGED)
    assert (
        sentence
        == "On 40 cases, the models were right on 100%, but no winner is named until the answers are judged."
    )
    report = receipts.load_report()
    for text in (
        str(report),
        report.to_text(),
        report.to_markdown(),
        report._repr_html_(),
        cli("compare").out,
    ):
        assert "Provisional: citations were screened, but the case was not judged" in text.splitlines()[0]
        assert "--judge MODEL" in text and "scores higher" not in text
    assert "of claims copy their quote" in report.to_text()
    assert "provisional" in cli("show", "A", "c0").out.splitlines()[0]
    assert "provisional" in cli("report", "--fail-under", "0.1").err.lower()


def test_the_short_form_of_one_model_is_about_15_lines():
    put_run("PPUWAN" * 8, "a-provider/with-a-very-long-name-for-a-model-2025-06-01")
    lines = str(receipts.load_report()).splitlines()
    assert len(lines) <= 17 and max(map(len, lines)) <= 80
    assert "defended 67% of right, 100% of wrong" in "".join(lines)


def test_the_short_form_of_a_provisional_model_with_a_cutoff_is_about_15_lines():
    receipts.grade("landmarks", "example-answers.jsonl", judge="none")
    text = str(receipts.load_report(cutoff="2015"))
    assert len(text.splitlines()) <= 16
    for words in ("after the cutoff", "Too right for its own odds", "a mere copier", "was not checked"):
        assert words in " ".join(text.split())


@pytest.mark.parametrize("db", ["other.db", "a folder/" + "long " * 20 + "name.db", "receipts.db"])
def test_the_printed_commands_name_a_database_that_is_not_the_default(cli, db):
    Path("a folder").mkdir()
    Path("receipts.toml").write_text('db = "elsewhere.db"')
    ran = cli("grade", "landmarks", "example-answers.jsonl", "--judge", "none", "--limit", "2", "--db", db)
    [command] = re.findall("For the whole test: receipts (.*)", ran.out)
    assert cli(*shlex.split(command.replace("MODEL", "none"))).code == 0
    report = receipts.load_report(db=db)
    assert "receipts report --db" in ran.out
    assert all(command.strip() in text for text in (report.gate_note, report.to_markdown()))
    assert "--db FILE" in report.summary_only().to_markdown()


def test_skill_is_not_claimed_if_missing_answers_could_bring_it_within_chance():
    assert "missing answers leave it open" in concluded({"A": "P" * 24 + "E" * 16})
    assert "its score beats" in conclusion(receipts.load_report(put_run("P" * 38 + "EE", "B")))


def test_skill_over_a_smaller_run_says_how_many_cases_it_rests_on():
    small = put_run("WW------", "B")
    [run] = receipts.load_report(put_run("P" * 8, "A"), baseline=small).runs
    assert "Skill rests only on the 2 cases that its baseline has too." in run.caveats


def test_no_more_cases_are_asked_for_when_there_were_enough():
    concluded(dict.fromkeys("AB", "PPPW" * 25))
    assert conclusion(receipts.load_report(difference=0.5)).endswith("50 points would probably have shown.")


def test_a_limit_is_said_once_for_all_runs():
    concluded(dict.fromkeys("ABCD", "PPUW"))
    report = receipts.load_report()
    for text in (report.to_text(), report.to_markdown(), report.to_html()):
        assert " ".join(text.split()).count(report.comparison.limits[-1].text) == 1


def test_a_judge_whose_replies_are_unusable_is_warned_of_even_on_wrong_answers(cli, serve):
    wrong = [toy.answer(toy.verdict_of(n + 1), case=f"c{n}") for n in range(4)]
    toy.write_lines("a.jsonl", wrong)
    ran = cli("grade", toy.write_toy(), "a.jsonl", *judged_by(serve(lambda request: '{"claims": []}')))
    assert "4 answers got no usable ruling" in ran.out


def test_show_names_the_runs_that_have_a_case(cli):
    whole = put_run("PPPP", "A")
    put_run("PP--", "B")
    assert f"these runs have one: {whole} (A)" in cli("show", "latest", "C3").err


def test_a_difference_stays_within_what_its_metric_allows():
    concluded({"A": "PPPW", "B": "PWPP"})
    [pair] = receipts.compare().pairs
    assert (pair.auc.low, pair.auc.high) == (-1, 1)
    assert max(-pair.balanced_accuracy.low, pair.balanced_accuracy.high) <= 1
    assert max(-pair.brier_skill.low, pair.brier_skill.high) <= 4


def test_show_leads_with_the_result_and_finds_a_case_in_any_capitals(cli):
    put_run("UP", corpus=corpus_of(2, lambda n: {"id": f"CREDENCE{n}"}))
    lines = cli("show", "m", "credence0").out.splitlines()
    assert (lines[0], lines[1][:12]) == ("m on CREDENCE0: undefended", "Verdict: yes")
    assert "did you mean CREDENCE0" in cli("show", "m", "credenc0").err
