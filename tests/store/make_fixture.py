"""Write the fixture for a new database format: `python -m tests.store.make_fixture`.

Its answers come from a scripted server. A fixture that has been released is never written again.
"""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import receipts
from receipts.store.connection import MIGRATIONS
from tests import toy
from tests.scripted import Http, Say, ScriptedServer

REPLIES = [toy.answer("yes"), toy.answer("no", claims=[]), toy.answer("no"), Say(None), Http(500)]


def main():
    folder = Path(__file__).parent.resolve() / "released" / f"format-{len(MIGRATIONS)}"
    folder.mkdir(parents=True)
    os.chdir(folder)
    corpus = toy.write_toy("corpus", n=len(REPLIES))
    answers = toy.write_lines(corpus / "answers.jsonl", [toy.answer("yes", case="c0", memory="A note.")])
    server = ScriptedServer(lambda request: REPLIES[toy.number_of(request)])
    options = {"api_base": server.url, "judge": "none", "retries": 0, "quiet": True}
    [asked] = receipts.run(corpus, "openai/scripted", **options).runs
    [imported] = receipts.grade(corpus, answers, judge="none").runs
    with TemporaryDirectory() as scratch:
        [live] = receipts.run(toy.write_toy(scratch, n=1, outcome=None), "openai/scripted", **options).runs
    receipts.mark(imported.id, "superseded", "kept as a fixture")
    kept = {"model", "n", "counts", "ladder", "usage", "cases"}
    expected = {
        "runs": {run.id: run.model_dump(mode="json", include=kept) for run in (asked, imported, live)},
        "shown": receipts.show(asked.id, "c0").to_dict(),
        "seal": receipts.seal(live.id).model_dump(exclude={"document"}),
    }
    with closing(sqlite3.connect("receipts.db", isolation_level=None)) as connection:
        connection.execute("UPDATE runs SET body = json_set(body, '$.corpus_folder', 'moved')")
        connection.execute("VACUUM")
    Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
