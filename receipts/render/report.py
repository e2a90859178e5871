"""The results of `run`, `grade`, `regrade`, `report` and `compare`, and their formats."""

import json
from collections.abc import Iterable
from pathlib import Path

from rich.console import RenderableType

from receipts.domain.dates import DateInterval
from receipts.domain.errors import InputError
from receipts.domain.run import Run
from receipts.files.output import write_report
from receipts.metrics.baselines import BaselineChoice
from receipts.metrics.graded import GradedRun
from receipts.metrics.ranking import standing
from receipts.metrics.summary import gate_breaches, run_metrics
from receipts.render import csv, text
from receipts.render.console import Presented, as_text
from receipts.render.csv import Row, Rows
from receipts.render.html import page
from receipts.render.probes import survival
from receipts.render.sentences import PROVISIONAL, nothing_scored, whole_test
from receipts.render.summary import ComparisonData, ReportData, RunSummary, compared, summarise
from receipts.store import Store


class Comparison(ComparisonData, Presented):
    """Paired differences between runs, as `compare` returns them."""

    def __rich__(self) -> RenderableType:
        return text.render_comparison(self)


class Report(ReportData, Presented):
    """The metrics of one or more runs. It prints as a short summary, and converts to other formats."""

    def gate(self, *, fail_under: float | None = None, max_gap: float | None = None) -> list[str]:
        """Test the runs against thresholds, counting every missing answer against them.

        Args:
            fail_under: The least share of the cases that must be proven.
            max_gap: The greatest gap that is allowed, as a share.

        Returns:
            Each reason that a run fails, or an empty list. With either threshold, a run also fails if it
            has no skill, is incomplete, is marked, or is the ungated control.
        """
        for flag, value in {"--fail-under": fail_under, "--max-gap": max_gap}.items():
            if value is not None and not 0 <= value <= 1:
                raise InputError(f"{flag} takes a share from 0 to 1, such as 0.2 for 20%, not {value:g}")
        return [
            f"{self.names[run.id]}: {breach}{' (provisional)' * run.provisional}"
            for run in (self.gated_runs if (fail_under, max_gap) != (None, None) else ())
            for breach in (gate_breaches(run, fail_under, max_gap) if run.n else [nothing_scored(run)])
        ]

    @property
    def gated_runs(self) -> list[RunSummary]:
        """The runs that a gate tests: not those superseded or serving as the baseline, if others are left."""
        baselines = {run.skill.run for run in self.runs if run.skill}
        kept = (run for run in self.runs if all(mark.label != "superseded" for mark in run.marks))
        return [run for run in kept if run.id not in baselines] or list(self.runs)

    @property
    def gate_note(self) -> str | None:
        """The warnings that go with a gate's result, passed or not: no judge, signs of memory, or leaks."""
        runs, notes = self.gated_runs, []
        if unjudged := [run.id for run in runs if run.provisional]:
            notes.append(f"The gate is provisional: {PROVISIONAL}. {whole_test(unjudged, runs[0].db_flag)}")
        for run in runs:
            found = (limit.text for limit in run.limits if limit.kind in ("memory", "leak"))
            notes += (f"The gate does not allow for this. {self.names[run.id]}: {text}" for text in found)
        return "\n".join(notes) or None

    def to_rows(self, of: Rows | None = None) -> list[Row]:
        """Return a dict for each answer (the default), claim or metric, as `pandas.DataFrame` takes them."""
        kind = self._kind_of_rows(of)
        if kind == "figures" or self.db is None:
            return [row for run in self.runs for row in csv.figure_rows(run)]
        rows_of = csv.answer_rows if kind == "answers" else csv.claim_rows
        with Store(self.db) as store:
            return [row for run in self.runs for row in rows_of(run, store.runs.results(run.setup))]

    def to_csv(self, of: Rows | None = None) -> str:
        """Return the rows of `to_rows` as CSV."""
        return csv.as_csv(csv.COLUMNS[self._kind_of_rows(of)], self.to_rows(of))

    def to_text(self) -> str:
        """Return the full report, as `receipts report` prints it."""
        return as_text(text.render_full(self)) + "\n"

    def to_markdown(self) -> str:
        """Return the full report as Markdown."""
        return text.markdown(self)

    def to_html(self, *, one_page: bool = False, title: str | None = None, note: str | None = None) -> str:
        """Return one self-contained page, reading the prompts, replies and sources from the database.

        Args:
            one_page: Give only the first screen, which prints on one page.
            title: The page's heading.
            note: A few words to show under the heading.
        """
        return page.page(self, one_page=one_page, title=title, note=note)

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
            raise InputError(f"cannot tell a format from {path}; end its name in {', '.join(formats)}")
        return write_report(path, render())

    def _kind_of_rows(self, of: Rows | None) -> Rows:
        of = of or ("answers" if self.db else "figures")
        if of not in csv.COLUMNS:
            raise InputError(f"rows can be {', '.join(csv.COLUMNS)}, not {of!r}")
        if of != "figures" and self.db is None:
            raise InputError(f"a summary-only report has figures, and no {of}")
        return of

    def __rich__(self) -> RenderableType:
        return text.render_brief(self)

    def _repr_html_(self) -> str:
        return page.notebook_view(self)


def report_on(
    store: Store,
    runs: Iterable[Run],
    baseline: str | None = None,
    cutoff: DateInterval | None = None,
    difference: float | None = None,
) -> Report:
    """Build the report of these stored runs. `receipts.load_report` explains the arguments."""
    match baseline:
        case None | "commonest" | "reference":
            choice: BaselineChoice = baseline
        case _:
            choice = GradedRun(store, store.runs.find(baseline))
    graded = [GradedRun(store, run) for run in runs]
    summaries = tuple(summarise(store, each, run_metrics(store, each, choice, cutoff)) for each in graded)
    found = ComparisonData(runs=compared(summaries), **dict(standing(graded, difference)))
    probed, brief, sections = survival(store, graded, found.labels), found.summary_only(), []
    if probed:
        tables = probed.case_section.tables
        by_case = (t.model_copy(update={"caption": f"Case by case: {t.caption}"}) for t in tables)
        private = (table.model_copy(update={"confidential": True}) for table in by_case)
        sections.append(probed.section.model_copy(update={"tables": (*probed.section.tables, *private)}))
    return Report(
        provisional=any(run.provisional for run in summaries),
        runs=summaries,
        comparison=found,
        **{key: getattr(brief, key) for key in ("ranking", "conclusion", "differences", "pairs")},
        survival=probed,
        sections=tuple(sections),
        db=store.connection.path.resolve(),
    )
