"""The results of `run`, `grade`, `regrade`, `report` and `compare`, and their formats."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from pydantic import PrivateAttr
from rich.console import RenderableType

from receipts.domain.dates import DateInterval
from receipts.domain.errors import InputError
from receipts.domain.notes import Section
from receipts.domain.run import Run
from receipts.files.output import write_report
from receipts.metrics import gates
from receipts.metrics.baselines import BaselineChoice
from receipts.metrics.graded import GradedRun as graded_run
from receipts.metrics.ranking import standing
from receipts.render import csv as rows
from receipts.render import terminal
from receipts.render.console import Presented, as_text
from receipts.render.csv import Row, Rows
from receipts.render.markdown import report_markdown
from receipts.render.sentences import nothing_scored
from receipts.render.summary import ComparisonData, ReportData, compared, summarise
from receipts.render.unremembered import Survival, survival
from receipts.store import Store


class Comparison(ComparisonData, Presented):
    """Paired differences between runs, as `compare` returns them."""

    def __rich__(self) -> RenderableType:
        return terminal.render_comparison(self)


class Report(ReportData, Presented):
    """The metrics of one or more runs. It prints as a short summary, and converts to other formats."""

    _db: Path | None = PrivateAttr(None)
    """The database that holds the prompts, replies and sources. None for a summary-only report."""

    def summary_only(self) -> Self:
        """Return a report that holds no prompt, source or answer, in any format."""
        bare = super().summary_only()
        bare._db = None
        return bare

    def gate(self, *, fail_under: float | None = None, max_gap: float | None = None) -> list[str]:
        """Test the runs against thresholds, counting every missing answer against them.

        Args:
            fail_under: The least share of the cases that must be proven.
            max_gap: The greatest gap that is allowed, as a share.

        Returns:
            Each reason that a run fails, or an empty list. With either threshold, a run also fails if it
            has no skill, is incomplete, is marked, or is the ungated control.
        """
        gates.check_thresholds(fail_under, max_gap)
        if fail_under is None and max_gap is None:
            return []
        return [
            f"{self.names[run.id]}: {breach}{' (provisional)' * run.provisional}"
            for run in gates.current(self.runs)
            for breach in (gates.breaches(run, fail_under, max_gap) if run.n else [nothing_scored(run)])
        ]

    @property
    def gate_note(self) -> str | None:
        """The warning that goes with a gate's result, passed or not, if any gated run is provisional."""
        if not any(run.provisional for run in gates.current(self.runs)):
            return None
        return (
            "The gate is provisional: the citations were screened, but no case was judged. "
            "For the whole test: receipts regrade --judge MODEL"
        )

    def to_rows(self, of: Rows | None = None) -> list[Row]:
        """Return a dict for each answer (the default), claim or metric, as `pandas.DataFrame` takes them."""
        kind = self._kind_of_rows(of)
        if kind == "figures" or self._db is None:
            return [row for run in self.runs for row in rows.figure_rows(run)]
        rows_of = rows.answer_rows if kind == "answers" else rows.claim_rows
        with Store(self._db) as store:
            return [row for run in self.runs for row in rows_of(run, store.runs.results(run.setup))]

    def to_csv(self, of: Rows | None = None) -> str:
        """Return the rows of `to_rows` as CSV."""
        return rows.as_csv(rows.COLUMNS[self._kind_of_rows(of)], self.to_rows(of))

    def to_text(self) -> str:
        """Return the full report, as `receipts report` prints it."""
        return as_text(terminal.render_full(self)) + "\n"

    def to_markdown(self) -> str:
        """Return the full report as Markdown."""
        return report_markdown(self)

    def to_html(self, *, one_page: bool = False, title: str | None = None, note: str | None = None) -> str:
        """Return one self-contained page, reading the prompts, replies and sources from the database.

        Args:
            one_page: Give only the first screen, which prints on one page.
            title: The page's heading.
            note: A few words to show under the heading.
        """
        from receipts.render.html.page import page

        return page(self, self._db, one_page=one_page, title=title, note=note)

    def save(self, path: str | Path) -> Path:
        """Write the report in the format that the name ends in (.html, .md, .csv, .json or .txt)."""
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

    def _kind_of_rows(self, of: Rows | None) -> Rows:
        of = of or ("answers" if self._db else "figures")
        if of not in rows.COLUMNS:
            raise InputError(f"rows can be {', '.join(rows.COLUMNS)}, not {of!r}")
        if of != "figures" and self._db is None:
            raise InputError(f"a summary-only report has figures, and no {of}")
        return of

    def __rich__(self) -> RenderableType:
        return terminal.render_brief(self)

    def _repr_html_(self) -> str:
        from receipts.render.html.page import notebook_view

        return notebook_view(self)


def report_on(
    store: Store,
    runs: Iterable[Run],
    baseline: BaselineChoice = None,
    cutoff: DateInterval | None = None,
    difference: float | None = None,
) -> Report:
    """Build the report of these stored runs."""
    graded = [graded_run(store, run) for run in runs]
    summaries = tuple(summarise(store, each, baseline, cutoff) for each in graded)
    found = ComparisonData(runs=compared(summaries), **dict(standing(graded, difference)))
    probed = survival(store, graded, found.names)
    report = Report(
        runs=summaries,
        comparison=found,
        ranking=found.ranking,
        conclusion=found.conclusion,
        differences=found.differences,
        survival=probed,
        sections=(_survival_section(probed),) if probed else (),
    )
    report._db = store.connection.path.resolve()
    return report


def _survival_section(found: Survival) -> Section:
    by_case = (
        table.model_copy(update={"caption": f"Case by case: {table.caption}", "confidential": True})
        for table in found.case_section.tables
    )
    return found.section.model_copy(update={"tables": (*found.section.tables, *by_case)})
