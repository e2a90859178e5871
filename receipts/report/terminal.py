"""A report in the terminal."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table

from receipts.domain.findings import Section
from receipts.report.console import plain
from receipts.report.summary import RunSummary
from receipts.stats.estimates import Estimate


def percent(estimate: Estimate | None) -> str:
    return (
        f"{estimate.value:.0%} ({100 * estimate.low:.0f}–{100 * estimate.high:.0f})"
        if estimate
        else "undefined"
    )


def render_runs(runs: Sequence[RunSummary]) -> RenderableType:
    table = Table("model", "n", "right", "proven", "gap", "score", "abstained", box=box.SIMPLE_HEAD)
    for run in runs:
        score = (
            f"{run.score.value:+.2f} ({run.score.low:+.2f} to {run.score.high:+.2f})"
            if run.score
            else "undefined"
        )
        figures = map(percent, (run.right, run.proven, run.gap))
        table.add_row(plain(run.model), str(run.n), *figures, score, str(run.counts["abstained"]))
    return Group(table, *(line for run in runs for line in _details(run)))


def render_section(section: Section) -> RenderableType:
    parts: list[RenderableType] = [plain(section.title, "bold"), *map(plain, section.lines)]
    for found in section.tables:
        table = Table(*found.columns, title=found.caption or None, title_justify="left", box=box.SIMPLE_HEAD)
        for row in found.rows:
            table.add_row(*map(plain, row))
        parts.append(table)
    return Group(*parts, *(plain(caveat, "yellow") for caveat in section.caveats))


def _details(run: RunSummary) -> Iterator[RenderableType]:
    yield plain(f"{run.model} (run {run.id})", "bold")
    yield plain("  " + ", ".join(f"{count} {name}" for name, count in run.counts.items()))
    yield plain("  " + " ≥ ".join(f"{name} {count}" for name, count in run.ladder if count is not None))
    if run.fell_at:
        yield plain("  fell at: " + ", ".join(f"{name} {count}" for name, count in run.fell_at.items()))
    yield from (plain(f"  {caveat}", "yellow") for caveat in run.caveats)
    yield from map(render_section, run.sections)
