"""Cells in rows, before it is known which row is the header."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from receipts.corpus.files import MAX_FILE_BYTES
from receipts.corpus.values import column_key
from receipts.domain.errors import InputError

HEADER_WITHIN_ROWS = 50

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[ \t]*(?=\n)', re.I)


class GridRow(NamedTuple):
    line: int
    cells: Sequence[str]


class HeaderFit(NamedTuple):
    """How much a row looks like the header. The greater, the more."""

    expected: int
    filled: int


def header_fit(row: GridRow, expected: Collection[str]) -> HeaderFit:
    keys = {column_key(cell) for cell in row.cells if len(cell) < 200} - {""}
    return HeaderFit(len(keys.intersection(expected)), len(keys))


def header_of(rows: Sequence[GridRow], expected: Collection[str]) -> GridRow:
    """The row that names most of the expected columns, whatever titles stand above it."""
    return max(rows[:HEADER_WITHIN_ROWS], key=lambda row: header_fit(row, expected))


def delimited_rows(text: str, file: str, expected: Collection[str]) -> list[GridRow]:
    """The rows of CSV or its kin, split by whichever separator brings out the header."""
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


def _best_fit(text: str, separator: str, expected: Collection[str]) -> HeaderFit:
    rows = islice(_split(text, "", separator, strict=False), HEADER_WITHIN_ROWS)
    fits = [header_fit(row, expected) for row in rows] or [HeaderFit(0, 0)]
    # With no known heading, the first row decides: prose further down is full of commas.
    return max(fits) if max(fits).expected else fits[0]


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
