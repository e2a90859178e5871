"""`calibrate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from receipts.cli import flags
from receipts.cli.app import app
from receipts.cli.flags import Json, with_flags
from receipts.cli.output import emit, resumable

_JUDGE = tuple(flag for flag in (*flags.JUDGING, *flags.RULES) if flag.name.startswith(("judge", "prompts")))


@app.command()
@with_flags(_JUDGE, flags.REACH, flags.STUDY)
def calibrate(
    file: Annotated[
        Path | None,
        typer.Argument(help="Labelled claims: JSONL, CSV or xlsx. [default: the held-out landmark claims]"),
    ] = None,
    corpus: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Holds the cases and sources that FILE cites. [default: landmarks]"),
    ] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Only a seeded sample of N claims.")] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Measure how often the judge passes sound and unsound claims.

    FILE needs the columns claim and supported (yes or no), with quote, source_text or both. The result is
    kept in the database, and reports on runs with the same judge state it.
    """
    with resumable(as_json=as_json):
        from receipts.api import calibration

        sample: dict[str, Any] = {} if limit is None else {"limit": limit}
        emit(calibration.calibrate(file, corpus=corpus, **sample, **options), as_json=as_json)
