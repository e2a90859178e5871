"""The commands that ask models, here or elsewhere: `run`, `prompts`, `batch` and `merge`."""

import sys
from pathlib import Path
from typing import Any, cast

from receipts.api.option_groups import USED_BY
from receipts.cli.command import MODELS, OPTIONAL_CORPUS, Output, argument, command, option
from receipts.text.display import printable

_DRY_RUN = option("--dry-run", "Only print the calls, tokens, cost and hosts.", default=False)


@command("run", OPTIONAL_CORPUS, MODELS, _DRY_RUN, *USED_BY["run"])
def run(dry_run: bool, **given: Any) -> object:
    """Ask models about a corpus and grade their answers.

    The same command again resumes the run, and pays for no reply twice.
    """
    from receipts.api.run import plan, run

    return (plan if dry_run else run)(**given)


@command("prompts", OPTIONAL_CORPUS, *USED_BY["prompts"])
def prompts(**given: Any) -> Output:
    """Print the exact messages that a run would send."""
    from receipts.api.run import prompts

    found = prompts(**given)
    messages = ((prompt["case"], each) for prompt in found for each in prompt["messages"])
    texts = (f"===== {case}: {each['role']} =====\n{each['content']}\n" for case, each in messages)
    return Output({"prompts": found}, "\n".join(texts))


@command(
    "batch export",
    OPTIONAL_CORPUS,
    MODELS,
    option("--out FILE", "The JSONL file to write.", Path, required=True),
    option("--run RUN", "Write the judge's requests for this run. May be repeated.", list[str], name="runs"),
    *USED_BY["export_batch"],
)
def export_batch(out: Path, corpus: Any = None, models: Any = None, runs: Any = (), **options: Any) -> Output:
    """Write the requests that a run, or its judge, still needs."""
    from receipts.api.batch import write_batch

    count, files = write_batch(corpus, models, out, runs, cast(Any, options))
    names = list(map(str, files))
    text = f"Requests written to {', '.join(names)}: {count}" if count else "No more requests are needed."
    return Output({"requests": count, "file": str(out), "files": names}, text)


@command(
    "batch import",
    argument("results", "The files of results and errors.", list[Path]),
    *USED_BY["import_batch"],
)
def import_batch(**given: Any) -> object:
    """Store a batch's results, in any order, and grade them."""
    from receipts.api.batch import import_batch

    return import_batch(**given)


@command(
    "merge",
    argument("databases", "The databases to add. They are only read.", list[Path]),
    option("--db --out FILE", "The database to add to. [default: receipts.db]", Path),
)
def merge(**given: Any) -> Output:
    """Join databases, such as those of a run's shards."""
    from receipts.api.batch import merge

    result = merge(**given)
    for warning in result.warnings:
        print(f"Warning: {printable(warning)}", file=sys.stderr)
    return Output(result.to_dict(), result.section.title)
