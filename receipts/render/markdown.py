"""Reports as Markdown, in which other people's text stays text."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from receipts.domain.notes import Section, Table
from receipts.render import multi_run
from receipts.render import sections as topics
from receipts.render.wording import tables_of
from receipts.text.display import printable

if TYPE_CHECKING:
    from receipts.render.report import Report

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# Inline markup and mathematics, what starts a list, and what a renderer would turn into a link or a mention.
_MARKUP = re.compile(r"[\\`*\[\]|~#$@]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?=[\s\-=])|:(?=//)|(?<=www)\.", re.I)
_NUMBERED = re.compile(r"^(\d+)([.)]\s)")


def escape(text: str) -> str:
    """On one line."""
    line = _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))
    return _NUMBERED.sub(r"\1\\\2", line).translate(_ENTITIES)


def report_markdown(report: "Report") -> str:
    blocks = ["# The Receipts Test"]
    blocks += (block for section in multi_run.opening(report) for block in _section(section, "##"))
    for run in report.in_order:
        blocks.append(f"## {escape(report.names[run.id])}")
        blocks += (block for section in topics.all_sections(run) for block in _section(section, "###"))
    return "\n\n".join(blocks) + "\n"


def _section(section: Section, level: str) -> Iterator[str]:
    yield f"{level} {escape(section.title)}"
    yield from map(escape, section.lines)
    for table in tables_of(section):
        yield from _table(table)
    if section.caveats:
        yield "\n".join(f"> - {escape(caveat)}" for caveat in section.caveats)


def _table(table: Table) -> Iterator[str]:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(escape, cells))} |"

    if table.caption:
        yield f"**{escape(table.caption)}**"
    yield "\n".join([line(table.columns), "|" + "---|" * len(table.columns), *map(line, table.rows)])
