"""`report`."""

from typing import Annotated

import typer

from receipts.cli.app import app
from receipts.cli.flags import Db, Json
from receipts.cli.output import emit


@app.command()
def report(
    runs: Annotated[
        list[str] | None, typer.Argument(help="Ids, models or latest. [default: every run]")
    ] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Report on stored runs."""
    from receipts.api.reporting import load_report

    emit(load_report(runs or (), db=db), as_json=as_json)
