"""`corpus split`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from receipts.cli.app import corpus_app
from receipts.cli.flags import Json
from receipts.cli.output import emit
from receipts.domain.errors import InputError


@corpus_app.command()
def split(
    corpus: Annotated[str, typer.Argument(help="A folder, or with --out the name of a corpus that ships.")],
    seed: Annotated[int, typer.Option(metavar="S", help="The same seed gives the same splits.")] = 0,
    shares: Annotated[
        str, typer.Option(metavar="F,S,M", help="Of fit, search and measure, as percentages or fractions.")
    ] = "20,20,60",
    reassign: Annotated[
        bool, typer.Option("--reassign", help="Also move cases that already have a split.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Split a copy, and leave the corpus as it is.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Cut a corpus into fit, search and measure.

    Cases that share a group, a source, a request or a trial stay together. Only `split` changes in the files.
    """
    from receipts.api.split import split_corpus

    emit(
        split_corpus(corpus, seed=seed, shares=_numbers(shares), reassign=reassign, out=out), as_json=as_json
    )


def _numbers(shares: str) -> list[float]:
    try:
        return [float(share.removesuffix("%")) for share in re.split(r"[,/:\s]+", shares.strip())]
    except ValueError:
        raise InputError(f"--shares takes three numbers such as 20,20,60, not {shares!r}") from None
