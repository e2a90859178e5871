"""Read the text of a Word document from its XML.

The libraries for this each lose some of: tracked insertions, text boxes, footnotes, equations, and text set
in the Symbol font.
"""

from collections.abc import Mapping
from itertools import groupby
from xml.etree.ElementTree import Element

from receipts.domain.errors import InputError
from receipts.files.markup import from_symbol_font, render, words_of
from receipts.files.papers import Layout, TextLine
from receipts.files.parsing import UnreadableError, parse_xml, unpack

_TEXT_PARTS = ("word/document.xml", "word/footnotes.xml", "word/endnotes.xml")
_SIGNS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_ENDINGS = {"p": "\n", "tc": " | ", "tr": "\n"}
_NOT_SHOWN = ("del", "moveFrom", "Fallback", "pPr")
_AS_MATHML = {"sSup": "msup", "sSub": "msub", "sSubSup": "msubsup", "f": "mfrac", "rad": "msqrt"}
_CAUTIONS = {
    ("ins", "del"): "it has tracked changes, read as accepted; check that none is later than its date",
    ("blip", "chart", "OLEObject", "altChunk"): "its pictures, charts and embedded objects were not read",
    ("nary", "limLow", "acc"): "its equations have signs, such as sums, that were not read",
}


def read_word(data: bytes, file: str) -> Layout:
    """Return a .docx file's paragraphs, tables, text boxes and notes, as one page."""
    parts = unpack(data, file)
    if _TEXT_PARTS[0] not in parts:
        raise InputError(f"{file} is not a Word document")
    try:
        roots = [parse_xml(parts[name]) for name in _TEXT_PARTS if name in parts]
        styles, core = (
            parse_xml(parts.get(name, "<none/>")) for name in ("word/styles.xml", "docProps/core.xml")
        )
    except UnreadableError as error:
        raise InputError(f"{file} {error}") from error
    by_id = {_attribute(style, "styleId"): style for style in styles.iterfind("{*}style")}
    tags = {_name(element) for root in roots for element in root.iter()}
    text = "\n".join(_text(root, by_id) for root in roots)
    cautions = [caution for names, caution in _CAUTIONS.items() if tags.intersection(names)]
    return Layout(
        [list(map(TextLine, text.split("\n")))], cautions, {"title": words_of(core.find("{*}title"))}
    )


def _text(element: Element, styles: Mapping[str, Element]) -> str:
    tag = _name(element)
    if tag == "t":
        return element.text or ""
    if tag == "sym":
        code = _attribute(element, "char")
        is_known = (
            _attribute(element, "font") == "Symbol" and code and not code.strip("0123456789abcdefABCDEF")
        )
        return from_symbol_font(chr(int(code, 16) & 0xFF)) if is_known else "\ufffd"
    if tag in _NOT_SHOWN or tag in _SIGNS:
        return _SIGNS.get(tag, "")
    if tag in _AS_MATHML:
        return render(_AS_MATHML[tag], [_text(child, styles) for child in element])
    # Word splits a raised number over several runs as it pleases.
    runs = groupby(element, key=lambda child: _attribute(_format(child, "vertAlign", styles), "val")[:3])
    text = "".join(render(place, [_text(child, styles) for child in run]) for place, run in runs)
    if _attribute(_format(element, "rFonts", styles), "ascii") == "Symbol" and element.find("{*}sym") is None:
        return from_symbol_font(text)
    if tag in ("tc", "tr"):
        text = text.rstrip("\n").removesuffix(" | ")
    if tag == "d":
        return f"({text})"
    return text + _ENDINGS.get(tag, "")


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
