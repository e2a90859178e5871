"""What audits, probes and reviews have found about a run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from receipts.audit.runs import has_context
from receipts.domain.notes import Chart, Note, Point, Section, Table, about_model
from receipts.domain.run import Run, RunRecord
from receipts.metrics.grader_error import CheckerNote
from receipts.render.caveats import Caveat
from receipts.render.run_audit import audit_record
from receipts.render.wording import listed, percent, share
from receipts.stats.estimates import Estimate
from receipts.store import Store
from receipts.text.display import counted


@dataclass(frozen=True)
class Findings:
    sections: tuple[Section, ...]
    caveats: tuple[Caveat, ...]
    """What of them must also stand beside the main figures."""


def further_findings(store: Store, record: RunRecord, checker: CheckerNote) -> Findings:
    run = record.run
    subjects = (run.corpus_hash, about_model(run.corpus_hash, run.model), run.id)
    notes = list(
        {(note.subject, note.kind): note for each in subjects for note in store.notes(each)}.values()
    )
    sections = [note.section for note in notes if note.section]
    warnings = [*_audit_warnings(notes, run), *_probe_warnings(notes)]
    if has_context(record):
        audit = audit_record(record)
        sections.append(audit.section)
        if audit.leaked:
            leaked = counted(len(audit.leaked), "case")
            warnings.append(f"The figures include {leaked} whose answer had reached the model.")
    # Without a support check there is no error to state, and another caveat says why.
    # The lines are one caveat, since each leans on the one before.
    error = " ".join(checker.lines) if checker.name and checker.gap is not None else None
    texts = filter(None, (*warnings, error, checker.control_line))
    return Findings(tuple(sections), tuple(map(Caveat, texts)))


def _audit_warnings(notes: Sequence[Note], run: Run) -> Iterator[str]:
    for note in notes:
        view = (note.data.get("evidence"), note.data.get("condition"))
        if note.kind.split()[0] == "audit" and view == (run.asking.evidence, run.asking.condition):
            levels = [
                f"{count} {level}" for level in ("severe", "moderate") if (count := note.data.get(level))
            ]
            if levels:
                yield f"An audit found leaks in this corpus's prompts: {listed(levels)}."


def _probe_warnings(notes: Sequence[Note]) -> Iterator[str]:
    if flagged := [str(note.data["name"]) for note in notes if note.data.get("finding") == "flagged"]:
        yield f"Flagged by probes for memory: {listed(flagged)}. Read their findings before these figures."


def without_confidential(section: Section) -> Section:
    return section.model_copy(update={"tables": tuple(t for t in section.tables if not t.confidential)})


def tables_of(section: Section) -> tuple[Table, ...]:
    """For a format that cannot draw: the section's tables, then its charts' figures."""
    return (*section.tables, *map(_chart_table, section.charts))


def _chart_table(chart: Chart) -> Table:
    rows = [
        (point.label, point_text(point), "" if point.n is None else f"{point.n:,}") for point in chart.points
    ]
    if chart.divider is not None:
        rows.insert(chart.divider, (f"({chart.divider_label})", "", ""))
    return Table(caption=chart.title, columns=(chart.x_label, chart.y_label, "n"), rows=tuple(rows))


def point_text(point: Point) -> str:
    if point.low is None or point.high is None:
        return share(point.value)
    return percent(Estimate(point.value, point.low, point.high))
