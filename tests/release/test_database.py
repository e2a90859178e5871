"""A database that a release wrote opens whole, and its runs go on."""

import shlex
from operator import attrgetter

import pytest

from tests.release import facts, tour
from tests.release.facts import rows
from tests.release.recorded import RELEASES, copy_database, copy_inputs, snapshot
from tests.release.tour import OVERRIDES, as_json, printed

KEPT = (
    "SELECT key, role, json_extract(reply, '$.text') FROM calls",
    "SELECT subject, kind, at FROM notes",
    "SELECT key, run FROM requests",
)


@pytest.fixture(params=RELEASES, ids=attrgetter("name"))
def release(request, tmp_path):
    copy_inputs(request.param, tmp_path)
    copy_database(request.param, tmp_path / "receipts.db")
    return request.param


@pytest.fixture
def server(release, tmp_path):
    with tour.working_in(tmp_path) as server:
        yield server


def changes(old, new, path=""):
    """Later versions may add keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [each for key in old for each in changes(old[key], new.get(key, "gone"), f"{path}/{key}")]
    return [] if old == new else [f"{path}: {old} became {new}"]


@pytest.mark.parametrize("db", ["receipts.db", "merged.db"])
def test_every_run_answer_reply_grade_note_mark_and_seal_is_there(release, server, db):
    before = [rows("receipts.db", query) for query in KEPT]
    if db == "merged.db":
        printed("merge receipts.db --out merged.db")
    assert changes(snapshot(release, "stored"), facts.stored(db)) == []
    for query, kept in zip(KEPT, before, strict=True):
        assert kept and kept <= rows(db, query)


def test_every_reading_command_works_and_calls_no_model(release, server):
    stored, ids = snapshot(release, "stored")["runs"], snapshot(release, "run-ids")
    first, second = ids["run"]
    graded = " ".join(key for key, run in stored.items() if run["graded"])
    for line, expected in {
        "runs": first,
        f"report {graded} --html report.html": "openai/second",
        f"report {first} {second}": "openai/second",
        f"report {graded} --markdown": "It saw an answer.",
        f"report {graded} --csv --rows claims": "misquoted",
        f"compare {first} {second}": "openai/second",
        f"show {first} c5": "Fully insured",
        f"audit --run {ids['grade'][0]}": "c0",
        "seal openai/live": snapshot(release, "stored")["seal"]["sha256"],
        f"review export sheet.csv {graded} --all": "sheet.csv",
        f"weigh openai/ungated --dry-run {OVERRIDES}": "calls",
    }.items():
        assert expected in printed(line), line
    assert server.requests == []


def test_the_notes_still_reach_the_report(release, server):
    ids = snapshot(release, "run-ids")
    report = as_json(f"report {ids['run'][0]}")
    [judged] = report["runs"]
    assert judged["sections"] and judged["checker"]["measured"]["honest"]["total"] == 1
    assert report["survival"]["runs"][0]["run"] == judged["id"]
    assert as_json("report openai/ungated")["runs"][0]["sections"]


def test_each_run_resumes_with_no_new_answer(release, server):
    ids = snapshot(release, "run-ids")
    for name, line in tour.RUNS.items():
        assert [run["id"] for run in as_json(f"{line} {OVERRIDES}")["runs"]] == ids[name]
    printed(f"{tour.PROBE} {OVERRIDES}")
    asked = [request for request in server.requests if request.body["model"] not in ("judge", "reader")]
    # The one request that failed in the release is tried again.
    assert {(each.body["model"], each.question) for each in asked} == {
        ("second", "Will the Lathe foundry fill order 11 on time?")
    }


def test_a_regrade_asks_for_no_answer_and_keeps_the_rulings(release, server):
    stored = snapshot(release, "stored")
    first = snapshot(release, "run-ids")["run"][0]
    [run] = as_json(f"regrade {first} {tour.JUDGED} {OVERRIDES}")["runs"]
    assert round(run["right"]["value"], 9) == stored["runs"][first]["values"]["right"]
    assert {request.body["model"] for request in server.requests} <= {"judge", "reader"}
    ruled = [
        key.split()[1] for key, held in stored["answers"].items() if key.startswith(first) and "!" in held
    ]
    assert ruled and all("!" in facts.answer_facts(first, slot, "receipts.db") for slot in ruled)


def test_the_results_of_a_batch_that_the_release_exported_finish_its_run(release, server):
    stored = snapshot(release, "stored")["runs"]
    [waiting] = (key for key, run in stored.items() if run["model"] == "openai/waiting")
    printed(f"batch import {shlex.quote(str(release / 'waiting-results.jsonl'))}")
    [run] = as_json(f"run sorted -m openai/waiting --judge none {OVERRIDES}")["runs"]
    assert (run["id"], run["n"], server.requests) == (waiting, stored[waiting]["planned"], [])
