"""What `run`, `grade`, `regrade` and `report` give back."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import PrivateAttr

from receipts.domain.base import Record
from receipts.domain.errors import InputError
from receipts.domain.notes import Section
from receipts.domain.run import Run, RunRecord
from receipts.files.output import write_report
from receipts.metrics import gates
from receipts.metrics.comparability import Mismatch, mismatches, run_names
from receipts.metrics.ranking import Ranking, rank
from receipts.metrics.summary import RunSummary, summarise
from receipts.metrics.unremembered import Survival, survival
from receipts.render import csv as rows
from receipts.render import terminal
from receipts.render.console import as_text
from receipts.render.csv import Row, Rows
from receipts.render.findings import without_confidential
from receipts.render.markdown import report_markdown
from receipts.store import Store
from receipts.store.marks import labelled


class Report(Record):
    runs: tuple[RunSummary, ...]
    """In the order in which they were asked for."""
    ranking: Ranking = Ranking()
    differences: tuple[Mismatch, ...] = ()
    """What differs between the runs besides the model."""
    survival: Survival | None = None
    """Proven on the cases that a model shows no sign of remembering. None until it has been probed."""
    sections: tuple[Section, ...] = ()
    """Findings about the runs together."""

    _records: tuple[RunRecord, ...] = PrivateAttr(())
    _db: Path | None = PrivateAttr(None)
    """Where the prompts, replies and sources are. None for a summary alone."""

    @property
    def names(self) -> dict[str, str]:
        """What each run is called, marks and all, by its id."""
        plain = run_names([run.setup for run in self.runs])
        return {run.id: labelled(plain[run.id], run.marks) for run in self.runs}

    @property
    def in_order(self) -> list[RunSummary]:
        """Best first if they are ranked, and marked runs last."""
        last = len(self.runs) + 1
        return sorted(self.runs, key=lambda run: (self.ranking.ranks.get(run.id, last), bool(run.marks)))

    def summary_only(self) -> Self:
        """A report that holds no prompt, source or answer, in any format."""
        changes = {
            "runs": tuple(run.summary_only() for run in self.runs),
            "survival": self.survival and _with_survivors(self.survival, lambda _: {"cases": ()}),
            "sections": tuple(map(without_confidential, self.sections)),
        }
        bare = self.model_copy(update=changes)
        bare._records, bare._db = self._whole(), None
        return bare

    def gate(self, *, fail_under: float | None = None, max_gap: float | None = None) -> list[str]:
        """Every reason that a run fails, such as proven under `fail_under` or a gap over `max_gap`."""
        gates.check_thresholds(fail_under, max_gap)
        if fail_under is None and max_gap is None:
            return []
        return [
            f"{self.names[run.id]}: {breach}"
            for run in gates.current(self.runs)
            for breach in gates.breaches(run, fail_under, max_gap)
        ]

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        return self.model_dump(mode="json")

    def to_rows(self, of: Rows | None = None) -> list[Row]:
        """One dict for each answer (the default), claim or figure, as `pandas.DataFrame` takes them."""
        match self._kind_of_rows(of):
            case "figures":
                return [row for run in self.runs for row in rows.figure_rows(run)]
            case kind:
                each = rows.answer_rows if kind == "answers" else rows.claim_rows
                return [row for pair in zip(self.runs, self._whole(), strict=True) for row in each(*pair)]

    def to_csv(self, of: Rows | None = None) -> str:
        return rows.as_csv(rows.COLUMNS[self._kind_of_rows(of)], self.to_rows(of))

    def to_text(self) -> str:
        """In full, as `receipts report` prints it."""
        return as_text(terminal.render_full(self)) + "\n"

    def to_markdown(self) -> str:
        return report_markdown(self)

    def to_html(self) -> str:
        """One self-contained page. It reads the prompts, replies and sources from the database."""
        from receipts.render.html.page import page

        return page(self, self._whole(), self._db)

    def save(self, path: str | Path) -> Path:
        """Write the format that the name ends in: .html, .md, .csv, .json or .txt."""
        formats = {
            ".html": self.to_html,
            ".htm": self.to_html,
            ".md": self.to_markdown,
            ".csv": self.to_csv,
            ".json": lambda: json.dumps(self.to_dict(), indent=2, allow_nan=False) + "\n",
            ".txt": self.to_text,
        }
        if (render := formats.get(Path(path).suffix.lower())) is None:
            raise InputError(
                f"cannot tell a format from the name {path}; end it in one of {', '.join(formats)}"
            )
        return write_report(path, render())

    def _whole(self) -> tuple[RunRecord, ...]:
        if self._db and not self._records:
            with Store(self._db) as store:
                self._records = tuple(store.runs.record(run.setup) for run in self.runs)
        return self._records

    def _kind_of_rows(self, of: Rows | None) -> Rows:
        of = of or ("answers" if self._db else "figures")
        if of not in rows.COLUMNS:
            raise InputError(f"rows can be {', '.join(rows.COLUMNS)}, not {of!r}")
        if of != "figures" and self._db is None:
            raise InputError(f"a summary-only report has figures, and no {of}")
        return of

    def __rich__(self) -> Any:
        return terminal.render_brief(self)

    def _repr_html_(self) -> str:
        from receipts.render.html.page import notebook_view

        return notebook_view(self)

    def __str__(self) -> str:
        return as_text(self)

    __repr__ = __str__


def report_on(store: Store, runs: Iterable[Run]) -> Report:
    """Build the report of these stored runs."""
    records = tuple(map(store.runs.record, runs))
    report = _report_of(store, records)
    report._records = records
    report._db = store.connection.path.resolve()
    return report


def _report_of(store: Store, records: Sequence[RunRecord]) -> Report:
    summaries = tuple(summarise(store, record) for record in records)
    report = Report(
        runs=summaries, ranking=rank(summaries), differences=mismatches([record.run for record in records])
    )
    if probed := survival(store, records):
        names = report.names
        probed = _with_survivors(probed, lambda run: {"model": names[run]})
        report = report.model_copy(update={"survival": probed, "sections": (_survival_section(probed),)})
    return report


def _with_survivors(found: Survival, changes: Callable[[str], dict[str, Any]]) -> Survival:
    runs = tuple(each.model_copy(update=changes(each.run)) for each in found.runs)
    return found.model_copy(update={"runs": runs})


def _survival_section(found: Survival) -> Section:
    by_case = (
        table.model_copy(update={"caption": f"Case by case: {table.caption}", "confidential": True})
        for table in found.case_section.tables
    )
    return found.section.model_copy(update={"tables": (*found.section.tables, *by_case)})
