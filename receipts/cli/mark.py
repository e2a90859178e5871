"""`mark`."""

from typing import Annotated, Literal

import typer

from receipts.cli.app import app
from receipts.cli.flags import Db, Json
from receipts.cli.output import print_json
from receipts.text.safe import printable


@app.command()
def mark(
    run: Annotated[str, typer.Argument(help="An id, a model or latest.")],
    label: Annotated[
        Literal["contaminated", "superseded", "cleared"],
        typer.Argument(help="cleared lifts the earlier marks."),
    ],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. Reports show it.")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Mark a run as contaminated or superseded. It stays, unranked, and is labelled wherever it appears."""
    from receipts.api import reporting

    marks = reporting.mark(run, label, reason, db=db)
    if as_json:
        print_json({"marks": [each.model_dump(mode="json") for each in marks]})
    else:
        print(printable("\n".join(map(str, marks))) or "The run has no marks now.")
