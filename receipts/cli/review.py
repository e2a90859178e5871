"""The commands that check the grading: `review`, `calibrate`, `weigh` and `seal`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from receipts.api.option_groups import USED_BY
from receipts.cli.app import app, group
from receipts.cli.options import Db, Json, with_flags
from receipts.cli.output import emit, print_json, resumable
from receipts.text.display import printable

RunName = Annotated[str, typer.Argument(help="An id, a model or latest.")]

review_app = group("review", "Let people check and overrule the judge, and compare judges.")


@review_app.command("export")
def export_sheet(
    file: Annotated[Path, typer.Argument(help="The sheet to write: .csv, .tsv or .xlsx.")],
    runs: Annotated[
        list[str] | None, typer.Argument(help="Ids, models or latest. [default: every run]")
    ] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Only the first N rows.")] = None,
    shuffle: Annotated[bool, typer.Option("--shuffle", help="Put the rows in a random order.")] = False,
    everything: Annotated[
        bool,
        typer.Option(
            "--all", help="Also claims that failed at source, date or quote, and rows already ruled on."
        ),
    ] = False,
    answers: Annotated[
        int | None,
        typer.Option(metavar="N", help="Instead, N random right answers of each run, for the corrected gap."),
    ] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Write claims and answers to a spreadsheet, close calls first.

    The models' names, the outcomes and the judge's rulings on claims are hidden.
    """
    from receipts.api.review import export_review

    rows = export_review(
        file, runs or (), limit=limit, shuffle=shuffle, everything=everything, answers=answers, db=db
    )
    if as_json:
        print_json({"file": str(file), "rows": rows})
    else:
        print(printable(f"Rows written to {file}: {rows:,}."))
        print(
            "Fill in the column `ruling` with one of each row's choices, then use `receipts review import`."
        )
        if answers:
            print("Rule `defended` if the quotes support the claims and make a fair case for the verdict.")


@review_app.command("import")
def import_sheet(
    file: Annotated[Path, typer.Argument(help="An exported sheet with rulings filled in.")],
    reviewer: Annotated[str, typer.Option(metavar="NAME", help="Who ruled, for the log.")] = "",
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of a CSV file, such as cp1252. [default: detected]")
    ] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Apply people's rulings, and give the judge's error or the corrected gap.

    Rulings are logged, take effect at once and outlast any regrade. Rows with a blank ruling are skipped,
    and the ruling `withdraw` lifts an earlier one.
    """
    from receipts.api.review import import_review

    emit(import_review(file, reviewer=reviewer, encoding=encoding, db=db), as_json=as_json)


@review_app.command("judges")
def judges(run: RunName = "latest", db: Db = None, as_json: Json = False) -> None:
    """Show how often the judges that graded a run agree, and where they differ.

    Each `receipts regrade --judge` keeps the earlier judges' grades.
    """
    from receipts.api.review import compare_judges

    emit(compare_judges(run, db=db), as_json=as_json)


@app.command()
@with_flags(USED_BY["calibrate"])
def calibrate(
    file: Annotated[
        Path | None,
        typer.Argument(
            help="Labelled whole answers or claims: JSONL, CSV or xlsx. [default: those that ship]"
        ),
    ] = None,
    corpus: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Holds the cases and sources that FILE cites. [default: landmarks]"),
    ] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Only a seeded sample of N rows.")] = None,
    only: Annotated[
        str | None, typer.Option(metavar="SET", help="Only one of the sets that ship: answers or claims.")
    ] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Call no model: write the requests as a batch file.")
    ] = None,
    replies: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Call no model: read a batch's results.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Measure how often a judge passes sound and flawed answers or claims.

    A whole answer needs `answer` and `label` (sound, flawed or open). A claim needs `claim` and `supported`
    (yes or no), with `quote`, `source_text` or both. Reports on runs with the same judge state the result.
    """
    with resumable(as_json=as_json):
        from receipts.api import calibrate as api

        options |= {"corpus": corpus, "only": only, "export": export, "replies": replies or ()}
        options |= {} if limit is None else {"limit": limit}
        emit(api.calibrate(file, **options), as_json=as_json)


@app.command()
@with_flags(USED_BY["weigh"])
def weigh(
    run: RunName = "latest",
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


@app.command()
def seal(
    run: RunName = "latest",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the sealed document here.")] = None,
    metric: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The plan's primary metric: score, skill, proven, right or gap."),
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="RUN", help="The other run of the plan's primary comparison.")
    ] = None,
    analysis_date: Annotated[
        str | None, typer.Option(metavar="DATE", help="The planned date of the analysis.")
    ] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Check and print the seal on answers to unresolved cases and their analysis plan.

    The digest is the SHA-256 of the file that --out writes. Publish the digest now and the file later.
    Setting any part of the plan makes a new seal, with the run's present grading settings.
    """
    from receipts.api import seal as api
    from receipts.files.output import write_output
    from receipts.runner.seal import describe_plan

    plan: dict[str, Any] = {"metric": metric, "against": against, "analysis_date": analysis_date}
    found = api.seal(run, **plan, db=db)
    if out:
        write_output(out, found.document)
    if as_json:
        print_json(found.to_dict())
    else:
        print(f"run {found.run}\nanswers {found.answers}\nsealed {found.sealed_at}\nsha256 {found.sha256}")
        print(printable(describe_plan(found.plan)))
