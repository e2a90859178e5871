"""The commands for runs that are done elsewhere: `batch` and `merge`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from receipts.api.option_groups import USED_BY
from receipts.cli.app import app, group
from receipts.cli.options import CorpusName, Json, ModelNames, with_flags
from receipts.cli.output import emit, print_json, resumable
from receipts.text.display import printable

batch_app = group("batch", "Send a run, or its judging, through a batch service.")


@batch_app.command("export")
@with_flags(USED_BY["export_batch"])
def export_requests(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The JSONL file to write.")],
    corpus: CorpusName = None,
    models: ModelNames = None,
    runs: Annotated[
        list[str] | None,
        typer.Option(
            "--run", metavar="RUN", help="Write the judge's requests for this stored run. Repeatable."
        ),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Write the requests that a run still needs: for its answers or, with --run, for its judge."""
    from receipts.api import batch

    count, files = batch.write_batch(corpus, models, out, runs or (), **options)
    if as_json:
        print_json({"requests": count, "file": str(out), "files": list(map(str, files))})
    else:
        print(
            f"Requests written to {', '.join(map(str, files))}: {count}"
            if count
            else "No more requests are needed."
        )


@batch_app.command("import")
@with_flags(USED_BY["import_batch"])
def import_results(
    results: Annotated[list[Path], typer.Argument(help="The service's files of results and of errors.")],
    as_json: Json = False,
    **options: Any,
) -> None:
    """Store a batch's results, in any order, and grade them."""
    with resumable(as_json=as_json):
        from receipts.api import batch

        emit(batch.import_batch(results, **options), as_json=as_json)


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
    from receipts.api import merge as api

    result = api.merge(databases, db=db)
    for warning in result.warnings:
        print(f"Warning: {printable(warning)}", file=sys.stderr)
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        print(f"Answers added to {result.db}: {result.added}")
