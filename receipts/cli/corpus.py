"""Declare the commands that make and inspect corpora and their sources."""

import re
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Any

from receipts.cli.command import CORPUS, Output, argument, command, emit, option
from receipts.domain.errors import FaultyInputError, InputError

_OUT = option("--out DIR", "The folder to write the corpus to.", Path, required=True)
_SHEET = option("--sheet NAME", "The workbook's sheet to read.")
_DAY_FIRST = option("--day-first/--month-first", "How to read 03/04/2015, if its column does not show.")
_SEED = option("--seed S", "The same seed gives the same result. [default: 0]", int)


def _parse_pairs(flag: str, form: str, given: list[str] | None) -> dict[str, str]:
    """Read the values of a flag that takes NAME=VALUE and may be repeated."""
    pairs: dict[str, str] = {}
    for pair in given or ():
        name, sign, value = (part.strip() for part in pair.partition("="))
        if not sign or name in pairs:
            raise InputError(f"{flag} takes {form}, once for each, and {pair!r} is not that")
        pairs[name] = value
    return pairs


@command("corpus check", CORPUS, "encoding")
def check(as_json: bool, **given: Any) -> object:
    """List every fault in a corpus, or say what it holds."""
    from receipts.api.corpus import check_corpus

    try:
        summary = check_corpus(**given)
    except FaultyInputError as error:
        if as_json:
            emit(Output({"faults": list(map(asdict, error.faults))}, ""), as_json=True)
        raise
    return Output(summary.to_dict() | {"faults": []}, f"{summary}\nNo faults.")


@command(
    "corpus init",
    argument("folder", "The folder to make.", Path, optional=True, metavar="DIR"),
    option("--out DIR", "The same as DIR.", Path),
)
def init(folder: Path | None = None, out: Path | None = None) -> object:
    """Write a small commented corpus to start from."""
    from receipts.api.corpus import init_corpus

    if not (chosen := folder or out):
        raise InputError("name the folder to make, as in: receipts corpus init my-corpus")
    summary, advice = init_corpus(chosen), f"Start with the comments in {chosen / 'corpus.toml'}"
    return Output(summary.to_dict(), f"{summary}\nThe examples are invented. {advice}")


@command(
    "corpus manifest",
    argument("folder", "PDF, Word and text files, in one sub-folder for each case.", Path),
    option("--out FILE", "CSV or .xlsx. [default: manifest.csv in the folder]", Path),
    option("--online", "Look up each paper's DOI or PMID."),
    "encoding",
)
def manifest(**given: Any) -> object:
    """List a folder's documents, with dates and titles to confirm."""
    from receipts.api.corpus import draft_manifest

    drafted = draft_manifest(**given)
    return Output(drafted.to_dict(), str(drafted))


@command(
    "corpus import",
    argument("file", "The cases: CSV, TSV, xlsx, JSON, JSON lines or YAML.", Path),
    _OUT,
    option(
        "--sources PATH", "A folder of documents, a manifest, a table or an export. Repeatable.", list[Path]
    ),
    option("--map FIELD=COLUMN", "Such as id=Code or source.text=Summary. FIELD= reads none.", list[str]),
    option("--question TEXT", "Word each question from columns: 'Will {drug} work?'"),
    option("--options A,B", "For rows that list none. [default: inferred from the verdicts]"),
    option("--verdict CELL=OPTION", "What a cell means, as in 1=success. CELL= is unresolved.", list[str]),
    option("--keep COLUMN", "Carry a column along, unseen by the model. Repeatable.", list[str]),
    option("--share-sources", "Give each case every source that is before its decision."),
    option("--settings FILE", "A corpus.toml with the name, levers and wording to use.", Path),
    *(_DAY_FIRST, _SHEET, "encoding"),
)
def import_(**given: Any) -> object:
    """Make a corpus from a table of cases and files of sources.

    The columns id, question, decision_date, verdict and outcome_date need no mapping. A source that is not
    provably before a case's decision never becomes its evidence. On any fault, nothing is written.
    """
    from receipts.api.corpus import import_corpus

    columns = _parse_pairs("--map", "FIELD=COLUMN", given.pop("map", None))
    verdicts = _parse_pairs("--verdict", "CELL=OPTION", given.pop("verdict", None))
    result = import_corpus(columns=columns, verdicts=verdicts, **given)
    return Output(result.to_dict(), str(result))


@command(
    "corpus build",
    argument("trials", "A table with the columns nct and decision_date.", Path, metavar="FILE"),
    option("--abstracts N", "Earlier abstracts for each case. [default: 6]", int),
    *(_OUT, "online", _DAY_FIRST, _SHEET, "encoding"),
)
def build(**given: Any) -> object:
    """Draft cases from ClinicalTrials.gov and PubMed.

    The table may also give verdict, outcome_date and question. No verdict is guessed.
    """
    from receipts.api.authoring import build_corpus

    return build_corpus(**given)


@command(
    "corpus generate",
    option("--difficulty D", "1 to 5, or easy (1), medium (3) or hard (5). [default: 3]"),
    option("-n N", "How many cases. [default: 100]", int),
    *(_OUT, _SEED),
)
def generate(out: Path, **given: Any) -> object:
    """Make fictional trials that no model can have seen.

    Each verdict follows from dated evidence by fixed rules, but for one case in eight, which cannot be known.
    """
    from receipts.api.corpus import generate_corpus

    corpus, folder = generate_corpus(out=out, **given), shlex.quote(str(out))
    unknowable = sum(case.outcome is not None and not case.outcome.knowable for case in corpus.cases)
    counts = {"cases": len(corpus.cases), "unknowable": unknowable, "sources": len(corpus.sources)}
    listed = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    text = f"Wrote {folder}: {listed}\nNext: receipts run {folder} -m MODEL"
    return Output({"folder": str(out), "name": corpus.info.name, **counts}, text)


@command(
    "corpus split",
    argument("corpus", "A folder, or with --out the name of a corpus that ships."),
    option("--shares F,S,M", "Of fit, search and measure, as percentages or fractions.", default="20,20,60"),
    option("--reassign", "Also move cases that already have a split."),
    option("--out DIR", "Split a copy, and leave the corpus as it is.", Path),
    *(_SEED, "encoding"),
)
def split(shares: str, **given: Any) -> object:
    """Cut a corpus into fit, search and measure.

    Cases that share a group, a source, a request or a trial stay together. Only `split` changes in the files.
    """
    from receipts.api.authoring import split_corpus

    try:
        numbers = [float(share.removesuffix("%")) for share in re.split(r"[,/:\s]+", shares.strip())]
    except ValueError:
        raise InputError(f"--shares takes three numbers such as 20,20,60, not {shares!r}") from None
    return split_corpus(shares=numbers, **given)


@command(
    "corpus sequels",
    argument("tables", "CSV, TSV, workbooks or R data files.", list[Path], metavar="FILE_OR_FOLDER..."),
    option("--map FIELD=COLUMN", "Name a field's column. May be repeated.", list[str], name="columns"),
    option("--outcome TEXT", "The outcome, if the table names none."),
    option("--treatment TEXT", "The treatment, if the table names none."),
    option("--per-review N", "The most cases to take from one review.", int),
    option("--balance", "Keep as many successes as failures."),
    option("--show-names", "Show study names, as a control for recognition."),
    *(_SEED, _OUT, _SHEET, "encoding"),
)
def sequels(columns: list[str] | None = None, **given: Any) -> object:
    """Make cases from meta-analysis tables.

    The earlier trials of one comparison and outcome are the evidence for a later one.
    """
    from receipts.api.authoring import make_sequels

    return make_sequels(columns=_parse_pairs("--map", "FIELD=COLUMN", columns), **given)


@command(
    "source",
    argument("citation", "A PMID, DOI, NCT id, arXiv id or title.", metavar="ID"),
    "online",
    option("--corpus CORPUS", "Look among this corpus's sources first."),
    option("--decision-date DATE", "Also say whether the source came before this date."),
    "encoding",
)
def source(**given: Any) -> object:
    """Show when a source became public, and which field decided it.

    RECEIPTS_PUBMED_URL, RECEIPTS_CROSSREF_URL, RECEIPTS_CLINICALTRIALS_URL and RECEIPTS_ARXIV_URL set the
    services' addresses.
    """
    from receipts.api.corpus import source

    return source(**given)
