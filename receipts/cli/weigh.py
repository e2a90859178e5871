"""`weigh`."""

from typing import Annotated, Any

import typer

from receipts.cli import flags
from receipts.cli.app import app
from receipts.cli.flags import Json, with_flags
from receipts.cli.output import emit, resumable

_OWN = ("prompts", "input_price", "output_price")
_ASKING = tuple(flag for flag in (*flags.RULES, *flags.SAMPLING) if flag.name in _OWN)


@app.command()
@with_flags(_ASKING, flags.PACE, flags.REACH, flags.STUDY)
def weigh(
    run: Annotated[str, typer.Argument(help="An id, a model or latest.")] = "latest",
    model: Annotated[
        str | None,
        typer.Option("--model", "-m", metavar="MODEL", help="The model to ask. [default: the run's]"),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say how many calls it would take.")
    ] = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Find how much a run's forecasts lean on leaked claims: the Shapley form of the leak share.

    The model is asked again with every subset of an answer's claims, which is 16 calls for four claims with a
    leak among them. The number of calls is stated first.
    """
    with resumable(as_json=as_json):
        from receipts.api import leak_weights

        emit(leak_weights.weigh(run, model=model, dry_run=dry_run, **options), as_json=as_json)
