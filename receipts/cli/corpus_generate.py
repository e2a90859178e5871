"""`corpus generate`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from receipts.cli.app import corpus_app
from receipts.cli.flags import Json
from receipts.cli.output import print_json
from receipts.text.safe import printable


@corpus_app.command()
def generate(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    seed: Annotated[int, typer.Option(metavar="S", help="The same seed gives the same bytes.")] = 0,
    difficulty: Annotated[
        str, typer.Option(metavar="D", help="1 to 5, or easy (1), medium (3) or hard (5).")
    ] = "3",
    n: Annotated[int, typer.Option("-n", metavar="N", help="How many cases.")] = 100,
    as_json: Json = False,
) -> None:
    """Make fictional trials that no model can have seen.

    Each verdict follows from dated evidence by fixed rules, but for one case in eight, which cannot be known.
    """
    from receipts.api.generate import generate_corpus

    corpus = generate_corpus(seed, difficulty, n, out=out)
    unknowable = sum(case.outcome is not None and not case.outcome.knowable for case in corpus.cases)
    counts = {"cases": len(corpus.cases), "unknowable": unknowable, "sources": len(corpus.sources)}
    if as_json:
        print_json({"folder": str(out), "name": corpus.info.name, **counts})
        return
    folder = printable(shlex.quote(str(out)))
    print(f"Wrote {folder}: " + ", ".join(f"{name} {count:,}" for name, count in counts.items()))
    print(f"Next: receipts run {folder} -m MODEL")
