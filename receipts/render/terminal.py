"""Reports in the terminal. They are laid out to fit 80 columns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.constrain import Constrain
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from receipts.domain import notes
from receipts.domain.notes import Section
from receipts.metrics.summary import RunSummary
from receipts.render import multi_run
from receipts.render import sections as topics
from receipts.render.comparison import Comparison
from receipts.render.console import plain
from receipts.render.findings import tables_of
from receipts.render.sentences import nothing_scored, result_caveats
from receipts.render.wording import decimal, percent, share, signed, signed_span, span, tally
from receipts.runner.seal import SEAL_TITLE
from receipts.stats.estimates import Estimate
from receipts.text.display import counted

if TYPE_CHECKING:
    from receipts.render.report import Report

__all__ = ["percent", "render_brief", "render_comparison", "render_full", "render_section"]

WIDTH = 80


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
    parts += [_caveats(caveats), plain(f"Ranges are 95% intervals.{closing}", "dim")]
    return Constrain(_spaced(parts), WIDTH)


def render_full(report: "Report") -> RenderableType:
    parts = [render_section(section) for section in multi_run.opening(report)]
    for run in report.in_order:
        parts.append(Rule(plain(report.names[run.id], "bold"), align="left", characters="═"))
        parts += map(render_section, topics.all_sections(run))
    return _spaced(parts)


def render_comparison(comparison: Comparison) -> RenderableType:
    return _spaced(map(render_section, multi_run.comparison_sections(comparison)))


def render_section(section: Section) -> RenderableType:
    opening = Group(plain(section.title, "bold"), *map(plain, section.lines))
    caveats = [_caveats(section.caveats)] if section.caveats else []
    tables = [_table(table) for table in tables_of(section)]
    if not section.lines and tables:
        opening = Group(opening, tables.pop(0))
    return Group(_spaced([opening, *tables]), *caveats)


def _spaced(parts: Iterable[RenderableType]) -> RenderableType:
    return Group(*[each for part in parts for each in ("", part)][1:])


def _table(found: notes.Table) -> RenderableType:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in found.columns:
        table.add_column(plain(name), overflow="fold")
    for row in found.rows:
        table.add_row(*map(plain, row))
    return Group(plain(found.caption, "italic"), table) if found.caption else table


@dataclass(frozen=True)
class _Hanging:
    """A paragraph whose later lines are indented past its lead."""

    lead: str
    text: str
    style: str = ""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        width = max(min(options.max_width, WIDTH) - len(self.lead), 10)
        for number, line in enumerate(plain(self.text).wrap(console, width)):
            line.rstrip()
            yield Text.assemble((" " * len(self.lead) if number else self.lead, self.style), line)


def _caveats(caveats: Iterable[str]) -> RenderableType:
    return Group(*(_Hanging("! ", caveat, "bold yellow") for caveat in caveats))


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
    return Group(heading, grid, *(_Hanging(f"  {name:<10}", text) for name, text in falls.items() if text))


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
