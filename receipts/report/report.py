"""What `run`, `grade`, `regrade` and `report` give back."""

from collections.abc import Iterable
from typing import Any

from receipts.domain.base import Record
from receipts.domain.run import Run
from receipts.report.summary import RunSummary, summarise
from receipts.store import Store


class Report(Record):
    runs: tuple[RunSummary, ...]

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        return self.model_dump(mode="json")

    def __rich__(self) -> Any:
        from receipts.report.terminal import render_runs

        return render_runs(self.runs)

    def __str__(self) -> str:
        from receipts.report.console import as_text

        return as_text(self)

    __repr__ = __str__


def report_on(store: Store, runs: Iterable[Run]) -> Report:
    return Report(runs=tuple(summarise(store, store.runs.record(run)) for run in runs))
