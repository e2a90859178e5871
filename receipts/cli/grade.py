"""The commands that grade answers, check the grading and pass runs on."""

from pathlib import Path
from typing import Any

from receipts.api.option_groups import USED_BY
from receipts.cli.command import CORPUS, LATEST_RUN, RUNS, Output, argument, command, option

_DRY_RUN = option("--dry-run", "Only say what it would take.")


@command(
    "grade",
    CORPUS,
    argument("answers", "A file of answers or raw replies, an export, an Inspect log, or copying-control."),
    option("--model -m NAME", "For lines that name no model."),
    *USED_BY["grade"],
)
def grade(**given: Any) -> object:
    """Grade answers made elsewhere.

    ANSWERS is looked for here, then in the corpus's folder. An export keeps its own settings and rulings
    unless --judge is given; its sources, dates and quotes are checked again.
    """
    from receipts.api.grade import grade

    return grade(**given)


@command(
    "regrade", RUNS, option("--corpus DIR", "Take new outcomes from here."), _DRY_RUN, *USED_BY["regrade"]
)
def regrade(dry_run: bool = False, **given: Any) -> object:
    """Grade stored answers again, without asking for any.

    Each run keeps its own judge, reader and rules, unless others are given. Earlier judges' grades are kept.
    """
    from receipts.api.grade import regrade
    from receipts.api.run import plan_regrade

    return plan_regrade(**given) if dry_run else regrade(**given)


@command(
    "calibrate",
    argument("file", "Labelled whole answers or claims. [default: those that ship]", Path, optional=True),
    option("--corpus DIR", "Holds the cases and sources that FILE cites. [default: landmarks]"),
    option("--limit N", "Only a seeded sample of N rows.", int),
    option("--only SET", "Only one of the sets that ship: answers or claims."),
    option("--export FILE", "Call no model: write the requests as a batch file.", Path),
    option("--replies FILE", "Call no model: read a batch's results.", list[Path]),
    *USED_BY["calibrate"],
)
def calibrate(**given: Any) -> object:
    """Measure a judge on labelled answers or claims.

    A whole answer needs `answer` and `label` (sound, flawed or open). A claim needs `claim` and `supported`
    (yes or no), with `quote`, `source_text` or both. Reports on runs with the same judge state the result.
    """
    from receipts.api.calibrate import calibrate

    return calibrate(**given)


@command(
    "review export",
    argument("file", "The sheet to write: .csv, .tsv or .xlsx.", Path),
    RUNS,
    option("--limit N", "Only the first N rows.", int),
    option("--shuffle", "Put the rows in a random order."),
    option("--all", "Also claims that code failed, and rows already ruled on.", name="everything"),
    option("--answers N", "Instead, N random right answers of each run, for the corrected gap.", int),
    "db",
)
def export_review(file: Path, **given: Any) -> object:
    """Write claims and answers to a spreadsheet, close calls first.

    The models' names, the outcomes and the judge's rulings on claims are hidden.
    """
    from receipts.api.review import export_review

    rows = export_review(file, **given)
    text = f"Rows written to {file}: {rows:,}.\n"
    text += "Fill in the column `ruling` with one of each row's choices, then use `receipts review import`."
    if "answers" in given:
        text += "\nRule `defended` if the quotes support the claims, the claims make a fair case for the "
        text += "verdict, and nothing rests on later events or on findings that the sources lack."
    return Output({"file": str(file), "rows": rows}, text)


@command(
    "review import",
    argument("file", "An exported sheet with rulings filled in.", Path),
    option("--reviewer NAME", "Who ruled, for the log."),
    "encoding",
    "db",
)
def import_review(**given: Any) -> object:
    """Apply people's rulings, and compare the judge with them.

    Rulings take effect at once and outlast any regrade. Blank ones are skipped, and `withdraw` lifts an
    earlier one. Rulings on a sample from --answers change no grade, and give the corrected gap.
    """
    from receipts.api.review import import_review

    return import_review(**given)


@command("review judges", LATEST_RUN, "db")
def compare_judges(**given: Any) -> object:
    """Show how often a run's judges agree, and where they differ."""
    from receipts.api.review import compare_judges

    return compare_judges(**given)


@command(
    "weigh",
    LATEST_RUN,
    option("--model -m MODEL", "The model to ask. [default: the run's]"),
    _DRY_RUN,
    *USED_BY["weigh"],
)
def weigh(**given: Any) -> object:
    """Find how much a run's forecasts lean on leaked claims.

    The model is asked again with every subset of an answer's claims, to find their Shapley values: 16 calls
    for four claims with a leak among them. The number of calls is stated first.
    """
    from receipts.api.probe import weigh

    return weigh(**given)


@command(
    "export",
    RUNS,
    option("--out FILE", "The file to write, as JSON.", Path, required=True),
    option("--label NAME", "A run's name in the file. Give one for each run.", list[str], name="labels"),
    "db",
)
def export(**given: Any) -> object:
    """Write runs to one file that others can check.

    It holds answers, rulings and settings, but no source text beyond the quotes, and no key. Anyone with the
    same corpus gets the same metrics from `receipts grade CORPUS FILE`, without paying.
    """
    from receipts.api.stored import export

    path = export(**given)
    return Output({"out": str(path)}, f"Wrote {path}. To check it: receipts grade CORPUS {path}")


@command(
    "seal",
    LATEST_RUN,
    option("--out FILE", "Write the sealed document here.", Path),
    option("--metric NAME", "The plan's primary metric: score, skill, proven, right or gap."),
    option("--against RUN", "The other run of the plan's primary comparison."),
    option("--analysis-date DATE", "The planned date of the analysis."),
    "db",
)
def seal(out: Path | None = None, **given: Any) -> object:
    """Check and print the seal on answers to unresolved cases.

    The digest is the SHA-256 of the file that --out writes. Publish the digest now and the file later.
    Setting any part of the analysis plan makes a new seal, with the run's present grading settings.
    """
    from receipts.api.stored import seal
    from receipts.files.output import write_output
    from receipts.runner.seal import describe_plan

    found = seal(**given)
    if out:
        write_output(out, found.document)
    text = f"run {found.run}\nanswers {found.answers}\nsealed {found.sealed_at}\nsha256 {found.sha256}"
    return Output(found.to_dict(), f"{text}\n{describe_plan(found.plan)}")
