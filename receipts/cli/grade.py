"""`grade` and `regrade`."""

from typing import Annotated, Any

import typer

from receipts.api.option_groups import USED_BY
from receipts.cli.app import app
from receipts.cli.options import CorpusName, Json, with_flags
from receipts.cli.output import emit, resumable


@app.command()
@with_flags(USED_BY["grade"])
def grade(
    corpus: CorpusName,
    answers: Annotated[str, typer.Argument(help="A JSONL file, or the name of one in the corpus's folder.")],
    model: Annotated[
        str | None, typer.Option("--model", "-m", metavar="NAME", help="For lines that name no model.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Grade answers made elsewhere."""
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

    Each run keeps its own judge, reader and rules, but for those given here.
    """
    with resumable(as_json=as_json):
        from receipts.api import grade as api

        emit(api.regrade(runs or (), corpus=corpus, **options), as_json=as_json)
