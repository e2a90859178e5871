"""A run's figures as sections of sentences and tables, which the terminal, Markdown and HTML all show."""

from collections.abc import Callable

from receipts.domain.findings import Section
from receipts.report.summary import RunSummary
from receipts.report.topics.defence import citations, ladder, rungs
from receipts.report.topics.judgement import abstention, breakdowns, calibration, mechanism
from receipts.report.topics.overview import result, setup
from receipts.report.topics.tables import table

__all__ = ["OF_SCORED_ANSWERS", "all_sections", "result", "rungs", "setup", "table"]

OF_SCORED_ANSWERS: tuple[Callable[[RunSummary], Section | None], ...] = (
    ladder,
    citations,
    calibration,
    abstention,
    mechanism,
    breakdowns,
)


def all_sections(run: RunSummary) -> list[Section]:
    figures = [topic(run) for topic in OF_SCORED_ANSWERS] if run.n else []
    return [result(run), *filter(None, figures), *run.sections, setup(run)]
