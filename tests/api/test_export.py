"""An export lets others reach the same figures without paying."""

import csv
import json
from pathlib import Path

import pytest

import receipts
from tests import toy
from tests.judged import answer_with, judge_by, judged_by, statuses, write_answers
from tests.toy import write_toy

UNQUOTED = "The owners gave their final account of the foundry's first year"
FIGURES = ("n", "counts", "right", "proven", "gap", "score", "ladder", "provisional")


def figures(run):
    return [run.get(key) for key in FIGURES], [
        (case["status"], len(case["reasons"])) for case in run["cases"]
    ]


@pytest.fixture
def judge(serve):
    script = judge_by(bold="unsupported", leap="does_not_follow")
    return serve(lambda request: script(request) | {"reason": f"It passes over “{UNQUOTED}”, plainly."})


@pytest.fixture
def original(cli, judge, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret-123456")
    misquoted = toy.answer("no", claims=[toy.claim(0, "no", quote="The furnace is an odd design indeed")])
    answers = [
        answer_with(0, "The pilot went well."),
        answer_with(1, "A bold claim."),
        answer_with(2, "The pilot went well.", argument="A leap."),
        misquoted,
        toy.answer("no"),
        {"reply": "No idea."},
    ]
    ran = cli("grade", write_toy(n=6), write_answers(answers), *judged_by(judge), "--penalty", 2, "--json")
    assert statuses(ran.run) == ["proven", *["undefended"] * 3, "wrong", "no_answer"]
    assert cli("export", "latest", "--out", "study.json", "--label", "ours").code == 0
    judge.requests.clear()
    return ran.run


def edit(change):
    study = json.loads(Path("study.json").read_text())
    change(study["runs"][0])
    Path("study.json").write_text(json.dumps(study, indent=4, sort_keys=True))


def test_an_export_gives_the_same_figures_with_no_call_and_says_that_it_is_imported(cli, judge, original):
    ran = cli("grade", "toy", "study.json", "--db", "theirs.db", "--json")
    assert figures(ran.run) == figures(original) and "Warning" not in ran.err
    assert ran.run["model"] == "ours" and ran.run["setup"]["grader"]["imported"]
    assert "export" in " ".join(ran.run["caveats"])
    assert figures(cli("regrade", "--db", "theirs.db", "--json").run) == figures(original)
    assert cli("regrade", "--db", "theirs.db", "--min-claims", 3, "--json").run["counts"]["proven"] == 0
    assert not judge.requests


def test_an_export_holds_no_key_address_or_unquoted_source_text(judge, original):
    text = Path("study.json").read_text()
    assert len(text.splitlines()) == 10 and "It passes over “[source text]”, plainly." in text
    for secret in ("sk-secret", str(judge.server_port), "final account", "old design", "Prices have"):
        assert secret not in text


def test_quotes_and_dates_are_checked_again(cli, original):
    def forge(run):
        run["answers"][0]["answer"]["claims"][0]["source"] = "result-0"
        forged = run["answers"][3]
        forged["rulings"]["claims"][0]["status"] = "ok"

    edit(forge)
    ran = cli("grade", "toy", "study.json", "--db", "theirs.db", "--json")
    assert [ran.run["cases"][at]["claims"][0]["status"] for at in (0, 3)] == ["too_late", "misquoted"]
    assert "1 answer of ours did not get the status" in ran.err


def test_a_named_judge_replaces_the_imported_rulings(cli, serve, original):
    ran = cli("grade", "toy", "study.json", *judged_by(serve(judge_by())), "--json")
    assert ran.run["counts"]["proven"] == 3 and not ran.run["setup"]["grader"]["imported"]


def test_another_corpus_or_a_damaged_file_is_refused(cli, original):
    ran = cli("grade", write_toy("other", n=7), "study.json")
    assert ran.code == 2 and "different corpus" in ran.err
    edit(lambda run: run["answers"][0].pop("rulings"))
    ran = cli("grade", "toy", "study.json")
    assert ran.code == 2 and "one ruling for each claim" in ran.err
    assert cli("export", "--out", "receipts.db").code == 2


def test_several_runs_come_back_from_the_corpuss_folder_with_their_names_and_metrics(cli, judge):
    def agent(prompt):
        named = [toy.claim(at, "yes", source=name) for at, name in enumerate(("pilot-0", "supply-0"))]
        return toy.answer("yes") if prompt.sources else toy.answer("yes", claims=named, argument="A leap.")

    modes, judging = ("pack", "memory", "ungated"), {"judge": "openai/judge", "judge_api_base": judge.url}
    made = [receipts.run(write_toy(n=3), agent, evidence=mode, quiet=True, **judging) for mode in modes]
    receipts.export(out="toy/study.json", labels=modes)
    judge.requests.clear()
    runs = cli("grade", "toy", "study.json", "--db", "theirs.db", "--json").json["runs"]
    originals = {mode: figures(each.to_dict()["runs"][0]) for mode, each in zip(modes, made, strict=True)}
    assert {run["model"]: figures(run) for run in runs} == originals and originals["pack"] != originals[
        "memory"
    ]
    assert all(run["setup"]["grader"]["imported"] for run in runs) and not judge.requests


@pytest.mark.parametrize("evidence", ["search", "memory", "ungated"])
def test_the_evidence_mode_and_marks_are_kept(evidence):
    def agent(prompt):
        if prompt.search:
            prompt.search("pilot castings"), prompt.search("alloy")
        ids = [toy.claim(at, "yes", source=name) for at, name in enumerate(("pilot-0", "supply-0"))]
        return toy.answer("yes", claims=ids) if evidence == "memory" else toy.answer("yes")

    receipts.run(write_toy(n=1), agent, evidence=evidence, judge="none", quiet=True)
    receipts.mark("latest", "superseded", "an old prompt")
    [run] = receipts.grade("toy", receipts.export(out="study.json"), db="theirs.db", quiet=True).runs
    assert (run.setup.asking.evidence, run.counts["proven"]) == (evidence, 1)
    assert [mark.reason for mark in run.marks] == ["an old prompt"]


def reimported():
    """The stored run, and the same run from its export in another database."""
    theirs = receipts.grade("toy", receipts.export(out="study.json"), db="theirs.db", quiet=True)
    return [report.to_dict()["runs"][0] for report in (receipts.load_report(), theirs)]


def test_rulings_by_people_stand_and_are_named_as_theirs(judge, cli):
    cli("grade", write_toy(n=1), write_answers([answer_with(0, "A bold claim.")]), *judged_by(judge))
    receipts.export_review("sheet.csv")
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"ruling": row["choices"].split(" / ")[0]} for row in csv.DictReader(file)]
    with Path("sheet.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    receipts.import_review("sheet.csv")
    ours, theirs = reimported()
    assert figures(ours) == figures(theirs) and theirs["counts"]["proven"] == 1
    assert "people had overruled 1 ruling" in str(theirs["sections"])


def test_a_readers_confirmations_are_kept(cli, serve):
    def script(request):
        return {"verdict": "yes" if toy.QUOTES[0] in request.text else "cannot_tell", "probability": 0.7}

    answers = write_answers([toy.answer("yes"), toy.answer("no")])
    cli("grade", write_toy(n=2), answers, "--judge", "none", *judged_by(serve(script), "reader"))
    ours, theirs = reimported()
    assert figures(ours) == figures(theirs) and theirs["ladder"]["confirmed"] == 1
