"""Cases asked before they resolve."""

import hashlib
import json
import sqlite3
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests import toy
from tests.toy import against, case_row, write_lines, write_toy

TODAY = datetime.now(UTC).date()
LATER = str(TODAY - timedelta(days=1))
"""After the answers, which are given a month ago."""
FUTURE = str(TODAY + timedelta(days=30))


class MonthAgo(datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime.now(tz) - timedelta(days=30)


@pytest.fixture
def asked(cli, serve, monkeypatch):
    server = serve(toy.right)
    with monkeypatch.context() as patch:
        patch.setattr("receipts.domain.call.datetime", MonthAgo)
        run = cli("run", write_toy(outcome=None), *against(server), "--json").run
    server.close()
    return run


def resolve(*outcomes, **changes):
    rows = [case_row(number, outcome=outcome, **changes) for number, outcome in enumerate(outcomes)]
    write_lines("toy/cases.jsonl", rows)


def test_unresolved_cases_are_in_no_rate_and_are_sealed(cli, asked):
    assert (asked["n"], asked["pending"], asked["right"]) == (0, 4, None)
    seal = cli("seal", "--out", "sealed.jsonl", "--json").json
    assert seal["sha256"] == hashlib.sha256(Path("sealed.jsonl").read_bytes()).hexdigest()
    assert seal["sha256"] in str(asked["sections"]) and seal["sha256"] in cli("regrade").out


def test_regrade_finds_the_outcomes_and_leaves_out_those_public_first(cli, asked):
    seal = cli("seal", "--json").json
    resolve(
        {"verdict": "yes", "date": LATER},
        {"verdict": "no", "date": "2021-06-01"},
        {"verdict": "no", "date": "2021-06-01", "public": LATER},
        None,
    )
    run = cli("regrade", "--json").run
    assert [case["status"] for case in run["cases"]] == ["proven", "void", "wrong", "pending"]
    assert (run["id"], run["n"]) == (asked["id"], 2)
    assert cli("seal", "--json").json == seal


def test_a_changed_question_takes_no_outcome(cli, asked):
    resolve({"verdict": "yes", "date": LATER}, question="Will another foundry open?")
    ran = cli("regrade", "--corpus", "toy")
    assert ran.code == 2 and "question of case 'c0' has changed" in ran.err


def test_a_changed_answer_breaks_the_seal(cli, asked):
    with sqlite3.connect("receipts.db") as connection:
        connection.execute("UPDATE attempts SET body = json_set(body, '$.answer.verdict', 'yes')")
    for command in ("seal", "regrade"):
        ran = cli(command)
        assert ran.code == 1 and "changed since they were sealed" in ran.err
    assert "no longer match the seal" in departures(cli("report", "--json").run)


def departures(run):
    assert all(any(each in caveat for caveat in run["caveats"]) for each in run["plan"]["departures"])
    return " ".join(run["plan"]["departures"])


@pytest.mark.parametrize("flags", [(), ("--corpus", "toy")])
def test_an_outcome_dated_in_the_future_is_refused(cli, asked, flags):
    resolve({"verdict": "yes", "date": LATER}, {"verdict": "no", "date": FUTURE})
    ran = cli("regrade", *flags)
    assert ran.code == 2 and "in the future" in ran.err and f"c1 ({FUTURE})" in ran.err
    assert cli("report", "--json").run["pending"] == 4


def test_the_digest_covers_the_plan(cli, asked):
    cli("seal", "--out", "sealed.jsonl")
    lines = [json.loads(line) for line in Path("sealed.jsonl").read_text().splitlines()]
    plan = lines[0]["plan"]
    assert plan["cases"] == [line["case"] for line in lines] and plan["grading"]["penalty"] == "1"
    with sqlite3.connect("receipts.db") as connection:
        connection.execute("UPDATE notes SET body = json_set(body, '$.data.plan.metric', 'right')")
    assert cli("seal").code == 1


def test_a_report_lists_each_departure_from_the_plan(cli, asked):
    resolve(*({"verdict": toy.verdict_of(number), "date": LATER} for number in range(4)))
    assert departures(cli("regrade", "--json").run) == ""
    resolve({"verdict": "yes", "date": LATER}, excluded="It went badly.")
    run = cli("regrade", "--corpus", "toy", "--penalty", 0, "--min-claims", 1, "--json").run
    assert run["plan"]["departures"] == [
        "Cases excluded after they were answered: 1 of 4.",
        "The penalty is 0, but the plan has 1.",
        "The minimum of claims is 1, but the plan has 2.",
    ]
    assert departures(run) and "The penalty is 0" in " ".join(cli("report").out.split())


def test_the_plan_can_be_amended_only_before_any_outcome(cli, asked):
    first = cli("seal", "--json").json
    cli("seal", "--metric", "proven")
    amended = cli("seal", "--analysis-date", FUTURE, "--json").json
    assert amended["sha256"] != first["sha256"] and amended["plan"]["metric"] == "proven"
    for flags in (("--metric", "luck"), ("--against", "latest"), ("--analysis-date", "soon")):
        assert cli("seal", *flags).code == 2
    resolve({"verdict": "yes", "date": LATER})
    found = departures(cli("regrade", "--json").run)
    assert "1 outcome may have been public" in found and "before the planned date" in found
    ran = cli("seal", "--metric", "right")
    assert ran.code == 2 and "already ended" in ran.err
