"""`overlap`."""

from typing import Annotated

import typer

from receipts.cli.app import app
from receipts.cli.flags import Json
from receipts.cli.output import emit


@app.command()
def overlap(
    benchmark: Annotated[str, typer.Argument(help="A text file with a prompt on each line, or a corpus.")],
    corpus: Annotated[str, typer.Argument(help="A folder, or the name of a corpus that ships.")],
    fail_on_contamination: Annotated[
        bool, typer.Option("--fail-on-contamination", help="Exit with 1 if any request is in fit or search.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Count how much of a benchmark is in each split of a corpus.

    It matches requests and trials, not strings. It prints counts, never a prompt, and writes nothing.
    """
    from receipts.api.overlap import overlap as count

    found = count(benchmark, corpus)
    emit(found, as_json=as_json)
    if fail_on_contamination and found.contaminated:
        raise typer.Exit(1)
