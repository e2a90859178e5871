"""Read the lines of a PDF, with their raised and lowered figures. pypdf checks the file; PDFium reads it."""

import io
import logging
import math
from collections.abc import Iterator
from contextlib import suppress
from ctypes import c_double
from itertools import groupby
from operator import itemgetter
from statistics import median
from typing import Any, NamedTuple

import pypdfium2
from pypdf import PdfReader
from pypdfium2 import raw as pdfium

from receipts.files.markup import SYMBOL_FONT, render, words_of
from receipts.files.papers import Layout, TextLine
from receipts.files.parsing import UnreadableError, parse_xml

MAX_PAGES = 2_000
MAX_PAGE_BYTES = 10 << 20
"""Of one page's drawing instructions, unpacked."""
MAX_PDF_BYTES = 100 << 20

# It logs each flaw that it works around.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


class _Glyph(NamedTuple):
    text: str
    along: float
    """Its place in the direction of its line."""
    height: float
    """Of its baseline."""
    size: float
    is_upright: bool
    after_space: bool


def read_pdf(data: bytes) -> Layout:
    """Return the lines of each page, in the order in which the file draws them."""
    try:
        metadata = _checked_metadata(data)
        with pypdfium2.PdfDocument(data) as document:
            read = [_page(page.get_textpage()) for page in document]
    except UnreadableError:
        raise
    except Exception as error:  # On a damaged file pypdf raises almost anything.
        raise UnreadableError(f"cannot be read as a PDF: {error}") from error
    cautions = []
    if blank := [str(number) for number, (lines, _) in enumerate(read, 1) if not lines]:
        cautions.append(f"no text on page {', '.join(blank)}; a scan needs OCR first")
    if guessed := ", ".join(str(number) for number, (_, is_guessed) in enumerate(read, 1) if is_guessed):
        cautions.append(f"the fonts on page {guessed} do not name their characters; check the text")
    return Layout([lines for lines, _ in read], cautions, metadata, is_typeset=True)


def _checked_metadata(data: bytes) -> dict[str, str]:
    """Refuse a file that is locked or too large, and return its metadata by lower-case name."""
    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise UnreadableError("is locked with a password; save a copy without one")
    if len(reader.pages) > MAX_PAGES:
        raise UnreadableError(f"has more than the limit of {MAX_PAGES:,} pages")
    total = 0
    for page in reader.pages:
        contents = page.get_contents()
        total += (size := 0 if contents is None else len(contents.get_data()))
        if size > MAX_PAGE_BYTES or total > MAX_PDF_BYTES:
            limit = f"{MAX_PAGE_BYTES >> 20} MiB a page or {MAX_PDF_BYTES >> 20} MiB in all"
            raise UnreadableError(f"unpacks to more than the limit of {limit}")
    info: Any = reader.metadata or {}
    fields = {key: str(info[key]) for key in info}
    with suppress(Exception):  # Damaged XMP is common, and costs only a proposed date or title.
        for element in parse_xml(reader.xmp_metadata.stream.get_data()).iter():  # type: ignore[union-attr]
            fields |= element.attrib | {element.tag: words_of(element)}
    return {key.rpartition("}")[2].lstrip("/").lower(): value for key, value in fields.items() if value}


def _page(page: Any) -> tuple[list[TextLine], bool]:
    """Return a page's lines, and whether its text is a guess because its main font has no character map."""
    unnamed = {at for at in range(page.count_chars()) if pdfium.FPDFText_HasUnicodeMapError(page.raw, at)}
    is_guessed = len(unnamed) > page.count_chars() / 2
    return _lines(_glyphs(page, set() if is_guessed else unnamed)), is_guessed


def _glyphs(page: Any, unnamed: set[int]) -> Iterator[_Glyph]:
    x, y, matrix, raw, after_space = c_double(), c_double(), pdfium.FS_MATRIX(), page.raw, False
    for index in range(page.count_chars()):
        text = chr(min(pdfium.FPDFText_GetUnicode(raw, index), 0x10FFFF))
        if text in " \xa0\t\r\n" and index not in unnamed:
            # PDFium also breaks the line around a raised figure, whether or not a space stands there.
            after_space = after_space or text not in "\r\n" or (text == "\n" and _is_gap(page, index))
            continue
        if pdfium.FPDFText_IsHyphen(raw, index):
            text = "-"
        elif text < " " or index in unnamed:
            text = "\ufffd"
        elif "\uf020" <= text <= "\uf0df":
            text = text.translate(SYMBOL_FONT)
        pdfium.FPDFText_GetCharOrigin(raw, index, x, y)
        pdfium.FPDFText_GetMatrix(raw, index, matrix)
        angle = math.atan2(matrix.b, matrix.a)
        cos, sin = math.cos(angle), math.sin(angle)
        size = abs(pdfium.FPDFText_GetFontSize(raw, index) * (matrix.d * cos - matrix.c * sin))
        along, height = x.value * cos + y.value * sin, y.value * cos - x.value * sin
        yield _Glyph(text, along, height, size or 1, abs(angle) < 0.1, after_space)
        after_space = False


def _is_gap(page: Any, line_break: int) -> bool:
    """Return whether there is room for a space between the characters on each side of a line break."""
    if not 2 <= line_break < page.count_chars() - 1:
        return False
    right = page.get_charbox(line_break - 2, loose=True)[2]
    left, bottom, _, top = page.get_charbox(line_break + 1, loose=True)
    return bool(left - right > 0.1 * (top - bottom))


def _lines(glyphs: Iterator[_Glyph]) -> list[TextLine]:
    """Group glyphs into lines. One that stands off the baseline of those before it is raised or lowered."""
    lines: list[list[tuple[str, _Glyph]]] = [[]]
    base = None
    for glyph in glyphs:
        place = ""
        if base:
            last_place, last = lines[-1][-1]
            rise = (glyph.height - base.height) / base.size
            advance = (glyph.along - last.along) / base.size
            is_smaller = glyph.size < 0.9 * base.size
            if not -0.55 < rise < 0.7 or advance < -2 or glyph.is_upright != base.is_upright:
                lines.append([])
            elif advance < 1.5 and rise > 0.18 and (is_smaller or not glyph.after_space):
                place = "sup"
            elif advance < 1.5 and rise < -0.08 and is_smaller:
                place = "sub"
            elif advance > 1.5 or (abs(rise) > 0.18 and not last_place):
                glyph = glyph._replace(after_space=True)
        lines[-1].append((place, glyph))
        base = base if place else glyph
    return [_line(line) for line in lines if line]


def _line(glyphs: list[tuple[str, _Glyph]]) -> TextLine:
    text = "".join(
        render(place, [" " * glyph.after_space + glyph.text for _, glyph in run])
        for place, run in groupby(glyphs, key=itemgetter(0))
    )
    first = glyphs[0][1]
    size = round(median(glyph.size for place, glyph in glyphs if not place), 1)
    return TextLine(text.strip(), size, round(first.height) if first.is_upright else None)
