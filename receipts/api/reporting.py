"""Report on stored runs."""

from collections.abc import Sequence
from pathlib import Path

from receipts.api.stored import named_runs, open_store
from receipts.report.report import Report, report_on


def load_report(runs: str | Sequence[str] = (), *, db: str | Path | None = None) -> Report:
    """The figures of stored runs, named by id, by model or as `latest`. By default every run."""
    with open_store(db) as store:
        return report_on(store, named_runs(store, runs))
