"""The commands that check the grading: `review`, `calibrate` and `weigh`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from receipts.cli import options as flags
from receipts.cli.app import app, group
from receipts.cli.options import Db, Json, with_flags
from receipts.cli.output import emit, print_json, resumable
from receipts.text.display import printable

review_app = group("review", "Let people overrule the checker, through a spreadsheet.")


@review_app.command("export")
def export_sheet(
    file: Annotated[Path, typer.Argument(help="The sheet to write: .csv, .tsv or .xlsx.")],
    runs: Annotated[
        list[str] | None, typer.Argument(help="Ids, models or latest. [default: every run]")
    ] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Only the first N rows.")] = None,
    shuffle: Annotated[
        bool, typer.Option("--shuffle", help="A random order, for a fair estimate of the checker's error.")
    ] = False,
    everything: Annotated[
        bool,
        typer.Option(
            "--all", help="Also claims that fell at source, date or quote, and rows already ruled on."
        ),
    ] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Write claims and arguments to a spreadsheet, close calls first.

    The models' names, the outcomes and the checker's statuses are hidden.
    """
    from receipts.api.review import export_review

    rows = export_review(file, runs or (), limit=limit, shuffle=shuffle, everything=everything, db=db)
    if as_json:
        print_json({"file": str(file), "rows": rows})
    else:
        print(printable(f"Rows written to {file}: {rows:,}."))
        print(
            "Fill in the column `ruling` with one of each row's choices, then use `receipts review import`."
        )


@review_app.command("import")
def import_sheet(
    file: Annotated[Path, typer.Argument(help="An exported sheet with rulings filled in.")],
    reviewer: Annotated[str, typer.Option(metavar="NAME", help="Who ruled, for the log.")] = "",
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Apply people's rulings, and give the checker's error for each model.

    Rulings are logged, take effect at once and outlast any regrade. Rows with a blank ruling are skipped,
    and the ruling `withdraw` lifts an earlier one.
    """
    from receipts.api.review import import_review

    emit(import_review(file, reviewer=reviewer, db=db), as_json=as_json)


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
        from receipts.api import calibrate as api

        sample: dict[str, Any] = {} if limit is None else {"limit": limit}
        emit(api.calibrate(file, corpus=corpus, **sample, **options), as_json=as_json)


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
        from receipts.api import weigh as api

        emit(api.weigh(run, model=model, dry_run=dry_run, **options), as_json=as_json)
