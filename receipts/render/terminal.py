"""Reports in the terminal. They are laid out to fit 80 columns."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.constrain import Constrain
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from receipts.metrics.summary import RunSummary
from receipts.render import multi_run
from receipts.render import sections as topics
from receipts.render.comparison import Comparison
from receipts.render.console import WIDTH, Hanging, plain, render_caveats, render_section, spaced
from receipts.render.sentences import nothing_scored, result_caveats
from receipts.render.wording import decimal, percent, share, signed, signed_span, span, tally
from receipts.runner.seal import SEAL_TITLE
from receipts.stats.estimates import Estimate
from receipts.text.display import counted

if TYPE_CHECKING:
    from receipts.render.report import Report

__all__ = ["percent", "render_brief", "render_comparison", "render_full", "render_section"]


def render_brief(
    report: "Report", closing: str = " For more: receipts report [--html FILE]"
) -> RenderableType:
    """What `run` and `grade` end with."""
    names = report.names
    parts: list[RenderableType] = [_brief(run, names[run.id]) for run in report.in_order]
    parts += (
        render_section(each) for run in report.runs for each in run.sections if each.title == SEAL_TITLE
    )
    if len(report.runs) > 1:
        parts.append(render_section(multi_run.standing(report)))
    parts += (render_section(section.model_copy(update={"tables": ()})) for section in report.sections)
    caveats = multi_run.shared_caveats({names[run.id]: result_caveats(run) for run in report.runs})
    parts += [render_caveats(caveats), plain(f"Ranges are 95% intervals.{closing}", "dim")]
    return Constrain(spaced(parts), WIDTH)


def render_full(report: "Report") -> RenderableType:
    parts = [render_section(section) for section in multi_run.opening(report)]
    for run in report.in_order:
        parts.append(Rule(plain(report.names[run.id], "bold"), align="left", characters="═"))
        parts += map(render_section, topics.all_sections(run))
    return spaced(parts)


def render_comparison(comparison: Comparison) -> RenderableType:
    return spaced(map(render_section, multi_run.comparison_sections(comparison)))


def _brief(run: RunSummary, name: str) -> RenderableType:
    cases = f", {counted(run.n, 'case')}" if run.n else ""
    heading = Text.assemble(plain(name, "bold"), plain(f" on {run.setup.corpus}{cases} (run {run.id})"))
    if not run.n:
        return Group(heading, plain(f"  {nothing_scored(run)}"))
    grid = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    grid.add_column(no_wrap=True)
    grid.add_column(justify="right", style="bold", no_wrap=True)
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for row in _figures(run):
        grid.add_row(*map(plain, row))
    falls = {
        "ladder": topics.rungs(run),
        "fell at": tally(run.fell_at),
        "no answer": tally(run.no_answer_kinds),
    }
    return Group(heading, grid, *(Hanging(f"  {name:<10}", text) for name, text in falls.items() if text))


def _figures(run: RunSummary) -> Iterator[tuple[str, str, str, str]]:
    def rate(name: str, estimate: Estimate | None, remark: str) -> tuple[str, str, str, str]:
        return (
            name,
            share(estimate.value if estimate else None),
            f"({span(estimate)})" if estimate else "",
            remark,
        )

    counts, commonest = run.counts, run.baselines and run.baselines.commonest
    baseline = f"; commonest verdict gets {share(commonest.right)}" if commonest else ""
    of_right = f"; {share(run.proven_when_right.value)} of the right ones" if run.proven_when_right else ""
    claims = (
        f"; {decimal(run.claims_per_answer, 1)} claims per answer"
        if run.claims_per_answer is not None
        else ""
    )
    defended = f"; {share(run.defended_when_wrong.value)} of them defended" if run.defended_when_wrong else ""
    yield rate("right", run.right, counted(run.ladder.right, "answer") + baseline)
    yield rate("proven", run.proven, counted(counts["proven"], "answer") + of_right)
    yield rate("gap", run.gap, f"{counts['undefended']:,} right but undefended")
    yield rate("wrong", run.wrong, counted(counts["wrong"], "answer") + defended)
    yield rate("answered", run.coverage, f"{counts['abstained']:,} abstained{claims}")
    if run.score:
        yield "score", signed(run.score.value), f"({signed_span(run.score)})", "always abstaining gets 0"
