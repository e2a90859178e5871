"""The copying control."""

import sqlite3
from contextlib import closing

from receipts.runner.control import control_results
from receipts.store import Store
from tests import toy
from tests.judged import judge_by, judged_by, statuses, tagged, write_answers


def stored(sql):
    with closing(sqlite3.connect("receipts.db")) as db, db:
        return db.execute(sql).fetchall()


def control_statuses():
    with Store("receipts.db") as store:
        [run] = store.runs.all()
        results = control_results(store, run, store.documents.corpus(run.grader.corpus_hash))
    return [result.grade.status for result in results]


def test_grading_stores_the_control_and_reading_works_it_out_without_writing(cli):
    cli("grade", toy.write_toy(), write_answers([toy.answer("no")] * 3), "--judge", "none")
    assert control_statuses() == ["proven"] * 3 and len(stored("SELECT * FROM judgements")) == 1
    stored("DELETE FROM judgements")
    assert control_statuses() == ["proven"] * 3 and cli("report").code == 0
    assert stored("SELECT * FROM judgements") == []


def test_the_controls_answers_can_be_put_to_a_judge(cli, serve):
    server = serve(lambda request: judge_by()(request) | {"finding": "does_not_follow"})
    run = cli("grade", toy.write_toy(), "copying-control", *judged_by(server), "--json").run
    assert (run["model"], run["right"]["value"], statuses(run)) == ("copying-control", 1, ["undefended"] * 4)
    assert all(len(tagged(request, "quote")) == 2 for request in server.requests)
