"""What a released version wrote must open, whole, in every later one."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from receipts.store.connection import MIGRATIONS

RELEASED = sorted((Path(__file__).parent / "released").iterdir())


def is_within(old, new):
    """Later versions may add keys."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(key in new and is_within(old[key], new[key]) for key in old)
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


@pytest.fixture(params=RELEASED, ids=lambda folder: folder.name)
def expected(request):
    """What `make_fixture.py` saw when it wrote the database, which is now `receipts.db`."""
    shutil.copy(request.param / "receipts.db", "receipts.db")
    shutil.copytree(request.param / "corpus", "corpus")
    return json.loads((request.param / "expected.json").read_text())


def test_todays_format_has_a_fixture():
    assert RELEASED[-1].name == f"format-{len(MIGRATIONS)}"


def test_every_run_answer_and_seal_reads_as_it_did(cli, expected):
    runs = {run["id"]: run for run in cli("report", *expected["runs"], "--json").json["runs"]}
    assert is_within(expected["runs"], runs)
    assert is_within(expected["shown"], cli("show", expected["shown"]["run"], "c0", "--json").json)
    assert is_within(expected["seal"], cli("seal", expected["seal"]["run"], "--json").json)


def test_it_can_be_regraded_merged_and_drawn(cli, expected):
    assert cli("merge", "receipts.db", "--db", "new.db").code == 0
    regraded = cli("regrade", "--db", "new.db", "--json").json["runs"]
    assert {run["id"]: run["counts"] for run in regraded} == {
        key: run["counts"] for key, run in expected["runs"].items()
    }
    assert cli("report", "--html", "report.html").code == 0


def test_its_corpus_still_has_the_same_digest(cli, expected):
    answers = Path("corpus/answers.jsonl")
    assert cli("grade", "corpus", answers, "--judge", "none", "--json").run["id"] in expected["runs"]


@pytest.mark.parametrize(
    ("change", "message"),
    [("PRAGMA user_version = 99", "newer version"), ("PRAGMA application_id = 7", "not a Receipts database")],
)
def test_a_newer_or_foreign_database_is_refused_untouched(cli, expected, change, message):
    with closing(sqlite3.connect("receipts.db")) as connection:
        connection.execute(change)
    before = Path("receipts.db").read_bytes()
    for command in (["runs"], ["regrade"], ["grade", "corpus", "corpus/answers.jsonl"]):
        ran = cli(*command)
        assert ran.code == 2 and message in ran.err
    assert Path("receipts.db").read_bytes() == before


def test_what_is_not_a_database_is_named_and_none_is_made_by_reading(cli):
    Path("notes.txt").write_text("not a database " * 100)
    assert "not a database" in cli("runs", "--db", "notes.txt").err
    assert "there is no database" in cli("runs").err and not Path("receipts.db").exists()
