"""Print results, sections and tables in the terminal. Other people's text stays text."""

import io
from collections.abc import Iterable
from typing import Any

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from receipts.domain import notes
from receipts.domain.base import Record
from receipts.domain.notes import Section
from receipts.render.wording import tables_of
from receipts.text.display import printable

WIDTH = 80
_PIPED_WIDTH = 120
_SHORT_CELL = 12
"""A column of single words up to this length, such as run ids, is never folded."""


def console(*, stderr: bool = False) -> Console:
    """Return a console that reads no markup or emoji codes in what it prints."""
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal and not made.is_jupyter:
        made.width = max(made.width, _PIPED_WIDTH)
    return made


def plain(text: str, style: str = "") -> Text:
    """Return the text with its control characters spelled out, ready to print."""
    return Text(printable(text), style)


def as_text(renderable: object) -> str:
    """Return what would be printed to a pipe."""
    buffer = io.StringIO()
    piped = Console(file=buffer, width=_PIPED_WIDTH, markup=False, emoji=False, force_jupyter=False)
    piped.print(renderable, crop=False)
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def spaced(parts: Iterable[RenderableType]) -> RenderableType:
    """Join the parts with a blank line between each two."""
    return Group(*[each for part in parts for each in ("", part)][1:])


def render_section(section: Section) -> RenderableType:
    """Lay out a section: its title and lines, its tables, then its caveats. An empty title is left out."""
    title = [plain(section.title, "bold")] if section.title else []
    opening: list[RenderableType] = [*title, *map(plain, section.lines)]
    tables = [render_table(table) for table in tables_of(section)]
    if not section.lines and tables:
        opening.append(tables.pop(0))
    return Group(spaced([Group(*opening), *tables]), render_caveats(section.caveats))


def render_table(found: notes.Table) -> RenderableType:
    """Lay out a table under its caption. Long cells fold, and are never cut."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(found.columns):
        unbroken = all(len(row[index]) <= _SHORT_CELL and " " not in row[index] for row in found.rows)
        table.add_column(plain(name), overflow="fold", no_wrap=unbroken and " " not in name)
    for row in found.rows:
        table.add_row(*map(plain, row))
    return Group(plain(found.caption, "italic"), table) if found.caption else table


def render_caveats(caveats: Iterable[str]) -> RenderableType:
    """Lay out each caveat as a paragraph marked with `!`."""
    grid = Table.grid(padding=(0, 1, 0, 0))
    grid.add_column(style="bold yellow")
    grid.add_column(overflow="fold", max_width=WIDTH - 2)
    for caveat in caveats:
        grid.add_row("!", plain(caveat))
    return grid if grid.rows else Group()


class Presented(Record):
    """A result that prints as text and as JSON. A subclass defines `section`, or overrides `__rich__`."""

    @property
    def section(self) -> Section:
        """The result as sentences and tables."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """Return the result as `--json` prints it."""
        return self.model_dump(mode="json")

    def __rich__(self) -> RenderableType:
        return render_section(self.section)

    def __str__(self) -> str:
        return as_text(self)

    def __repr__(self) -> str:
        return str(self)
