"""Declare the `corpus sequels` command."""

from pathlib import Path
from typing import Any

from receipts.cli.command import argument, command, option
from receipts.cli.corpus import OUT, SHEET, parse_pairs


@command(
    "corpus sequels",
    argument("tables", "CSV, TSV, workbooks or R data files.", list[Path], metavar="FILE_OR_FOLDER..."),
    option("--map FIELD=COLUMN", "Name a field's column. May be repeated.", list[str], name="columns"),
    option("--outcome TEXT", "The outcome, if the table names none."),
    option("--treatment TEXT", "The treatment, if the table names none."),
    option("--per-review N", "The most cases to take from one review.", int),
    option("--balance", "Keep as many successes as failures."),
    option("--show-names", "Show study names, as a control for recognition."),
    option("--seed S", "The seed for choosing and ordering cases.", int, default=0),
    *(OUT, SHEET, "encoding"),
)
def sequels(columns: list[str] | None = None, **given: Any) -> object:
    """Make cases from meta-analysis tables.

    The earlier trials of one comparison and outcome are the evidence for a later one.
    """
    from receipts.api.authoring import make_sequels

    return make_sequels(columns=parse_pairs("--map", "FIELD=COLUMN", columns), **given)
