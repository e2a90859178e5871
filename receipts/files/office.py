"""Read Word documents and Excel workbooks.

The libraries for Word each lose some of: tracked insertions, text boxes, footnotes, equations, and text set
in the Symbol font. Calamine reads a workbook's values, and what only their formats tell is added here.
"""

import io
import posixpath
import re
from bisect import bisect
from collections.abc import Iterator, Mapping
from datetime import date, datetime, time
from itertools import groupby
from xml.etree.ElementTree import Element

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from receipts.files.markup import SYMBOL_FONT, render, words_of
from receipts.files.papers import Layout, TextLine
from receipts.files.parsing import ZIP_START, UnreadableError, parse_xml, unpack

MAX_CELLS = 20_000_000
WORKBOOK_STARTS = (ZIP_START, b"\xd0\xcf\x11\xe0")

Place = tuple[int, int]
"""A cell's line and column."""
Grid = dict[int, list[object]]
"""The cells of each row that holds something, by the row's line."""

_TEXT_PARTS = ("word/document.xml", "word/footnotes.xml", "word/endnotes.xml")
_NOT_SHOWN = ("del", "moveFrom", "Fallback", "pPr", "rPh")
_FIXED_TEXT = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"} | dict.fromkeys(_NOT_SHOWN, "")
_AROUND = {"p": "{}\n", "tc": "{} | ", "tr": "{}\n", "d": "({})"}
_AS_MATHML = {"sSup": "msup", "sSub": "msub", "sSubSup": "msubsup", "f": "mfrac", "rad": "msqrt"}
_CAUTIONS = {
    ("ins", "del"): "it has tracked changes, read as accepted; check that none is later than its date",
    ("blip", "chart", "OLEObject", "altChunk"): "its pictures, charts and embedded objects were not read",
    ("nary", "limLow", "acc"): "its equations have signs, such as sums, that were not read",
}
_FILLED_CELL = re.compile(rb"<(?:\w+:)?c\s(?=[^<>]*\br=.([A-Za-z]{1,9})(\d{1,12}))([^<>]*)(?<!/)>")


def read_word(data: bytes) -> Layout:
    """Return a .docx file's paragraphs, tables, text boxes and notes, as one page."""
    parts = unpack(data)
    if _TEXT_PARTS[0] not in parts:
        raise UnreadableError("is not a Word document")
    roots = [_part(parts, name) for name in _TEXT_PARTS]
    styles = {_attribute(one, "styleId"): one for one in _part(parts, "word/styles.xml").iterfind("{*}style")}
    tags = {_name(element) for root in roots for element in root.iter()}
    cautions = [caution for names, caution in _CAUTIONS.items() if tags.intersection(names)]
    if any(_is_withdrawn(run, styles) for root in roots for run in root.iterfind(".//{*}r[{*}t]")):
        cautions.append("its hidden and struck-out text was left out")
    lines = "\n".join(_text(root, styles) for root in roots).split("\n")
    title = words_of(_part(parts, "docProps/core.xml").find("{*}title"))
    return Layout([list(map(TextLine, lines))], cautions, {"title": title})


def _part(parts: Mapping[str, bytes], name: str) -> Element:
    return parse_xml(parts.get(name, "<none/>"))


def _text(element: Element, styles: Mapping[str, Element]) -> str:
    """Return the text in an element. Word and Excel use the same tags for formatted text."""
    tag = _name(element)
    if tag == "t":
        return element.text or ""
    if tag == "sym":
        code = re.fullmatch(r"(?:F0|00)?([\dA-F]{2})", _attribute(element, "char"), re.I)
        is_symbol = _attribute(element, "font") == "Symbol"
        return chr(int(code[1], 16)).translate(SYMBOL_FONT) if code and is_symbol else "\ufffd"
    if tag in _FIXED_TEXT or (tag == "r" and _is_withdrawn(element, styles)):
        return _FIXED_TEXT.get(tag, "")
    if tag in _AS_MATHML:
        return render(_AS_MATHML[tag], [_text(child, styles) for child in element])
    # Word splits a raised number over several runs as it pleases.
    runs = groupby(element, key=lambda child: _attribute(_format(child, "vertAlign", styles), "val")[:3])
    text = "".join(render(place, [_text(child, styles) for child in run]) for place, run in runs)
    font = _attribute(_format(element, "rFonts", styles), "ascii")
    font = font or _attribute(_format(element, "rFont", styles), "val")
    if font == "Symbol" and element.find("{*}sym") is None:
        return text.translate(SYMBOL_FONT)
    text = text.rstrip("\n").removesuffix(" | ") if tag in ("tc", "tr") else text
    return _AROUND.get(tag, "{}").format(text)


def _is_withdrawn(run: Element, styles: Mapping[str, Element]) -> bool:
    marks = (_format(run, name, styles) for name in ("vanish", "strike", "dstrike"))
    return any(mark is not None and _attribute(mark, "val") not in ("0", "false", "off") for mark in marks)


def _format(run: Element, name: str, styles: Mapping[str, Element]) -> Element | None:
    """Return a property of a run, whether it is set on the run or by its character style."""
    if (own := run.find("{*}rPr")) is None:
        return None
    style = styles.get(_attribute(own.find("{*}rStyle"), "val"))
    found = own.find(f"{{*}}{name}")
    return style.find(f"{{*}}rPr/{{*}}{name}") if found is None and style is not None else found


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _attribute(element: Element | None, name: str) -> str:
    items = () if element is None else element.items()
    return next((value for key, value in items if key.rpartition("}")[2] == name), "")


def read_workbook(data: bytes) -> dict[str, Grid]:
    """Return the cells of an .xlsx or .xls file, by the name of their sheet."""
    parts = unpack(data) if data.startswith(ZIP_START) else {}
    if parts and "xl/workbook.xml" not in parts:
        raise UnreadableError("is not an .xlsx workbook; save it as one, or as CSV")
    try:
        lengths, formatted = _date_lengths(parts), dict(_formatted_texts(parts))
        shortened = {name: dict(_shortened_dates(name, part, lengths)) for name, part in _sheets(parts)}
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        return {one: _grid(book.get_sheet_by_name(one), shortened.get(one, {}), formatted) for one in names}
    except (CalamineError, KeyError, ValueError, OverflowError) as error:
        raise UnreadableError(f"cannot be read as a workbook ({error}); save it as .xlsx or CSV") from error


def _grid(sheet: CalamineSheet, shortened: Mapping[Place, int], formatted: dict[str, str]) -> Grid:
    def shown(value: object, line: int, column: int) -> object:
        if isinstance(value, datetime) and value.time() == time():
            value = value.date()
        if isinstance(value, date):
            return value.isoformat()[: shortened.get((line, column))]
        return formatted.get(value.strip(), value) if isinstance(value, str) else value

    grid = {
        line: [shown(value, line, column) for column, value in enumerate(values, 1)]
        for line, values in enumerate(sheet.to_python(skip_empty_area=False), 1)
        if values.count("") < len(values)
    }
    lines = list(grid)
    # A cell merged down several rows applies to each of them. Calamine counts from zero.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        if left < len(grid.get(top + 1, ())):
            for line in lines[bisect(lines, top + 1) : bisect(lines, bottom + 1)]:
                grid[line][left] = grid[top + 1][left]
    return grid


def _formatted_texts(parts: Mapping[str, bytes]) -> Iterator[tuple[str, str]]:
    """Yield each text whose format is part of its meaning, as calamine flattens it and as it reads."""
    for name, part in parts.items():
        if name.endswith(".xml") and re.search(rb"vertAlign|Symbol|strike", part):
            for cell in parse_xml(part).iterfind(".//{*}r/.."):
                yield "".join(run.text or "" for run in cell.iterfind("{*}r/{*}t")).strip(), _text(cell, {})


def _sheets(parts: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
    targets = {link.get("Id"): link.get("Target", "") for link in _part(parts, "xl/_rels/workbook.xml.rels")}
    for sheet in _part(parts, "xl/workbook.xml").iterfind(".//{*}sheet"):
        path = posixpath.join("xl", targets.get(_attribute(sheet, "id"), "")).lstrip("/")
        yield sheet.get("name", ""), parts.get(path, b"")


def _date_lengths(parts: Mapping[str, bytes]) -> dict[int, int]:
    """Return the styles that show a date as a month or a year, with how much of an ISO date that is."""
    root, lengths = _part(parts, "xl/styles.xml"), {}
    codes = {one.get("numFmtId"): one.get("formatCode", "") for one in root.iterfind("{*}numFmts/{*}numFmt")}
    codes.setdefault("17", "mmm-yy")  # The only such format that is built in.
    for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        code = re.sub(r'"[^"]*"|\[[^\]]*\]|\\.', "", codes.get(style.get("numFmtId"), "")).lower()
        if "y" in code and "d" not in code:
            lengths[index] = len("2015-03" if "m" in code else "2015")
    return lengths


def _shortened_dates(name: str, sheet: bytes, lengths: dict[int, int]) -> Iterator[tuple[Place, int]]:
    """Yield the place of each cell that has one of these styles, with the style's length.

    Type `Mar 2015` and Excel stores the 1st of March. Only the format shows that no day was meant.
    The same pass refuses a far-flung cell, since calamine would allocate every cell up to it.
    """
    height = width = 0
    for cell in _FILLED_CELL.finditer(sheet):
        column = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(cell[1].upper())))
        height, width = max(height, int(cell[2])), max(width, column)
        if height * width > MAX_CELLS:
            place = f"a sheet {name!r} that reaches {(cell[1] + cell[2]).decode()}"
            raise UnreadableError(f"has {place}, past the limit of {MAX_CELLS:,} cells")
        if (style := re.search(rb'\bs="(\d{1,9})"', cell[3])) and int(style[1]) in lengths:
            yield (int(cell[2]), column), lengths[int(style[1])]
