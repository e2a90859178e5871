"""Cases asked before they resolve."""

import hashlib
import sqlite3
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests import toy
from tests.toy import against, case_row, write_lines, write_toy

TODAY = datetime.now(UTC).date()
LATER = str(TODAY + timedelta(days=30))


@pytest.fixture
def asked(cli, serve):
    server = serve(toy.right)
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
