"""Build a corpus from registered trials or meta-analysis tables, and cut a corpus into splits."""

import shutil
import stat
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rich.text import Text

from receipts.authoring.build import draft_case, read_trials
from receipts.authoring.sequels.corpus import find_sequels, sample, sequel_corpus
from receipts.authoring.sequels.rows import Trial, TrialTable, headings
from receipts.authoring.split import SPLITS, Cluster, assign, clusters_of, target_sizes, write_splits
from receipts.corpus.read import default_name, load_corpus, locate, shipped
from receipts.corpus.write import FILES, new_canary, require_vacant, write_corpus
from receipts.domain.corpus import Corpus, CorpusInfo, Split
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.notes import Section
from receipts.files.output import write_output
from receipts.files.tables import R_REMEDY, R_SUFFIXES, can_read_r_data, read_r_tables, read_table
from receipts.render.console import Presented, plain
from receipts.render.wording import table
from receipts.sources.resolver import Services
from receipts.sources.search import POOL
from receipts.text.display import counted

TO_DO_FILE = "TODO.txt"
_CASES_PRINTED = 10


class BuiltCorpus(Presented):
    """The result of `build_corpus`."""

    folder: str
    cases: int
    sources: int
    to_do: dict[str, tuple[str, ...]]
    """What a person must fill in or check, by case."""

    def __rich__(self) -> Text:
        cases, sources = counted(self.cases, "case"), counted(self.sources, "source")
        lines = [f"Drafted {cases} with {sources} in {self.folder}."]
        if self.to_do:
            lines += ["", _listing(dict(list(self.to_do.items())[:_CASES_PRINTED]))]
            lines += [f"The whole list is in {Path(self.folder, TO_DO_FILE)}."]
        return plain("\n".join(lines))


def build_corpus(
    trials: str | Path,
    out: str | Path,
    *,
    online: bool = False,
    abstracts: int = 6,
    day_first: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> BuiltCorpus:
    """Draft a case for each registered trial in a table. Nothing is written unless all can be drafted.

    Args:
        trials: A table with the columns `nct` and `decision_date`.
        out: The folder to write the corpus to.
        online: Allow requests to ClinicalTrials.gov and PubMed. What is fetched stays in the cache.
        abstracts: How many earlier abstracts to add to each case.
        day_first: Whether 01/02/2020 is in February, if the table does not show it.
        sheet: The workbook's sheet to read.
        encoding: The table's encoding, if it cannot be detected.

    Returns:
        The counts, and what a person must still fill in or check.
    """
    folder = Path(out).expanduser()
    if not 0 <= abstracts <= POOL:
        raise InputError(f"--abstracts must be from 0 to {POOL}")
    require_vacant(folder, (*FILES, TO_DO_FILE))
    listed = read_trials(Path(trials).expanduser(), day_first, sheet, encoding)
    services = Services(online=online)
    studies = services.registry.studies(list(listed))
    if missing := {trial.line: nct for nct, trial in listed.items() if nct not in studies}:
        faults = (Fault(str(trials), at, "", f"{missing[at]} is not in ClinicalTrials.gov") for at in missing)
        raise FaultyInputError(str(trials), faults)
    drafts = [draft_case(nct, listed[nct], studies[nct], services.pubmed, abstracts) for nct in listed]
    description = "Trials drafted from ClinicalTrials.gov, with earlier abstracts from PubMed."
    info = CorpusInfo(name=default_name(folder), description=description, canary=new_canary())
    sources = {source.id: source for draft in drafts for source in draft.sources}
    write_corpus(Corpus(info, [draft.case for draft in drafts], sources), folder)
    if to_do := {draft.case.id: draft.to_do for draft in drafts if draft.to_do}:
        write_output(folder / TO_DO_FILE, _listing(to_do))
    return BuiltCorpus(folder=str(folder), cases=len(drafts), sources=len(sources), to_do=to_do)


def _listing(to_do: Mapping[str, Sequence[str]]) -> str:
    return "".join(f"{case}\n" + "".join(f"  - {item}\n" for item in items) for case, items in to_do.items())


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


class Splits(Presented):
    """The result of `split_corpus`."""

    folder: str
    counts: dict[Split, int]
    targets: dict[Split, int]
    clusters: int
    largest_cluster: int
    assigned: int
    """Cases that had no split."""
    moved: int
    kept: int
    warnings: tuple[str, ...]

    @property
    def section(self) -> Section:
        total = sum(self.counts.values())
        rows = [
            (key, f"{n:,}", f"{n / total:.0%}", f"{self.targets[key]:,}") for key, n in self.counts.items()
        ]
        lines = (
            f"Cases: {self.assigned:,} given a split, {self.moved:,} moved, {self.kept:,} left as they were.",
            f"Clusters that stay together: {self.clusters:,}; the largest has {self.largest_cluster:,}.",
        )
        sizes = table(("Split", "Cases", "Share", "Asked for"), rows)
        return Section(title=f"Splits of {self.folder}", lines=lines, tables=(sizes,), caveats=self.warnings)


def split_corpus(
    corpus: str | Path | Corpus,
    *,
    seed: int = 0,
    shares: Sequence[float] = (20, 20, 60),
    reassign: bool = False,
    out: str | Path | None = None,
    encoding: str | None = None,
) -> Splits:
    """Give each case a split, keeping related cases together.

    Args:
        corpus: A folder, whose file of cases is changed unless `out` is given, or a corpus in memory.
        seed: The seed of the draw.
        shares: The shares of fit, search and measure.
        reassign: Also move the cases that have a split already.
        out: A folder in which to split a copy. A corpus in memory needs one.
        encoding: The files' encoding, if it cannot be detected.

    Returns:
        The size of each split, with any warnings.
    """
    loaded = load_corpus(corpus, encoding)
    cases, clusters = loaded.cases, clusters_of(loaded)
    targets = target_sizes(shares, len(cases))
    splits = assign(clusters, targets, seed, reassign=reassign)
    changes = {at: splits[case.id] for at, case in enumerate(cases) if splits[case.id] != case.split}
    folder = _folder_to_change(corpus, None if out is None else Path(out).expanduser())
    if changes:
        write_splits(folder / "cases.jsonl", changes, encoding)
    sizes = Counter(splits.values())
    counts = {split: sizes[split] for split in SPLITS}
    assigned = sum(case.split is None for case in cases)
    pinned = 0 if reassign else len(cases) - assigned
    return Splits(
        folder=str(folder),
        counts=counts,
        targets=targets,
        clusters=len(clusters),
        largest_cluster=max(map(len, clusters)),
        assigned=assigned,
        moved=len(changes) - assigned,
        kept=len(cases) - len(changes),
        warnings=(*_missed_shares(counts, targets, clusters, pinned), *_leaks(clusters, splits)),
    )


def _folder_to_change(corpus: str | Path | Corpus, out: Path | None) -> Path:
    """Return the corpus's own folder, or `out` after copying the corpus there."""
    if isinstance(corpus, Corpus):
        if out is None:
            raise InputError("a corpus in memory is never changed; give `out`, a folder for the split copy")
        write_corpus(corpus, out)
        return out
    folder = locate(corpus)
    if out is None:
        if folder.resolve().is_relative_to(shipped("corpora").resolve()):
            raise InputError(f"{corpus} ships with Receipts and cannot change; split a copy with --out DIR")
        return folder
    if out.resolve().is_relative_to(folder.resolve()) or out.is_file():
        raise InputError(f"--out must be a folder outside {folder}; leave it out to split in place")
    require_vacant(out, {*FILES, *(path.name for path in folder.iterdir())})
    shutil.copytree(folder, out, dirs_exist_ok=True, copy_function=shutil.copyfile)
    # The copy of an installed, read-only folder must still take its splits.
    out.chmod(out.stat().st_mode | stat.S_IWUSR)
    return out


def _missed_shares(
    counts: Mapping[Split, int], targets: Mapping[Split, int], clusters: Sequence[Cluster], pinned: int
) -> Iterator[str]:
    if pinned:
        yield f"Cases that already had a split ({pinned:,}) keep it; --reassign cuts the corpus afresh."
    if counts != targets and pinned < sum(counts.values()):
        cause = "existing splits are kept, and " if pinned else ""
        yield (
            f"The shares could not be reached: {cause}cases that share a group, a source or a request stay "
            f"together. The largest such cluster has {max(map(len, clusters)):,}."
        )
    if not counts["measure"]:
        yield "No case is in measure, so nothing is held out."


def _leaks(clusters: Sequence[Cluster], splits: Mapping[str, Split]) -> Iterator[str]:
    torn = [cluster for cluster in clusters if len({splits[case.id] for case in cluster}) > 1]
    if torn:
        yield (
            f"Clusters that the existing splits cut through: {len(torn):,}, such as that of case "
            f"{torn[0][0].id!r}. Their cases give each other away; --reassign keeps them together."
        )
    tuned = (case for cluster in clusters for case in cluster if case.split in ("fit", "search"))
    if moved := sum(splits[case.id] == "measure" for case in tuned):
        yield f"Cases moved into measure from fit or search: {moved:,}. If tuned on, they are not held out."
