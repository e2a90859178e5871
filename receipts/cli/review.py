"""`review export` and `review import`."""

from pathlib import Path
from typing import Annotated

import typer

from receipts.cli.app import group
from receipts.cli.flags import Db, Json
from receipts.cli.output import emit, print_json
from receipts.text.safe import printable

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
