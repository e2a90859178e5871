"""Reports as Markdown, in which other people's text stays text."""

import re
from collections.abc import Iterator, Sequence

from receipts.domain.notes import Section, Table
from receipts.render import overview, sections
from receipts.render.summary import ReportData
from receipts.render.wording import COMMAND, tables_of
from receipts.text.display import printable

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# Inline markup and mathematics, what starts a list, and what a renderer would turn into a link or a mention.
_MARKUP = re.compile(r"[\\`*\[\]|~#$@]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?=[\s\-=])|:(?=//)|(?<=www)\.", re.I)
_NUMBERED = re.compile(r"^(\d+)([.)]\s)")


def escape(text: str) -> str:
    """Return the text on one line, with its markup escaped."""
    line = _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))
    return _NUMBERED.sub(r"\1\\\2", line).translate(_ENTITIES)


def report_markdown(report: ReportData) -> str:
    """Return the whole report as Markdown."""
    provisional, first = overview.provisional_line(report.comparison), overview.overview(report)
    blocks = [
        *([f"> {_prose(provisional)}"] if provisional else []),
        "# The Receipts Test",
        f"**{escape(first.title)}**",
        escape(overview.setting(report)),
        *_table(first.tables[0]),
        *_body(first.model_copy(update={"tables": ()})),
    ]
    for section in sections.all_sections(report):
        blocks += [f"## {escape(section.title)}", *_body(section)]
    return "\n\n".join(blocks) + "\n"


def _prose(text: str) -> str:
    """Escape the text, and set the commands that it names as code."""
    parts = COMMAND.split(text)
    pieces = (f"`{part}`" if index % 2 else escape(part) for index, part in enumerate(parts))
    return re.sub(r"` (?=[.,;:)])", "`", " ".join(filter(None, pieces)))


def _body(section: Section) -> Iterator[str]:
    yield from map(_prose, section.lines)
    for table in tables_of(section):
        yield from _table(table)
    if section.caveats:
        yield "\n".join(f"> - {_prose(caveat)}" for caveat in section.caveats)


def _table(table: Table) -> Iterator[str]:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(escape, cells))} |"

    if table.caption:
        yield f"**{escape(table.caption)}**"
    yield "\n".join([line(table.columns), "|" + "---|" * len(table.columns), *map(line, table.rows)])
