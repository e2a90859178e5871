"""Cut a corpus into `fit`, `search` and `measure`."""

import shutil
import stat
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from receipts.authoring.split import SPLITS, Cluster, assign, clusters_of, target_sizes, write_splits
from receipts.corpus.read import load_corpus, locate, shipped
from receipts.corpus.write import FILES, require_vacant, write_corpus
from receipts.domain.corpus import Corpus, Split
from receipts.domain.errors import InputError
from receipts.domain.notes import Section
from receipts.render.console import Presented
from receipts.render.wording import table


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
