"""The commands that read stored runs: `runs` and `show`."""

from typing import Any

from receipts.cli.command import RUN, Output, argument, command, option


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
