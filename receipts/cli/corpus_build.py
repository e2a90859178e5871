"""`corpus build`."""

from pathlib import Path
from typing import Annotated

import typer

from receipts.cli.app import corpus_app
from receipts.cli.flags import Json
from receipts.cli.output import emit
from receipts.cli.source import Online

_TRIALS = (
    "A table with the columns nct and decision_date, and if you like verdict, outcome_date and question."
)


@corpus_app.command()
def build(
    trials: Annotated[Path, typer.Argument(metavar="FILE", help=_TRIALS)],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    online: Online = False,
    abstracts: Annotated[int, typer.Option(metavar="N", help="Earlier abstracts for each case.")] = 6,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read dates such as 03/04/2015.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet to read.")] = None,
    as_json: Json = False,
) -> None:
    """Draft cases from ClinicalTrials.gov, with earlier abstracts from PubMed.

    No verdict is guessed: the command lists what a person must fill in.
    """
    from receipts.api.build import build_corpus

    built = build_corpus(trials, out, online=online, abstracts=abstracts, day_first=day_first, sheet=sheet)
    emit(built, as_json=as_json)
