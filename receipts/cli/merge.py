"""`merge`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from receipts.cli.app import app
from receipts.cli.flags import Json
from receipts.cli.output import print_json
from receipts.text.safe import printable


@app.command()
def merge(
    databases: Annotated[list[Path], typer.Argument(help="The databases to add. They are only read.")],
    db: Annotated[
        Path | None,
        typer.Option("--db", "--out", metavar="FILE", help="The database to add to. [default: receipts.db]"),
    ] = None,
    as_json: Json = False,
) -> None:
    """Join databases, such as those of a run's shards."""
    from receipts.api import merging

    result = merging.merge(databases, db=db)
    for warning in result.warnings:
        print(f"Warning: {printable(warning)}", file=sys.stderr)
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        print(f"Answers added to {result.db}: {result.added}")
