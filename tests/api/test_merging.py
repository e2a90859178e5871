import csv
import shutil
from pathlib import Path

import pytest

from tests import toy
from tests.judged import write_answers
from tests.scripted import Http
from tests.toy import against, write_toy


@pytest.mark.parametrize("first", [0, 1])
def test_merged_shards_are_the_whole_run(cli, serve, first):
    server = serve(toy.right)
    command = ("run", write_toy(n=7), *against(server), "--repeats", 2)
    for part in range(first, first + 3):
        assert cli(*command, "--shard", f"{part}/3", "--db", f"{part % 3}.db").code == 0
    assert len(server.requests) == 14
    assert "has 10 of its 14 answers" in cli("merge", "0.db", "1.db").err
    merged = cli("merge", "0.db", "1.db", "2.db", "--json").json
    assert (merged["added"], merged["warnings"]) == (4, [])
    assert cli(*command, "--json").run["counts"]["proven"] == len(server.requests) == 14


def test_an_answer_replaces_an_error_but_never_another_answer(cli, serve):
    server = serve(lambda request: Http(500) if toy.number_of(request) else toy.right(request))
    command = ("run", write_toy(n=2), *against(server), "--retries", 0)
    cli(*command)
    server.script = lambda request: toy.answer("no")
    cli(*command, "--db", "other.db")
    assert "1 answer to cases already answered" in cli("merge", "other.db").err
    assert cli("report", "--json").run["counts"]["proven"] == 2


@pytest.mark.parametrize("shard", ["4/3", "1/0", "2", "-1/3"])
def test_a_bad_shard_is_refused(cli, shard):
    ran = cli("run", write_toy(), "--shard", shard)
    assert ran.code == 2 and "I/N" in ran.err


def test_rulings_made_on_a_copy_are_applied_by_the_merge(cli):
    cli("grade", write_toy(n=1), write_answers([toy.answer("yes")]), "--judge", "none")
    shutil.copy("receipts.db", "copy.db")
    cli("review", "export", "sheet.csv", "--all", "--db", "copy.db")
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    next(row for row in rows if toy.QUOTES[0] in row.values())["ruling"] = "contradicted"
    with Path("sheet.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    assert cli("review", "import", "sheet.csv", "--reviewer", "someone", "--db", "copy.db").code == 0
    assert cli("report", "--json").run["counts"]["proven"] == 1
    cli("merge", "copy.db")
    assert cli("report", "--json").run["counts"]["undefended"] == 1
