"""No command overwrites a database or an input, and no output is left half-written."""

from pathlib import Path

import pytest

from receipts.domain.errors import InputError
from receipts.files.output import write_output
from tests import toy
from tests.judged import write_answers

COMMANDS = {
    "seal": "seal --out",
    "batch": "batch export toy -m openai/gpt-4o --judge none --out",
    "judge's batch": "batch export --run latest --judge openai/gpt-4o --out",
    "export": "export latest --out",
    "report": "report --html",
    "review": "review export --all",
}


@pytest.mark.parametrize("target", ["receipts.db", "link.csv", "toy/cases.jsonl"])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_database_or_a_corpus_is_never_an_output(cli, command, target):
    cli("grade", toy.write_toy(n=1, outcome=None), write_answers([toy.answer("yes")]), "--judge", "none")
    Path("link.csv").symlink_to("receipts.db")
    before = Path(target).read_bytes()
    ran = cli(*COMMANDS[command].split(), target)
    assert ran.code == 2 and Path(target).read_bytes() == before


def test_a_failed_write_leaves_the_old_file_and_nothing_else():
    def pieces():
        yield "new"
        raise OSError(28, "No space left on device")

    Path("report.html").write_text("old")
    with pytest.raises(InputError, match="No space left"):
        write_output("report.html", pieces())
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"report.html": "old"}


def test_an_input_is_known_under_any_name():
    Path("in.csv").write_text("id")
    Path("same.csv").hardlink_to("in.csv")
    with pytest.raises(InputError, match="an input"):
        write_output("same.csv", "", inputs=["in.csv"])
