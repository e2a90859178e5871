"""Read the sheets of a workbook as rows of text."""

import io
import posixpath
import re
from bisect import bisect
from collections.abc import Iterator, Mapping
from datetime import date, datetime, time
from typing import NamedTuple
from xml.etree.ElementTree import ParseError

from defusedxml import ElementTree
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from receipts.domain.errors import InputError
from receipts.files.parsing import is_zip, unpack
from receipts.files.rows import GridRow
from receipts.files.values import as_text

MAX_CELLS = 20_000_000

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_FILLED_CELL = re.compile(rb"<(?:\w+:)?c\s(?=[^<>]*\br=.([A-Za-z]{1,9})(\d{1,12}))([^<>]*)(?<!/)>")
_STYLE = re.compile(rb'\bs="(\d{1,9})"')
_BUILT_IN_FORMATS = {"17": "mmm-yy"}


class _Cell(NamedTuple):
    """A place, counted from zero."""

    row: int
    column: int


def is_workbook(data: bytes) -> bool:
    return is_zip(data) or data.startswith(_OLD_OFFICE)


def workbook_rows(data: bytes, file: str) -> dict[str, list[GridRow]]:
    """Return the rows that hold something, by the name of their sheet."""
    parts = unpack(data, file) if is_zip(data) else {}
    if parts and "xl/workbook.xml" not in parts:
        raise InputError(f"{file} is not an .xlsx workbook; save it as one, or as CSV")
    try:
        shortened = _shortened_dates(parts, file) if parts else {}
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        return {name: list(_rows(book.get_sheet_by_name(name), shortened.get(name, {}))) for name in names}
    except (CalamineError, ParseError, KeyError, ValueError, OverflowError) as error:
        raise InputError(f"{file} cannot be read as a workbook ({error}); save it as .xlsx or CSV") from error


def _rows(sheet: CalamineSheet, shortened: Mapping[_Cell, int]) -> Iterator[GridRow]:
    grid = {
        row: [_text(value, shortened.get(_Cell(row, column))) for column, value in enumerate(values)]
        for row, values in enumerate(sheet.to_python(skip_empty_area=False))
        if values.count("") < len(values)
    }
    rows = list(grid)
    # A cell merged down several rows applies to each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        if top in grid and left < len(grid[top]):
            for row in rows[bisect(rows, top) : bisect(rows, bottom)]:
                grid[row][left] = grid[top][left]
    return (GridRow(row + 1, cells) for row, cells in grid.items() if any(cells))


def _text(value: object, shown: int | None) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return value.isoformat()[:shown] if isinstance(value, date) else as_text(value)


def _shortened_dates(parts: Mapping[str, bytes], file: str) -> dict[str, dict[_Cell, int]]:
    """Return, by sheet, the cells formatted as a month or a year, and how much of an ISO date that is.

    Type `Mar 2015` and Excel stores the 1st of March. Only the format shows that no day was meant.
    The same pass refuses a far-flung cell, since calamine would allocate every cell up to it.
    """
    lengths = _shown_lengths(parts.get("xl/styles.xml"))
    shortened: dict[str, dict[_Cell, int]] = {}
    for name, part in _sheet_parts(parts).items():
        shortened[name] = {}
        height = width = 0
        for found in _FILLED_CELL.finditer(part):
            cell = _Cell(int(found[2]) - 1, _column_number(found[1].upper()))
            height, width = max(height, cell.row + 1), max(width, cell.column + 1)
            if height * width > MAX_CELLS:
                place = (found[1] + found[2]).decode()
                raise InputError(
                    f"{file}: sheet {name!r} reaches {place}, past the limit of {MAX_CELLS:,} cells"
                )
            if lengths and (style := _STYLE.search(found[3])) and int(style[1]) in lengths:
                shortened[name][cell] = lengths[int(style[1])]
    return shortened


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _sheet_parts(parts: Mapping[str, bytes]) -> dict[str, bytes]:
    links = ElementTree.fromstring(parts["xl/_rels/workbook.xml.rels"])
    paths = {link.get("Id"): posixpath.join("xl", link.get("Target", "")).lstrip("/") for link in links}
    return {
        sheet.get("name", ""): parts.get(paths.get(value, ""), b"")
        for sheet in ElementTree.fromstring(parts["xl/workbook.xml"]).iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


def _shown_lengths(styles: bytes | None) -> dict[int, int]:
    if styles is None:
        return {}
    root = ElementTree.fromstring(styles)
    custom = {f.get("numFmtId", ""): f.get("formatCode", "") for f in root.iterfind("{*}numFmts/{*}numFmt")}
    codes = _BUILT_IN_FORMATS | custom
    lengths = {}
    for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        code = re.sub(r'"[^"]*"|\[[^\]]*\]|\\.', "", codes.get(style.get("numFmtId", ""), "")).lower()
        if "y" in code and "d" not in code:
            lengths[index] = len("2015-03" if "m" in code else "2015")
    return lengths
