"""The commands that report on stored runs: `report`, `compare` and `mark`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from receipts.cli.app import app
from receipts.cli.options import Db, Json
from receipts.cli.output import emit, print_json
from receipts.domain.errors import InputError, ReceiptsError
from receipts.text.display import printable

RunNames = Annotated[
    list[str] | None, typer.Argument(metavar="RUN", help="Ids, models or latest. [default: every run]")
]
SummaryOnly = Annotated[
    bool, typer.Option("--summary-only", help="Leave out every prompt, source, answer and single case.")
]
Baseline = Annotated[
    str | None,
    typer.Option(
        metavar="RUN",
        help="What skill is measured against: commonest, reference, or a run. "
        "[default: the harder of the first two]",
    ),
]
Difference = Annotated[
    float | None,
    typer.Option(metavar="SHARE", help="Say how many cases would show a difference this large, such as 0.1."),
]


@app.command()
def report(
    runs: RunNames = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write one self-contained page that opens offline.")
    ] = None,
    one_page: Annotated[
        bool, typer.Option("--one-page", help="With --html, write only the first page, which holds no case.")
    ] = False,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="With --html, a title.")] = None,
    note: Annotated[
        str | None, typer.Option(metavar="TEXT", help="With --html, a note under the conclusion.")
    ] = None,
    as_json: Json = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    rows: Annotated[
        Literal["answers", "claims", "figures"] | None,
        typer.Option(help="What a row of CSV is. [default: answers; figures with --summary-only]"),
    ] = None,
    summary_only: SummaryOnly = False,
    baseline: Baseline = None,
    cutoff: Annotated[
        str | None,
        typer.Option(
            metavar="DATE", help="The models' training cutoff. Results are also given for each side."
        ),
    ] = None,
    difference: Difference = None,
    fail_under: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Exit 1 if proven is under this share, such as 0.6.")
    ] = None,
    max_gap: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Exit 1 if the gap is over this share.")
    ] = None,
    db: Db = None,
) -> None:
    """Report on stored runs, in the terminal or as HTML, JSON, Markdown or CSV.

    The gates count each missing answer against the model. A run with no skill, or a mark, never passes them.
    """
    from receipts.api import report as api
    from receipts.files.output import write_report
    from receipts.metrics.gates import check_thresholds, current
    from receipts.render.console import console
    from receipts.render.terminal import render_brief, render_full

    csv = csv or rows is not None
    _check_formats(runs or [], as_json=as_json, markdown=markdown, csv=csv)
    if (one_page or title or note) and not html:
        raise InputError("--one-page, --title and --note shape the page: add --html FILE")
    check_thresholds(fail_under, max_gap)
    found = api.load_report(
        runs or (), db=db, summary_only=summary_only, baseline=baseline, cutoff=cutoff, difference=difference
    )
    written = html and write_report(html, found.to_html(one_page=one_page, title=title, note=note))
    if as_json:
        print_json(found.to_dict())
    elif csv or markdown:
        _print_utf8(found.to_csv(rows) if csv else found.to_markdown())
    else:
        console().print(render_brief(found, "see the page") if html else render_full(found))
    if written:
        print(printable(f"Wrote {written}"), file=sys.stderr)
    if found.gate_note and (fail_under, max_gap) != (None, None):
        print(found.gate_note, file=sys.stderr)
    if breaches := found.gate(fail_under=fail_under, max_gap=max_gap):
        raise ReceiptsError("\n  ".join(["the gate was not passed", *breaches]))
    if empty := list(filter(api.is_empty, current(found.runs))):
        raise api.empty_runs_error(empty)


def _check_formats(runs: list[str], *, as_json: bool, markdown: bool, csv: bool) -> None:
    if as_json + markdown + csv > 1:
        raise InputError("choose one of --json, --markdown and --csv: each prints to standard output")
    for flag, given, suffix in (
        ("--json", as_json, ".json"),
        ("--markdown", markdown, ".md"),
        ("--csv", csv, ".csv"),
    ):
        if given and runs and runs[-1].lower().endswith(suffix):
            raise InputError(f"{flag} prints to standard output; for a file, write {flag} > {runs[-1]}")


def _print_utf8(text: str) -> None:
    """Print as UTF-8, so that output redirected to a file does not depend on the console's code page."""
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.stdout.write(text)


@app.command()
def compare(
    runs: RunNames = None,
    summary_only: SummaryOnly = False,
    baseline: Baseline = None,
    difference: Difference = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Compare runs case by case: whether they differ, on which cases, and how many cases would be needed.

    Whatever differs besides the model is stated first. Runs of one model under the conditions raw, stripped
    and anon are shown as a series.
    """
    from receipts.api import report as api

    found = api.compare(
        runs or (), db=db, summary_only=summary_only, baseline=baseline, difference=difference
    )
    emit(found, as_json=as_json)


@app.command()
def mark(
    run: Annotated[str, typer.Argument(help="An id, a model or latest.")],
    label: Annotated[
        Literal["contaminated", "superseded", "cleared"],
        typer.Argument(help="cleared lifts the earlier marks."),
    ],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. Reports show it.")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Mark a run as contaminated or superseded. It stays, unranked, and is labelled wherever it appears."""
    from receipts.api import report as api

    marks = api.mark(run, label, reason, db=db)
    if as_json:
        print_json({"marks": [each.model_dump(mode="json") for each in marks]})
    else:
        print(printable("\n".join(map(str, marks))) or "The run has no marks now.")
