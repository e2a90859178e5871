"""Consoles on which other people's text stays text."""

import io

from rich.console import Console
from rich.text import Text

from receipts.text.display import printable

_PIPED_WIDTH = 120


def console(*, stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal and not made.is_jupyter:
        made.width = max(made.width, _PIPED_WIDTH)
    return made


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def as_text(renderable: object) -> str:
    buffer = io.StringIO()
    piped = Console(file=buffer, width=_PIPED_WIDTH, markup=False, emoji=False, force_jupyter=False)
    piped.print(renderable, crop=False)
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())
