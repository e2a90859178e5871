"""The page's topics, each with a panel for every run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Self

from receipts.domain.notes import Section, Table
from receipts.domain.run import RunRecord
from receipts.metrics.pairs import compare_runs
from receipts.metrics.summary import RunSummary
from receipts.render import multi_run
from receipts.render import sections as topics

if TYPE_CHECKING:
    from receipts.render.report import Report

MOST_RUNS_PAIRED = 5
"""More would make a wall of pairs. `receipts compare` has no such limit."""
MOST_RUNS_ABREAST = 6


@dataclass(frozen=True)
class Limits:
    """Caveats, with those that hold for every run said once."""

    shared: tuple[str, ...]
    own: Mapping[str, tuple[str, ...]]
    """By run id."""

    @classmethod
    def of(cls, caveats: Mapping[str, Sequence[str]]) -> Self:
        first = next(iter(caveats.values()), ())
        shared = tuple(text for text in first if all(text in each for each in caveats.values()))
        return cls(shared, {run: tuple(t for t in each if t not in shared) for run, each in caveats.items()})


@dataclass(frozen=True)
class Panel:
    run: RunSummary
    section: Section


@dataclass(frozen=True)
class Topic:
    panels: tuple[Panel, ...]
    limits: Limits
    joint: Table | None
    """The panels' lists of figures, as one table with a column for each run."""


@dataclass(frozen=True)
class Finding:
    section: Section
    about: tuple[str, ...]
    """The names of the runs."""


@dataclass(frozen=True)
class Pairs:
    sections: tuple[Section, ...]
    note: str


def figure_topics(report: "Report") -> dict[str, Topic]:
    scored = [run for run in report.in_order if run.n]
    made = {make.__name__: _topic(make, scored, report.names) for make in topics.OF_SCORED_ANSWERS}
    return {name: topic for name, topic in made.items() if topic.panels}


def closing_topics(report: "Report") -> dict[str, Topic]:
    return {
        make.__name__: _topic(make, report.in_order, report.names) for make in (topics.result, topics.setup)
    }


def findings(report: "Report") -> list[Finding]:
    """What was found about a corpus is said once, not once for each run."""
    about: dict[Section, list[str]] = {}
    for run in report.in_order:
        for section in run.sections:
            about.setdefault(section, []).append(report.names[run.id])
    return [Finding(section, tuple(names)) for section, names in about.items()]


def paired(report: "Report", records: Sequence[RunRecord], *, with_cases: bool) -> Pairs | None:
    summaries = [run for run in report.in_order if run.n]
    if not 2 <= len(summaries) <= MOST_RUNS_PAIRED:
        return None
    scored = {run.id for run in summaries}
    comparison = compare_runs([record for record in records if record.run.id in scored], summaries)
    sections = multi_run.paired_sections(
        comparison if with_cases else comparison.summary_only(), report.names
    )
    return Pairs(tuple(sections), multi_run.reading_note(comparison))


def _topic(
    make: Callable[[RunSummary], Section | None], runs: Sequence[RunSummary], names: Mapping[str, str]
) -> Topic:
    panels = [Panel(run, section) for run in runs if (section := make(run))]
    limits = Limits.of({panel.run.id: panel.section.caveats for panel in panels})
    lists = [table for panel in panels for table in panel.section.tables[:1] if len(table.columns) == 2]
    if not 1 < len(lists) == len(panels) <= MOST_RUNS_ABREAST:
        return Topic(tuple(panels), limits, None)
    values = [{row[0]: row[1] for row in table.rows} for table in lists]
    joint = topics.table(
        (lists[0].columns[0], *(names[panel.run.id] for panel in panels)),
        [(name, *(each.get(name, "") for each in values)) for name in dict.fromkeys(chain(*values))],
    )
    rest = (Panel(p.run, p.section.model_copy(update={"tables": p.section.tables[1:]})) for p in panels)
    return Topic(tuple(rest), limits, joint)
