"""The commands that read stored runs: `report`, `compare`, `mark`, `runs` and `show`."""

import sys
from pathlib import Path
from typing import Any, Literal

from receipts.cli.command import RUN, RUNS, Output, argument, command, emit, option
from receipts.domain.errors import InputError, ReceiptsError
from receipts.text.display import printable

_SHARED = (
    option("--summary-only", "Leave out every prompt, source, answer and single case."),
    option("--baseline RUN", "Measure skill against commonest, reference or a run. [default: the harder]"),
    option("--difference SHARE", "Say how many cases would show this difference, such as 0.1.", float),
    "db",
)
_ROWS = Literal["answers", "claims", "figures"]


@command(
    "report",
    RUNS,
    option("--html FILE", "Write one self-contained page that opens offline.", Path),
    option("--one-page", "With --html, write only the first page, which holds no case."),
    option("--title TEXT", "With --html, a title."),
    option("--note TEXT", "With --html, a note under the conclusion."),
    option("--markdown", "Print Markdown."),
    option("--csv", "Print CSV."),
    option("--rows answers|claims|figures", "What a row of CSV is. [default: answers]", _ROWS),
    option("--cutoff DATE", "Split the results at the models' training cutoff."),
    option("--fail-under SHARE", "Exit 1 if proven is under this share, such as 0.6.", float),
    option("--max-gap SHARE", "Exit 1 if the gap is over this share.", float),
    *_SHARED,
)
def report(as_json: bool, html: Path | None = None, rows: _ROWS | None = None, **given: Any) -> None:
    """Report on stored runs as text, HTML, JSON, Markdown or CSV.

    The gates count each missing answer against the model. A run with no skill, or a mark, never passes them.
    """
    from receipts.api.stored import load_report, refuse_empty
    from receipts.files.output import write_report
    from receipts.render.text import render_brief, render_full

    page, gate = _take(given, "one_page", "title", "note"), _take(given, "fail_under", "max_gap")
    formats = {"json": as_json, "csv": rows, **_take(given, "markdown", "csv")}
    form = _format([name for name, chosen in formats.items() if chosen], given.get("runs", []))
    if page and not html:
        raise InputError("--one-page, --title and --note shape the page: add --html FILE")
    found = load_report(**given)
    breaches = found.gate(**gate)
    written = html and write_report(html, found.to_html(**page))
    if form in ("csv", "markdown"):
        # Output that is redirected to a file must not depend on the console's code page.
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        sys.stdout.write(found.to_csv(rows) if form == "csv" else found.to_markdown())
    elif as_json:
        emit(found, as_json=True)
    else:
        emit(render_brief(found, "see the page") if html else render_full(found), as_json=False)
    for notice in filter(None, (written and f"Wrote {written}", gate and found.gate_note)):
        print(printable(str(notice)), file=sys.stderr)
    if breaches:
        raise ReceiptsError("\n  ".join(["the gate was not passed", *breaches]))
    refuse_empty([run for run in found.gated_runs if not (run.n or run.pending)])


def _take(given: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: given.pop(name) for name in names if name in given}


def _format(chosen: list[str], runs: list[str]) -> str | None:
    """Return the one format that was chosen, if any. A file's name after it was not meant as a run."""
    if len(chosen) > 1:
        raise InputError("choose one of --json, --markdown and --csv: each prints to standard output")
    if chosen and runs and runs[-1].lower().endswith((".json", ".md", ".csv")):
        raise InputError(f"--{chosen[0]} prints to standard output; for a file: --{chosen[0]} > {runs[-1]}")
    return chosen[0] if chosen else None


@command("compare", RUNS, *_SHARED)
def compare(runs: list[str] | None = None, **given: Any) -> object:
    """Compare runs case by case, and say whether they differ.

    Whatever differs besides the model is stated first. Runs of one model under the conditions raw, stripped
    and anon are shown as a series.
    """
    from receipts.api.stored import compare

    return compare(runs or (), **given)


@command(
    "mark",
    RUN,
    argument("label", "cleared lifts the earlier marks.", Literal["contaminated", "superseded", "cleared"]),
    option("--reason TEXT", "Why. Reports show it.", required=True),
    "db",
)
def mark(**given: Any) -> Output:
    """Mark a run as contaminated or superseded, so it is not ranked."""
    from receipts.api.stored import mark

    marks = mark(**given)
    text = "\n".join(map(str, marks)) or "The run has no marks now."
    return Output({"marks": [each.model_dump(mode="json") for each in marks]}, text)


@command("runs", "db")
def runs(**given: Any) -> Output:
    """List the stored runs, oldest first."""
    from receipts.api.stored import runs
    from receipts.render.console import render_table
    from receipts.render.wording import table
    from receipts.store.store import labelled

    found = runs(**given)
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
    text = render_table(listing) if found else "There are no runs yet; make one with `receipts run`."
    return Output({"runs": [run.model_dump(mode="json") for run in found]}, text)


@command(
    "show",
    RUN,
    argument("case", "A case's id."),
    option("--repeat K", "Which repeat, counting from 0.", int, default=0),
    option("--prompt", "Add the exact prompt and the raw reply."),
    "db",
)
def show(**given: Any) -> object:
    """Show one answer, with the ruling on each of its claims."""
    from receipts.api.stored import show

    return show(**given)
