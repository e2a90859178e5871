"""The `corpus` commands."""

import re
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from receipts.cli.app import corpus_app
from receipts.cli.options import CorpusName, Json
from receipts.cli.output import emit, print_json
from receipts.cli.source import Online
from receipts.domain.errors import FaultyInputError, InputError
from receipts.text.display import printable

Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="For files that are not Unicode, such as cp1252. [default: detected]"),
]


@corpus_app.command()
def check(corpus: CorpusName, encoding: Encoding = None, as_json: Json = False) -> None:
    """List every fault in a corpus by file, line and field, or say what it holds."""
    from receipts.api.corpus import check_corpus

    try:
        summary = check_corpus(corpus or "", encoding=encoding)
    except FaultyInputError as error:
        if as_json:
            print_json({"faults": [asdict(fault) for fault in error.faults]})
        raise
    if as_json:
        print_json({**summary.to_dict(), "faults": []})
    else:
        print(f"{summary}\nNo faults.")


@corpus_app.command()
def init(
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="The folder to make.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The same as DIR.")] = None,
) -> None:
    """Write a small commented corpus to start from."""
    from receipts.api.corpus import init_corpus

    if not (chosen := folder or out):
        raise InputError("name the folder to make, as in: receipts corpus init my-corpus")
    print(init_corpus(chosen))
    print(printable(f"The examples are invented. Start with the comments in {chosen / 'corpus.toml'}"))


@corpus_app.command()
def manifest(
    folder: Annotated[
        Path, typer.Argument(help="PDF, Word and text files, in one sub-folder for each case.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="CSV or .xlsx. [default: manifest.csv in the folder]")
    ] = None,
    online: Online = False,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """List a folder's documents, with a proposed date and title for you to confirm.

    A date comes from the file's name, its first page, its publisher's metadata or, with --online, its DOI.
    """
    from receipts.api.corpus import draft_manifest

    emit(draft_manifest(folder, out, online=online, encoding=encoding), as_json=as_json)


@corpus_app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="The cases: CSV, TSV, xlsx, JSON, JSON lines or YAML.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write the corpus to.")],
    sources: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH",
            help="A folder or manifest of PDF, Word and text files; a table of sources; RIS, BibTeX, "
            "CSL-JSON, nbib, PubMed or EndNote XML; or a registry export. May be repeated.",
        ),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="FIELD=COLUMN",
            help="The column that holds a field, such as decision_date=Start or source.text=Summary. "
            "FIELD= reads none for it. May be repeated.",
        ),
    ] = None,
    question: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Word each question from columns: 'Will {drug} work?'")
    ] = None,
    options: Annotated[
        str,
        typer.Option(metavar="A,B", help="For rows that list none. [default: inferred from the verdicts]"),
    ] = "",
    verdicts: Annotated[
        list[str] | None,
        typer.Option(
            "--verdict",
            metavar="CELL=OPTION",
            help="What a verdict means, such as 1=success. CELL= means unresolved. May be repeated.",
        ),
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Carry a column along, unseen by the model. May be repeated."),
    ] = None,
    share_sources: Annotated[
        bool, typer.Option("--share-sources", help="Give each case every source that is before its decision.")
    ] = False,
    settings: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A corpus.toml with the name, levers and wording to use."),
    ] = None,
    day_first: Annotated[
        bool | None,
        typer.Option(
            "--day-first/--month-first", help="How to read 03/04/2015, if its column does not show."
        ),
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet that holds the cases.")] = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Make a corpus from a table of cases and files of sources.

    The columns id, question, decision_date, verdict and outcome_date need no mapping. A blank verdict is a
    case that has not resolved. A source that is not provably before a case's decision never becomes its
    evidence. On any fault, nothing is written.
    """
    from receipts.api.corpus import import_corpus

    result = import_corpus(
        file,
        out,
        sources=sources or (),
        columns=parse_pairs("--map", "FIELD=COLUMN", columns),
        question=question,
        options=options,
        verdicts=parse_pairs("--verdict", "CELL=OPTION", verdicts),
        keep=keep or (),
        share_sources=share_sources,
        settings=settings,
        day_first=day_first,
        sheet=sheet,
        encoding=encoding,
    )
    emit(result, as_json=as_json)


def parse_pairs(flag: str, form: str, given: list[str] | None) -> dict[str, str]:
    """Read the values of a flag that takes NAME=VALUE and may be repeated."""
    pairs: dict[str, str] = {}
    for pair in given or ():
        name, sign, value = (part.strip() for part in pair.partition("="))
        if not sign or name in pairs:
            raise InputError(f"{flag} takes {form}, once for each, and {pair!r} is not that")
        pairs[name] = value
    return pairs


_pairs = parse_pairs

_TRIALS = (
    "A table with the columns nct and decision_date, and if you like verdict, outcome_date and question."
)


@corpus_app.command()
def build(
    trials: Annotated[Path, typer.Argument(metavar="FILE", help=_TRIALS)],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    online: Online = False,
    abstracts: Annotated[int, typer.Option(metavar="N", help="Earlier abstracts for each case.")] = 6,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read dates such as 03/04/2015.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet to read.")] = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Draft cases from ClinicalTrials.gov, with earlier abstracts from PubMed.

    No verdict is guessed: the command lists what a person must fill in.
    """
    from receipts.api.build import build_corpus

    built = build_corpus(
        trials, out, online=online, abstracts=abstracts, day_first=day_first, sheet=sheet, encoding=encoding
    )
    emit(built, as_json=as_json)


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
    from receipts.api.corpus import generate_corpus

    corpus = generate_corpus(seed, difficulty, n, out=out)
    unknowable = sum(case.outcome is not None and not case.outcome.knowable for case in corpus.cases)
    counts = {"cases": len(corpus.cases), "unknowable": unknowable, "sources": len(corpus.sources)}
    if as_json:
        print_json({"folder": str(out), "name": corpus.info.name, **counts})
        return
    folder = printable(shlex.quote(str(out)))
    print(f"Wrote {folder}: " + ", ".join(f"{name} {count:,}" for name, count in counts.items()))
    print(f"Next: receipts run {folder} -m MODEL")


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
