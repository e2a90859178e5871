"""The commands that look for leaks: `audit` and `overlap`."""

from typing import Annotated, Any

import typer

from receipts.api.option_groups import USED_BY
from receipts.cli.app import app
from receipts.cli.options import CorpusName, Json, with_flags
from receipts.cli.output import emit
from receipts.domain.errors import InputError, ReceiptsError

RunName = Annotated[
    str | None,
    typer.Option("--run", metavar="RUN", help="Audit this stored run instead: an id, a model or latest."),
]
Gate = Annotated[
    bool,
    typer.Option(
        "--fail-on-contamination", help="Exit with 1 if a case is severe or moderate, or a run saw an answer."
    ),
]


@app.command()
@with_flags(USED_BY["audit_corpus"])
def audit(
    corpus: CorpusName = None,
    run: RunName = None,
    gate: Gate = False,
    dismiss: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Dismiss this finding as false. May be repeated.")
    ] = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why it is dismissed.")] = "",
    restore: Annotated[list[str] | None, typer.Option(metavar="ID", help="Undo a dismissal.")] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Find leaks in the exact prompts of a corpus, or in a stored run.

    A case is severe if its prompt tells the outcome or the mechanism, moderate if it holds something else
    from after the decision, identity if it only names its subject, and otherwise clean. The findings are
    stored for reports. No model is called without --judge MODEL, which decides the suspect passages.
    """
    from receipts.api.audit import audit_corpus, audit_run
    from receipts.api.options import load_settings

    if run is None:
        prompts = audit_corpus(
            corpus, dismiss=dict.fromkeys(dismiss or (), reason), restore=restore or (), **options
        )
        emit(prompts, as_json=as_json)
        leaked, cases = prompts.contaminated, len(prompts.cases)
    elif corpus or dismiss or restore or options.keys() - {"db", "config"}:
        raise InputError("--run takes no corpus, and no flag that shapes a prompt: the run has its own")
    else:
        answers = audit_run(run, db=load_settings(options).db)  # type: ignore[arg-type]
        emit(answers, as_json=as_json)
        leaked, cases = len(answers.leaked), answers.reported.n
    if gate and leaked:
        raise ReceiptsError(f"contaminated cases: {leaked} of {cases}")


@app.command()
def overlap(
    benchmark: Annotated[str, typer.Argument(help="A text file with a prompt on each line, or a corpus.")],
    corpus: Annotated[str, typer.Argument(help="A folder, or the name of a corpus that ships.")],
    fail_on_contamination: Annotated[
        bool, typer.Option("--fail-on-contamination", help="Exit with 1 if any request is in fit or search.")
    ] = False,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="The files' encoding.")] = None,
    as_json: Json = False,
) -> None:
    """Count how much of a benchmark is in each split of a corpus.

    It matches requests and trials, not strings. It prints counts, never a prompt, and writes nothing.
    """
    from receipts.api.overlap import overlap as count

    found = count(benchmark, corpus, encoding=encoding)
    emit(found, as_json=as_json)
    if fail_on_contamination and found.contaminated:
        raise typer.Exit(1)
