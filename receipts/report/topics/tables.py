"""Tables of text."""

from collections.abc import Sequence

from receipts.domain.findings import Table

FIGURE = ("figure", "value (95% interval)")


def table(columns: Sequence[str], rows: Sequence[Sequence[str]], caption: str = "") -> Table:
    return Table(caption=caption, columns=tuple(columns), rows=tuple(map(tuple, rows)))
