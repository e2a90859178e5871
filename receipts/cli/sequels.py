"""The `corpus sequels` command."""

from pathlib import Path
from typing import Annotated

import typer

from receipts.cli.app import corpus_app
from receipts.cli.corpus import _pairs
from receipts.cli.options import Json
from receipts.cli.output import emit


@corpus_app.command()
def sequels(
    tables: Annotated[
        list[Path], typer.Argument(metavar="FILE_OR_FOLDER...", help="CSV, TSV, workbooks or R data files.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write the corpus to.")],
    columns: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="FIELD=COLUMN", help="Name a field's column. May be repeated."),
    ] = None,
    outcome: Annotated[str, typer.Option(metavar="TEXT", help="The outcome, if the table names none.")] = "",
    treatment: Annotated[str, typer.Option(metavar="TEXT", help="The treatment, likewise.")] = "",
    per_review: Annotated[
        int | None, typer.Option(metavar="N", help="Cases from one review, at most.")
    ] = None,
    balance: Annotated[bool, typer.Option("--balance", help="Keep as many successes as failures.")] = False,
    show_names: Annotated[
        bool, typer.Option("--show-names", help="Show study names, as a control for recognition.")
    ] = False,
    seed: Annotated[int, typer.Option(metavar="S", help="The seed for choosing and ordering cases.")] = 0,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet to read.")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="The text files' encoding.")] = None,
    as_json: Json = False,
) -> None:
    """Make cases from meta-analysis tables: earlier trials are the evidence for a later one."""
    from receipts.api.sequels import make_sequels

    result = make_sequels(
        tables,
        out,
        columns=_pairs("--map", "FIELD=COLUMN", columns),
        outcome=outcome,
        treatment=treatment,
        per_review=per_review,
        balance=balance,
        show_names=show_names,
        seed=seed,
        sheet=sheet,
        encoding=encoding,
    )
    emit(result, as_json=as_json)
