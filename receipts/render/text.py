"""Reports as text, for the terminal or as Markdown. Other people's text stays text in both."""

import re
from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.constrain import Constrain
from rich.padding import Padding
from rich.table import Table

from receipts.domain.notes import Section
from receipts.render import multi_run, overview, wording
from receipts.render.console import WIDTH, plain, render_caveats, render_section, render_table, spaced
from receipts.render.sections import sections
from receipts.render.sentences import baseline_name
from receipts.render.summary import ComparisonData, ReportData, RunSummary
from receipts.render.wording import decimal, fault, percent, scored, share, signed, table, tally
from receipts.text.display import printable

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# Inline markup and mathematics, what starts a list, and what a renderer would turn into a link or a mention.
_MARKUP = re.compile(r"[\\`*\[\]|~#$@]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?=[\s\-=])|:(?=//)|(?<=www)\.", re.I)
_NUMBERED = re.compile(r"^(\d+)([.)]\s)")


def render_brief(report: ReportData, closing: str = "") -> RenderableType:
    """Lay out the short form in 80 columns. `closing` says where to find the rest."""
    more = len(overview.limits(report)[1])
    closing = closing or f"receipts report{report.runs[0].db_flag} [--html FILE]"
    rest = plain(f"{f'The other limits ({more}) and more' if more else 'For more'}: {closing}", "dim")
    seals = (render_section(run.plan.section) for run in report.runs if run.plan)
    body = Constrain(spaced([Group(_overview(report, brief=True), rest), *seals]), WIDTH)
    return Group(*_provisional(report.comparison), body)


def render_full(report: ReportData) -> RenderableType:
    """Lay out every section of the report."""
    body = spaced([_overview(report), *(render_section(section) for _, section in sections(report))])
    return Group(*_provisional(report.comparison), body)


def render_comparison(comparison: ComparisonData) -> RenderableType:
    """Lay out what `compare` found."""
    body = spaced(map(render_section, multi_run.comparison_sections(comparison)))
    return Group(*_provisional(comparison), body)


def _provisional(comparison: ComparisonData) -> list[RenderableType]:
    line = overview.provisional_line(comparison) or ""
    # A line of its own, never folded, keeps the command whole for copying.
    text = plain(line.replace(". For the whole", ".\nFor the whole").replace("`", ""), "bold yellow")
    text.no_wrap, text.overflow = True, "ignore"
    return [text] if line else []


def _overview(report: ReportData, *, brief: bool = False) -> RenderableType:
    section, run = overview.overview(report), report.runs[0]
    [standing], title, caveats = section.tables, plain(section.title, "bold"), list(section.caveats)
    if len(report.runs) > 1:
        # Remarks go under the names, and intervals under the values, so that the table fits.
        rows = []
        for name, *cells, remarks in standing.rows:
            heading = "\n  ".join([name, *remarks.split("; ")]).rstrip()
            rows.append((heading, *(cell.replace(" (", "\n(") for cell in cells)))
        laid_out = render_table(table(standing.columns[:-1], rows))
        return spaced([title, laid_out, plain(section.lines[0]), render_caveats(caveats)])
    metrics, notes = list(_metrics(run)) if run.n else [], list(overview.remarks(report, run))
    # Where a caveat gives the same numbers, only one of the two is shown.
    if (own := run.own_odds) and not any(c.kind == "own_odds" and c.text in caveats for c in run.limits):
        metrics.append(
            ("own odds", f"{own.right:,} right", f"its own probabilities expect {own.expected:,.1f}")
        )
    if brief and (control := run.checker.control) and run.checker.control_line in caveats:
        caveats.remove(run.checker.control_line)
        metrics.append(("control", percent(control.proven), "proven by a mere copier, not a model"))
    grid = Table.grid("", "", "", padding=(0, 0, 0, 2), pad_edge=True)
    for name, value, remark in metrics:
        grid.add_row(name, plain(value, "bold"), plain(remark))
    notes[:0] = [f"{decimal(run.claims_per_answer, 1)} claims per answer"] * bool(run.n)
    return Group(title, grid, Padding.indent(plain("; ".join(notes)), 2), render_caveats(caveats))


def _metrics(run: RunSummary) -> Iterator[tuple[str, str, str]]:
    """Yield one run's metrics, each with its 95% interval and a remark."""
    misses = {status: run.counts[status] for status in ("wrong", "abstained")}
    defended = {"right": run.proven_when_right, "wrong": run.defended_when_wrong}
    shares = ", ".join(f"{share(rate.value)} of {name}" for name, rate in defended.items() if rate)
    faults = (f"{fault(code)} ({n:,} of {run.counts['undefended']:,})" for code, n in run.fell_at.items())
    yield "right", percent(run.right), tally(misses | {fault(k): n for k, n in run.no_answer_kinds.items()})
    yield "proven", percent(run.proven), shares and f"defended {shares}"
    yield "gap", percent(run.gap), next(faults, "right, but not proven")
    if skill := run.skill:
        yield "score", scored(run.score), "proven less misses; abstaining gets 0"
        yield "skill", scored(skill), f"over {baseline_name(skill)} ({signed(skill.baseline_score)})"


def markdown(report: ReportData) -> str:
    """Return the whole report as Markdown."""
    provisional, first = overview.provisional_line(report.comparison), overview.overview(report)
    blocks = [f"> {_prose(provisional)}"] if provisional else []
    blocks += ["# The Receipts Test", f"**{_escape(first.title)}**", _escape(overview.setting(report))]
    blocks += _blocks(first)
    for _, section in sections(report):
        blocks += [f"## {_escape(section.title)}", *_blocks(section)]
    return "\n\n".join(blocks) + "\n"


def _escape(text: str) -> str:
    """Return the text on one line, with its markup escaped."""
    line = _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))
    return _NUMBERED.sub(r"\1\\\2", line).translate(_ENTITIES)


def _prose(text: str) -> str:
    """Escape the text, and set the commands that it names as code."""
    parts = wording.COMMAND.split(text)
    pieces = (f"`{part}`" if index % 2 else _escape(part) for index, part in enumerate(parts))
    return re.sub(r"` (?=[.,;:)])", "`", " ".join(filter(None, pieces)))


def _blocks(section: Section) -> Iterator[str]:
    yield from map(_prose, section.lines)
    for each in wording.tables_of(section):
        if each.caption:
            yield f"**{_escape(each.caption)}**"
        head, *rows = (f"| {' | '.join(map(_escape, cells))} |" for cells in (each.columns, *each.rows))
        yield "\n".join([head, "|" + "---|" * len(each.columns), *rows])
    if section.caveats:
        yield "\n".join(f"> - {_prose(caveat)}" for caveat in section.caveats)
