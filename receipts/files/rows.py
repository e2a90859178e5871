"""Make rows under named columns from a grid of cells or from JSON-like records."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from receipts.domain.errors import Fault, InputError
from receipts.files.text import MAX_FILE_BYTES
from receipts.files.values import as_text, column_key, tidy

HEADER_WITHIN_ROWS = 50

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[ \t]*(?=\n)', re.I)


class GridRow(NamedTuple):
    line: int
    cells: Sequence[str]


def _header_fit(row: GridRow, expected: Collection[str]) -> tuple[int, int]:
    """Return how much a row looks like the header: its expected headings, then all its headings."""
    keys = {column_key(cell) for cell in row.cells if len(cell) < 200} - {""}
    return len(keys.intersection(expected)), len(keys)


def delimited_rows(text: str, file: str, expected: Collection[str]) -> list[GridRow]:
    """Return the rows of delimited text, split by the separator that gives the best header."""
    csv.field_size_limit(MAX_FILE_BYTES)
    if stated := _SEPARATOR_LINE.match(text):
        text, separator = text[stated.end() :], stated[1]
    else:
        head = text[:200_000]
        separator = max(_SEPARATORS, key=lambda separator: _best_fit(head, separator, expected))
    try:
        return list(_split(text, file, separator, strict=True))
    except InputError:
        # Tab-separated text is often written with no quoting, so that a quotation mark is only itself.
        rows = [GridRow(number, line.split("\t")) for number, line in enumerate(text.split("\n"), 1) if line]
        if separator == "\t" and len({len(row.cells) for row in rows}) == 1:
            return rows
        raise


def _best_fit(text: str, separator: str, expected: Collection[str]) -> tuple[int, int]:
    rows = islice(_split(text, "", separator, strict=False), HEADER_WITHIN_ROWS)
    fits = [_header_fit(row, expected) for row in rows] or [(0, 0)]
    # With no known heading, the first row decides: prose further down is full of commas.
    return max(fits) if max(fits)[0] else fits[0]


def _split(text: str, file: str, separator: str, *, strict: bool) -> Iterator[GridRow]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield GridRow(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'{file}:{line}: a cell opens with " but does not end with one; close it, and write "" for '
            "a quotation mark inside it"
        ) from error


_FORMULA_GUARD = re.compile(r"^'(?=\s*[=+\-@＝＋－＠])")
_TEXT_FORMULA = re.compile(r'="([^"]*)"')
_RULE = re.compile(r"[\s:]*-{3}[\s:-]*")


@dataclass(frozen=True)
class Row:
    line: int
    cells: Mapping[str, Any]
    """By column key, without the blank ones. Text, or from JSON and YAML any value."""

    def text(self, column: str) -> str:
        return as_text(self.cells.get(column))


@dataclass(frozen=True)
class Table:
    file: str
    """How to name it in a message: with the sheet, if the file has several."""
    columns: Mapping[str, str]
    """From each column's key to its heading as written."""
    rows: Sequence[Row]
    notes: Sequence[str] = ()
    """What was passed over, for the user to see."""
    faults: Sequence[Fault] = field(default=(), repr=False)


def from_grid(grid: Sequence[GridRow], file: str, expected: Collection[str], *, delimited: bool) -> Table:
    """Return the table under the row that names most of the expected columns."""
    if not grid:
        return Table(file, {}, [])
    header = max(grid[:HEADER_WITHIN_ROWS], key=lambda row: _header_fit(row, expected))
    headings = [_cell(heading) for heading in header.cells]
    while delimited and headings and not headings[-1]:
        headings.pop()
    faults: list[Fault] = []
    keys = _keys(headings, expected, file, header.line, faults)
    rows = []
    for line, written in grid:
        cells = [_cell(cell) for cell in written]
        if line <= header.line or cells[: len(keys)] == headings or _RULE.fullmatch("".join(cells)):
            continue
        if any(cells[len(keys) :]):
            message = f"has more cells than the {len(keys)} columns; quote any cell that holds a separator"
            faults.append(Fault(file, line, "", message))
        rows.append(Row(line, {key: cell for key, cell in zip(keys, cells, strict=False) if cell}))
    used = {key for row in rows for key in row.cells}
    columns = {
        key: heading or key for key, heading in zip(keys, headings, strict=True) if heading or key in used
    }
    above = header.line > grid[0].line
    notes = (
        [f"{file}: the header is on line {header.line}; what stands above it was not read"] if above else []
    )
    return Table(file, columns, [row for row in rows if row.cells], notes, faults)


def from_records(records: Iterable[tuple[int, Mapping[str, Any]]], file: str) -> Table:
    columns: dict[str, str] = {}
    rows, faults = [], []
    for line, record in records:
        cells: dict[str, Any] = {}
        for heading, value in record.items():
            key = column_key(heading) or heading
            columns.setdefault(key, heading)
            if key in cells:
                faults.append(Fault(file, line, heading, "is given twice"))
            if (cell := _cell(value) if isinstance(value, str) else value) not in (None, ""):
                cells[key] = cell
        if cells:
            rows.append(Row(line, cells))
    return Table(file, columns, rows, faults=faults)


def _keys(
    headings: Sequence[str], expected: Collection[str], file: str, line: int, faults: list[Fault]
) -> list[str]:
    keys: dict[str, None] = {}
    for number, heading in enumerate(headings, 1):
        key = column_key(heading) or f"column_{number}"
        if key in keys and key in expected:
            faults.append(Fault(file, line, heading, "two columns have this name; rename or remove one"))
        while key in keys:
            key = f"{key}_{number}"
        keys[key] = None
    return list(keys)


def _cell(text: str) -> str:
    text = tidy(text).replace("\0", "").replace("\ufeff", "").replace("\xa0", " ").strip()
    # Some exports write `="3/24/2020"` so that Excel leaves the value alone.
    guarded = _TEXT_FORMULA.fullmatch(text)
    return guarded[1] if guarded else _FORMULA_GUARD.sub("", text)
