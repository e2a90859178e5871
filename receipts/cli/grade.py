"""`grade`, `regrade` and `export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from receipts.api.option_groups import USED_BY
from receipts.cli.app import app
from receipts.cli.options import CorpusName, Db, Json, with_flags
from receipts.cli.output import emit, print_json, resumable


@app.command()
@with_flags(USED_BY["grade"])
def grade(
    corpus: CorpusName,
    answers: Annotated[
        str,
        typer.Argument(
            help="A file of answers or raw replies, an export or an Inspect log, here or in the corpus's "
            "folder; or copying-control, which knows every outcome and only copies sentences."
        ),
    ],
    model: Annotated[
        str | None, typer.Option("--model", "-m", metavar="NAME", help="For lines that name no model.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Grade answers made elsewhere.

    An export keeps its own settings and rulings, unless --judge is given. Its sources, dates and quotes are
    checked again.
    """
    with resumable(as_json=as_json):
        from receipts.api import grade as api

        emit(api.grade(corpus or "", answers, model=model, **options), as_json=as_json)


@app.command()
@with_flags(USED_BY["regrade"])
def regrade(
    runs: Annotated[
        list[str] | None, typer.Argument(help="Ids, models or latest. [default: every run]")
    ] = None,
    corpus: Annotated[
        str | None, typer.Option(metavar="DIR", help="Take new or corrected outcomes from here.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Grade stored answers again, without asking for any.

    Each run keeps its own judge, reader and rules, unless others are given here.
    """
    with resumable(as_json=as_json):
        from receipts.api import grade as api

        emit(api.regrade(runs or (), corpus=corpus, **options), as_json=as_json)


@app.command()
def export(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write, as JSON.")],
    runs: Annotated[
        list[str] | None, typer.Argument(help="Ids, models or latest. [default: every run]")
    ] = None,
    labels: Annotated[
        list[str] | None,
        typer.Option("--label", metavar="NAME", help="A run's name in the file. Give one for each run."),
    ] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Write runs to one file that others can check.

    It holds answers, rulings and settings, but no source text beyond the quotes, and no key. Anyone with the
    same corpus gets the same figures from `receipts grade CORPUS FILE`, without paying.
    """
    from receipts.api import export as api

    path = api.export(runs or (), out=out, labels=labels or (), db=db)
    if as_json:
        print_json({"out": str(path)})
    else:
        print(f"Wrote {path}. To check it: receipts grade CORPUS {path}")
