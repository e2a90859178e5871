"""The `probe` command."""

from typing import Annotated, Any

import typer

from receipts.api.option_groups import USED_BY
from receipts.cli.app import app
from receipts.cli.options import CorpusName, Json, ModelNames, with_flags
from receipts.cli.output import emit, resumable
from receipts.domain.errors import InputError, ReceiptsError

Only = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PROBE",
        help="Only this probe: recognition, cutoff, counter_brief, perturbation, mechanism (these five "
        "are the default), canary, min_k, samia or sweep. May be repeated, or be a list with commas.",
    ),
]
Cutoffs = Annotated[
    list[str] | None,
    typer.Option(
        "--cutoff",
        metavar="DATE",
        help="Where the training data ends. For each model its own: MODEL=DATE, repeated.",
    ),
]
Unseen = Annotated[
    str | None,
    typer.Option(
        metavar="CORPUS", help="A corpus of like form that the model has not seen, for min_k and samia."
    ),
]


@app.command()
@with_flags(USED_BY["probe"])
def probe(
    corpus: CorpusName = None,
    models: ModelNames = None,
    only: Only = None,
    every: Annotated[bool, typer.Option("--all", help="Run every probe.")] = False,
    cutoffs: Cutoffs = None,
    buffer_days: Annotated[
        int, typer.Option(metavar="N", help="Leave out outcomes this near the cutoff.")
    ] = 90,
    unseen: Unseen = None,
    unscored: Annotated[
        bool, typer.Option("--no-scored-run", help="Skip the Receipts Test itself, and so the counter-brief.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only print the calls that would be made.")
    ] = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Look for signs that a model remembers a corpus, and score it on the cases that show none.

    It makes the same run as `receipts run`, or uses the stored one. The same command again resumes.
    """
    with resumable(as_json=as_json):
        from receipts.api import probe as api

        report = api.probe(
            corpus,
            models,
            only=only or (),
            every=every,
            cutoff=_by_model(cutoffs or []),
            buffer_days=buffer_days,
            unseen=unseen,
            scored=not unscored,
            dry_run=dry_run,
            **options,
        )
    emit(report, as_json=as_json)
    if report.stopped:
        raise ReceiptsError("\n".join(report.stopped))


def _by_model(cutoffs: list[str]) -> str | dict[str, str] | None:
    if all("=" in each for each in cutoffs):
        return {model: date for model, _, date in (each.rpartition("=") for each in cutoffs)} or None
    if len(cutoffs) > 1:
        raise InputError("give one --cutoff DATE for all the models, or --cutoff MODEL=DATE for each")
    return cutoffs[0]
