"""Join the databases of a job array."""

from collections.abc import Sequence
from pathlib import Path

from receipts.api.options import Options, load_settings
from receipts.domain.notes import Section
from receipts.render.console import Presented
from receipts.review.rulings import apply_rulings
from receipts.runner.seal import seal_if_live
from receipts.store import Store
from receipts.text.display import counted


class MergeResult(Presented):
    """What a merge added."""

    db: Path
    added: int
    """Answers that were new, or that replaced an error."""
    warnings: tuple[str, ...]

    @property
    def section(self) -> Section:
        return Section(title=f"Answers added to {self.db}: {self.added}", caveats=self.warnings)


def merge(databases: Sequence[str | Path], *, db: str | Path | None = None) -> MergeResult:
    """Add the runs, replies and rulings of other databases to one. Merging one twice changes nothing.

    Args:
        databases: The databases to add. They are only read.
        db: The database to add to, which is made if need be.

    Returns:
        The number of answers added, and warnings about runs that are incomplete.
    """
    target = Path(db or load_settings(Options()).db)
    run_ids: list[str] = []
    for path in databases:
        with Store(path) as other:
            run_ids += (run.id for run in other.runs.all(probes=True))
    added, warnings = 0, []
    with Store(target, create=True) as store:
        for path in databases:
            new, clashes = store.merge(Path(path).expanduser())
            added += new
            if clashes:
                warnings.append(
                    f"{path} has {counted(clashes, 'answer')} to cases already answered, left out"
                )
        for run in map(store.runs.find, dict.fromkeys(run_ids)):
            apply_rulings(store, run)
            seal_if_live(store, run)
            held, graded = len(store.runs.slots(run)), sum(store.runs.statuses(run).values())
            if held < run.planned:
                warnings.append(f"run {run.id} ({run.model}) has {held} of its {run.planned} answers")
            if graded < held:
                warnings.append(f"run {run.id} was not all graded by one grader; regrade it")
    return MergeResult(db=target, added=added, warnings=tuple(warnings))
