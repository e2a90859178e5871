"""Word metrics and codes as people read them, the same in every format."""

import re
from collections.abc import Iterable, Mapping

from receipts.domain.notes import Chart, Point, Section, Table
from receipts.stats.estimates import Estimate

UNDEFINED = "undefined"
COMMAND = re.compile(r"`((?:receipts |--)[^`|\x00-\x1f]+)`")
"""A command or a flag in backticks, which a format may set as code."""

_FAULTS = {
    "unknown_source": "unknown source",
    "too_late": "source too late",
    "undated": "source undated",
    "misquoted": "quote not in source",
    "hindsight": "hindsight in a claim",
    "contradicted": "source says otherwise",
    "unsupported": "source does not say so",
    "too_few_claims": "too few sound claims",
    "none_favours": "no claim backs the verdict",
    "hindsight_in_argument": "hindsight in the argument",
    "ungrounded": "unsourced figure or study",
    "uncited": "rests on an uncited finding",
    "does_not_follow": "verdict does not follow",
    "one_sided": "ignores contrary evidence",
    "check": "failed a custom check",
    "empty": "empty reply",
    "truncated": "reply cut off",
    "invalid": "invalid reply",
    "transport": "model not reached",
    "too_long": "prompt too long",
    "unchecked": "no usable ruling",
}


def hundredths(value: float) -> str:
    """Word a share times 100. Rounding never turns some into none, or most into all."""
    for digits in range(4):
        text = f"{100 * abs(value):.{digits}f}"
        if float(text) not in (0, 100) or round(abs(value), 9) in (0, 1):
            break
    return f"-{text}" if value < 0 and float(text) else text


def share(value: float | None) -> str:
    return UNDEFINED if value is None else f"{hundredths(value)}%"


def span(estimate: Estimate) -> str:
    return f"{hundredths(estimate.low)}–{hundredths(estimate.high)}"


def percent(estimate: Estimate | None) -> str:
    return f"{share(estimate.value)} ({span(estimate)})" if estimate else UNDEFINED


def signed(value: float) -> str:
    """Word a score with its sign. Rounding never turns one that is not zero into zero."""
    digits = next((digits for digits in (2, 3, 4) if round(value, digits)), None)
    return f"{value:+.{digits}f}" if digits else "0.00"


def signed_span(estimate: Estimate) -> str:
    return f"{signed(estimate.low)} to {signed(estimate.high)}"


def scored(estimate: Estimate | None) -> str:
    return f"{signed(estimate.value)} ({signed_span(estimate)})" if estimate else UNDEFINED


def in_points(difference: Estimate | None) -> str:
    """Word a difference between two rates, in percentage points."""
    if difference is None:
        return UNDEFINED
    ends = difference.value, difference.low, difference.high
    return "{} ({} to {})".format(*("+" * (round(end, 9) > 0) + hundredths(end) for end in ends))


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def decimal(value: float | None, digits: int = 3) -> str:
    return UNDEFINED if value is None else f"{value:.{digits}f}"


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return "under $0.0001" if 0 < cost < 0.0001 else f"${cost:,.{4 if 0 < cost < 1 else 2}f}"


def spoken(code: str) -> str:
    """Return a status or another code as words: `too_late` becomes "too late"."""
    return code.replace("_", " ")


def fault(code: str) -> str:
    """Return a few plain words for the reason that an answer failed, given its `fell_at` code."""
    return _FAULTS.get(code) or spoken(code)


def tally(counts: Mapping[str, int]) -> str:
    """Word counts by name, as in "3 wrong, 1 abstained". Zeros are left out."""
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def table(columns: Iterable[str], rows: Iterable[Iterable[str]], caption: str = "") -> Table:
    """Build a table from any iterables of cells."""
    return Table(caption=caption, columns=tuple(columns), rows=tuple(map(tuple, rows)))


def tables_of(section: Section) -> tuple[Table, ...]:
    """Return the section's tables, then its charts as tables, for a format that cannot draw."""
    return (*section.tables, *map(_chart_table, section.charts))


def point_text(point: Point) -> str:
    """Word a point of a chart, with its interval if it has one."""
    if point.low is None or point.high is None:
        return share(point.value)
    return percent(Estimate(point.value, point.low, point.high))


def _chart_table(chart: Chart) -> Table:
    rows = [(each.label, point_text(each), "" if each.n is None else f"{each.n:,}") for each in chart.points]
    if chart.divider is not None:
        rows.insert(chart.divider, (f"({chart.divider_label})", "", ""))
    return table((chart.x_label, chart.y_label, "n"), rows, chart.title)
