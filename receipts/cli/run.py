"""`run` and `prompts`."""

from typing import Annotated, Any

import typer

from receipts.api.option_groups import USED_BY
from receipts.cli.app import app
from receipts.cli.options import CorpusName, Json, ModelNames, with_flags
from receipts.cli.output import emit, print_json, resumable
from receipts.text.display import printable


@app.command()
@with_flags(USED_BY["run"])
def run(
    corpus: CorpusName = None,
    models: ModelNames = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only print the calls, tokens, cost and hosts.")
    ] = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Ask models about a corpus and grade their answers.

    The same command again resumes the run, and pays for no reply twice.
    """
    if dry_run:
        from receipts.api.plan import plan

        emit(plan(corpus, models, **options), as_json=as_json)
        return
    with resumable(as_json=as_json):
        from receipts.api import run as api

        emit(api.run(corpus, models, **options), as_json=as_json)


@app.command()
@with_flags(USED_BY["prompts"])
def prompts(corpus: CorpusName = None, as_json: Json = False, **options: Any) -> None:
    """Print the exact messages that a run would send. No model is called."""
    from receipts.api import run as api

    found = api.prompts(corpus, **options)
    if as_json:
        print_json({"prompts": found})
        return
    for prompt in found:
        for message in prompt["messages"]:
            print(printable(f"===== {prompt['case']}: {message['role']} =====\n{message['content']}\n"))
