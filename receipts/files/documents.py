"""The text of a team's own files: plain text, PDF and Word."""

import io
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from receipts.domain.errors import InputError
from receipts.files.archives import is_zip, unpack
from receipts.files.parsing import UnreadableError, parse_xml
from receipts.files.text import decode, read_bytes
from receipts.files.values import tidy

SUFFIXES = (".txt", ".text", ".md", ".markdown", ".rst", ".pdf", ".docx")
MAX_PAGES = 2_000
MAX_PAGE_BYTES = 10 << 20
"""Of one page's drawing instructions, unpacked."""
MAX_PDF_BYTES = 100 << 20

_WORD_PARTS = ("word/document.xml", "word/footnotes.xml", "word/endnotes.xml")
_WORD_SIGNS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_WORD_ENDINGS = {"p": "\n", "tc": " | ", "tr": "\n"}
_NOT_SHOWN = ("del", "moveFrom", "Fallback", "pPr")

# It logs each flaw that it works around.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


class Document(NamedTuple):
    text: str
    caution: str = ""
    """What the user should know about how complete the text is."""


def read_document(path: Path, encoding: str | None) -> Document:
    data = read_bytes(path)
    if b"%PDF-" in data[:1024] and (path.suffix.lower() == ".pdf" or data.startswith(b"%PDF-")):
        document = _pdf(data, path)
    elif is_zip(data):
        document = _word(data, path)
    elif data and path.suffix.lower() in (".pdf", ".docx"):
        raise InputError(
            f"{path} is not a {path.suffix} file: it is damaged, locked with a password or misnamed"
        )
    else:
        document = Document(decode(data, str(path), encoding))
    lines = tidy(document.text).replace("\0", "").replace("\xa0", " ").split("\n")
    return document._replace(text="\n".join(line.rstrip() for line in lines).strip())


def _pdf(data: bytes, path: Path) -> Document:
    try:
        pages = list(_pages(data, path))
    except InputError:
        raise
    except Exception as error:  # On a damaged file pypdf raises almost anything.
        raise InputError(f"{path} cannot be read as a PDF: {error}") from error
    blank = [str(number) for number, text in enumerate(pages, 1) if not text]
    caution = f"no text on page {', '.join(blank)}; a scan needs OCR first" if blank else ""
    return Document("\n\n".join(filter(None, pages)), caution)


def _pages(data: bytes, path: Path) -> Iterator[str]:
    from pypdf import PdfReader

    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise InputError(f"{path} is locked with a password; save a copy without one")
    if len(reader.pages) > MAX_PAGES:
        raise InputError(f"{path} has more than the limit of {MAX_PAGES:,} pages")
    total = 0
    for page in reader.pages:
        contents = page.get_contents()
        size = 0 if contents is None else len(contents.get_data())
        total += size
        if size > MAX_PAGE_BYTES or total > MAX_PDF_BYTES:
            limit = f"{MAX_PAGE_BYTES >> 20} MiB a page or {MAX_PDF_BYTES >> 20} MiB in all"
            raise InputError(f"{path} unpacks to more than the limit of {limit}")
    return (page.extract_text().strip() for page in reader.pages)


def _word(data: bytes, path: Path) -> Document:
    """Read from the XML, since python-docx passes over tracked insertions, text boxes and footnotes."""
    parts = unpack(data, str(path))
    if _WORD_PARTS[0] not in parts:
        raise InputError(f"{path} is not a Word document")
    try:
        roots = [parse_xml(parts[name]) for name in _WORD_PARTS if name in parts]
    except UnreadableError as error:
        raise InputError(f"{path} {error}") from error
    is_tracked = any(root.find(f".//{{*}}{tag}") is not None for root in roots for tag in ("ins", "del"))
    caution = "it has tracked changes, read as accepted; check that none is later than its date"
    return Document("\n".join(map(_words, roots)), caution if is_tracked else "")


def _words(element: Element) -> str:
    tag = element.tag.rpartition("}")[2]
    if tag == "t":
        return element.text or ""
    if tag in _NOT_SHOWN or tag in _WORD_SIGNS:
        return _WORD_SIGNS.get(tag, "")
    text = "".join(map(_words, element))
    if tag in ("tc", "tr"):
        text = text.rstrip("\n").removesuffix(" | ")
    return text + _WORD_ENDINGS.get(tag, "")
