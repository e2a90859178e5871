"""Make a corpus from meta-analysis tables."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from receipts.authoring.sequels.corpus import find_sequels, sample, sequel_corpus
from receipts.authoring.sequels.rows import Trial, TrialTable, headings
from receipts.corpus.read import default_name
from receipts.corpus.write import require_vacant, write_corpus
from receipts.domain.errors import InputError
from receipts.domain.notes import Section
from receipts.files.tables import R_REMEDY, R_SUFFIXES, can_read_r_data, read_r_tables, read_table
from receipts.render.console import Presented
from receipts.render.wording import table
from receipts.text.display import counted

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", *R_SUFFIXES)


class SequelsResult(Presented):
    """The result of `make_sequels`: the cases written, and the rows that could not be used."""

    folder: str
    cases: int
    reviews: int
    verdicts: dict[str, int]
    rows: int
    unused: dict[str, int]
    """Rows that are neither a case nor evidence, by reason."""
    warnings: tuple[str, ...]

    @property
    def section(self) -> Section:
        verdicts = ", ".join(f"{verdict}: {count:,}" for verdict, count in self.verdicts.items())
        made = f"{counted(self.cases, 'case')} ({verdicts}) from {counted(self.reviews, 'review')}."
        rows = ((why, f"{n:,}") for why, n in self.unused.items())
        tables = (table(("Reason", "Rows"), rows, f"Not used, of {self.rows:,} rows"),) if self.unused else ()
        return Section(title=f"Wrote {self.folder}", lines=(made,), caveats=self.warnings, tables=tables)


def make_sequels(
    tables: str | Path | Sequence[str | Path],
    out: str | Path,
    *,
    columns: Mapping[str, str] | None = None,
    outcome: str = "",
    treatment: str = "",
    per_review: int | None = None,
    balance: bool = False,
    show_names: bool = False,
    seed: int = 0,
    sheet: str | None = None,
    encoding: str | None = None,
) -> SequelsResult:
    """Write a corpus in which earlier trials of a meta-analysis are the evidence for a later one.

    Args:
        tables: Files, or folders to search for them.
        out: The folder to write the corpus to.
        columns: The column of each field whose heading is not a usual one.
        outcome: The outcome, if the table names none.
        treatment: The treatment, if the table names none.
        per_review: The most cases to take from one review.
        balance: Keep as many successes as failures.
        show_names: Put study names in the prompts, as a control for recognition.
        seed: The seed for choosing and ordering cases.
        sheet: The workbook's sheet to read.
        encoding: The text files' encoding, if it cannot be detected.

    Returns:
        The counts of cases, and of unused rows by reason.
    """
    folder, mapping = Path(out).expanduser(), columns or {}
    require_vacant(folder)
    if per_review is not None and per_review < 1:
        raise InputError("--per-review must be 1 or more")
    expected, unused = headings(mapping), Counter[str]()
    trials: list[Trial] = []
    warnings: list[str] = []
    for path in _files([tables] if isinstance(tables, str | Path) else tables, warnings):
        is_r = path.suffix.lower() in R_SUFFIXES
        held = read_r_tables(path) if is_r else [read_table(path, expected, sheet=sheet, encoding=encoding)]
        for each in held:
            warnings += each.notes
            trials += TrialTable(each, mapping, {"outcome": outcome, "treatment": treatment}).trials(unused)
    rows = len(trials) + unused.total()
    found = find_sequels(trials, unused)
    kept = sample(found, per_review, balance, seed)
    unused["left out by --per-review or --balance"] = len(found) - len(kept)
    reasons = dict((+unused).most_common())
    if not kept:
        lines = [f"{n:,}: {why}" for why, n in reasons.items()]
        raise InputError("\n  ".join([f"none of the {rows:,} rows makes a case", *lines, *warnings]))
    if not all(each.later.outcome for each in kept):
        warnings.append("Some cases name no outcome. Give it with --outcome or --map outcome=COLUMN.")
    if balance:
        warnings.append("Balancing changes the base rate, which the reference forecast does not allow for.")
    write_corpus(sequel_corpus(kept, default_name(folder), show_names=show_names), folder)
    successes = sum(each.succeeds for each in kept)
    return SequelsResult(
        folder=str(folder),
        cases=len(kept),
        reviews=len({each.later.review for each in kept}),
        verdicts={"success": successes, "failure": len(kept) - successes},
        rows=rows,
        unused=reasons,
        warnings=tuple(warnings),
    )


def _files(given: Sequence[str | Path], warnings: list[str]) -> Iterator[Path]:
    for path in (Path(each).expanduser() for each in given):
        if not path.is_dir():
            yield path
            continue
        found = [each for each in sorted(path.rglob("[!.~]*")) if each.suffix.lower() in _TABLE_SUFFIXES]
        if not found:
            raise InputError(f"{path} holds no table ({', '.join(_TABLE_SUFFIXES)})")
        readable = [each for each in found if each.suffix.lower() not in R_SUFFIXES or can_read_r_data()]
        if skipped := len(found) - len(readable):
            warnings.append(f"Skipped {counted(skipped, 'file')} in {path}. {R_REMEDY}.")
        yield from readable
