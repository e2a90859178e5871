"""`runs`, `show` and `seal`."""

from pathlib import Path
from typing import Annotated

import typer

from receipts.cli.app import app
from receipts.cli.options import Db, Json
from receipts.cli.output import emit, print_json


@app.command()
def runs(db: Db = None, as_json: Json = False) -> None:
    """List the stored runs, oldest first."""
    from receipts.api import stored
    from receipts.render.console import console, render_table
    from receipts.render.wording import table
    from receipts.store.marks import labelled

    found = stored.runs(db=db)
    if as_json:
        print_json({"runs": [run.model_dump(mode="json") for run in found]})
        return
    rows = [
        (
            run.id,
            run.created_at[:16].replace("T", " "),
            labelled(run.model, run.marks),
            run.corpus,
            f"{run.setup.asking.evidence}, {run.setup.asking.condition}".removesuffix(", raw"),
            run.setup.grader.settings.judge.name,
            f"{run.graded} of {run.planned}" + (f", {run.errors} errors" if run.errors else ""),
        )
        for run in found
    ]
    listing = table(("run", "started (UTC)", "model", "corpus", "evidence", "judge", "graded"), rows)
    console().print(
        render_table(listing) if found else "There are no runs yet; make one with `receipts run`."
    )


@app.command()
def show(
    run: Annotated[str, typer.Argument(help="An id, a model or latest.")],
    case: Annotated[str, typer.Argument(help="A case's id, in any capitals.")],
    repeat: Annotated[int, typer.Option(metavar="K", help="Which repeat, counting from 0.")] = 0,
    prompt: Annotated[bool, typer.Option("--prompt", help="Add the exact prompt and the raw reply.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Show one answer: its verdict, its result, and each receipt with its status and reason."""
    from receipts.api import stored

    emit(stored.show(run, case, repeat=repeat, prompt=prompt, db=db), as_json=as_json)


@app.command()
def seal(
    run: Annotated[str, typer.Argument(help="An id, a model or latest.")] = "latest",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the sealed answers here.")] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Check and print the seal on answers to unresolved cases.

    The digest is the SHA-256 of the file that --out writes. Publish the digest now and the file later.
    """
    from receipts.api import stored

    found = stored.seal(run, db=db)
    if out:
        out.write_bytes(found.document.encode())
    if as_json:
        print_json(found.model_dump(exclude={"document"}))
    else:
        print(f"run {found.run}\nanswers {found.answers}\nsealed {found.sealed_at}\nsha256 {found.sha256}")
