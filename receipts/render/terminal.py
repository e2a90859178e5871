"""Reports in the terminal. The short form fits 80 columns."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.constrain import Constrain
from rich.table import Table

from receipts.render import multi_run, overview, sections
from receipts.render.console import (
    WIDTH,
    plain,
    render_caveats,
    render_section,
    render_sections,
    render_table,
    spaced,
)
from receipts.render.sentences import baseline_name
from receipts.render.summary import ComparisonData, ReportData, RunSummary
from receipts.render.wording import decimal, faults, percent, scored, share, signed, spoken, tally


def render_brief(report: ReportData, closing: str = "receipts report [--html FILE]") -> RenderableType:
    """Lay out the short form, which `run` and `grade` end with. `closing` says where to find the rest."""
    more = len(overview.limits(report).rest)
    rest = f"The other limits ({more}) and more" if more else "For more"
    seals = (render_section(run.seal) for run in report.runs if run.seal)
    return Constrain(spaced([Group(_overview(report), plain(f"{rest}: {closing}", "dim")), *seals]), WIDTH)


def render_full(report: ReportData) -> RenderableType:
    """Lay out every section of the report."""
    return spaced([_overview(report), render_sections(sections.all_sections(report))])


def render_comparison(comparison: ComparisonData) -> RenderableType:
    """Lay out what `compare` found."""
    return Group(*_provisional(comparison), render_sections(multi_run.comparison_sections(comparison)))


def _provisional(comparison: ComparisonData) -> list[RenderableType]:
    line = overview.provisional_line(comparison)
    # A line of its own keeps the command whole, for copying.
    return [plain(line.replace(". For", ".\nFor").replace("`", ""), "bold yellow")] if line else []


def _overview(report: ReportData) -> RenderableType:
    section = overview.overview(report)
    if len(report.runs) > 1:
        body: RenderableType = spaced([render_table(section.tables[0]), Group(*map(plain, section.lines))])
    else:
        body = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
        body.add_column(no_wrap=True)
        body.add_column(style="bold", no_wrap=True)
        body.add_column(overflow="fold")
        for row in _metrics(report.runs[0]):
            body.add_row(*map(plain, row))
    opening = Group(*_provisional(report.comparison), plain(section.title, "bold"))
    return spaced([opening, body, render_caveats(section.caveats)])


def _metrics(run: RunSummary) -> Iterator[tuple[str, str, str]]:
    """Yield one run's metrics, each with its 95% interval and a remark."""
    if not run.n:
        return
    rest = tally({spoken(status): run.counts[status] for status in ("wrong", "abstained", "no_answer")})
    defended = {"right": run.proven_when_right, "wrong": run.defended_when_wrong}
    shares = ", ".join(f"{share(rate.value)} of {name}" for name, rate in defended.items() if rate)
    yield "right", percent(run.right), rest
    yield "proven", percent(run.proven), shares and f"defended {shares}"
    yield "gap", percent(run.gap), faults(dict(list(run.fell_at.items())[:1])) or "right but undefended"
    if run.corrected_gap:
        yield "", percent(run.corrected_gap), "the gap after people's review"
    if run.score and run.skill:
        yield "score", scored(run.score), "proven less misses; abstaining gets 0"
        yield (
            "skill",
            scored(run.skill),
            f"over {baseline_name(run.skill)} ({signed(run.skill.baseline_score)})",
        )
    if run.provisional and run.citations.copied:
        yield (
            "copied",
            percent(run.citations.copied),
            f"of claims; {decimal(run.claims_per_answer, 1)} an answer",
        )
    if own := run.own_odds:
        yield "own odds", f"{own.right:,} right", f"its probabilities expect {own.expected:,.1f}"
