"""Read a team's own documents, in plain text, PDF or Word, as clean text."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from receipts.files.markup import without_html
from receipts.files.office import read_word
from receipts.files.papers import Layout, TextLine, heading, joined, without_furniture
from receipts.files.parsing import ZIP_START, UnreadableError, tidy
from receipts.files.text import decode, reading
from receipts.text.display import counted

SUFFIXES = (".txt", ".text", ".md", ".markdown", ".rst", ".pdf", ".docx")

# Some publishers' fonts give `¼` for an equals sign and `þ` for a plus.
_UNREAD_SIGN = re.compile(r"[\ufffd\ue000-\uf8ff]|(?<=[A-Za-z] )¼(?= \d)|þ(?= ?\d)")


class Document(NamedTuple):
    """A document's clean text, and what else it tells about itself."""

    text: str
    title: str = ""
    """Its own heading, if it has one."""
    page_starts: tuple[int, ...] = ()
    notes: Sequence[str] = ()
    """What was set aside or could not be read."""
    metadata: Mapping[str, str] = {}
    first_page: str = ""
    """With its header and footer, where journals print the DOI and the date."""


def read_document(path: Path, encoding: str | None) -> Document:
    """Return a document's text without running lines, download stamps or reference lists."""
    with reading(path) as data:
        layout = _layout(data, path, encoding)
    pages = [list(map(_plain, page)) for page in layout.pages]
    kept, set_aside = without_furniture(pages)
    if layout.is_typeset:
        text, page_starts = joined([[line for line in page if line.text] for page in kept])
    else:
        text, page_starts = "\n".join(line.text for page in kept for line in page).strip(), ()
    notes = [*layout.cautions, *_unread_signs(text, page_starts)]
    if counts := [f"{kind}, {counted(count, 'line')}" for kind, count in set_aside.items()]:
        notes.append(f"set aside: {'; '.join(counts)}")
    first_page = "\n".join(line.text for line in pages[0][:150]) if pages else ""
    return Document(text, heading(kept), page_starts, notes, layout.metadata, first_page)


def _layout(data: bytes, path: Path, encoding: str | None) -> Layout:
    suffix = path.suffix.lower()
    if b"%PDF-" in data[:1024] and (suffix == ".pdf" or data.startswith(b"%PDF-")):
        from receipts.files.pdf import read_pdf  # Its libraries are slow to load.

        return read_pdf(data)
    if data.startswith(ZIP_START):
        return read_word(data)
    if data and suffix in (".pdf", ".docx"):
        raise UnreadableError(f"is not a {suffix} file: it is damaged, locked with a password or misnamed")
    pages = without_html(decode(data, path, encoding)).split("\f")
    return Layout([list(map(TextLine, page.strip("\n").split("\n"))) for page in pages])


def _plain(line: TextLine) -> TextLine:
    """Return a line without ligatures, no-break spaces or the characters that print nothing."""
    text = re.sub("[\ufb00-\ufb06\xa0]", lambda found: unicodedata.normalize("NFKC", found[0]), line.text)
    return line._replace(text=re.sub("\0|\xad(?=.)", "", tidy(text).rstrip()))


def _unread_signs(text: str, page_starts: Sequence[int]) -> Iterator[str]:
    if places := [found.start() for found in _UNREAD_SIGN.finditer(text)]:
        pages = sorted({bisect_right(page_starts, place) for place in places})
        where = f" on page {', '.join(map(str, pages))}" if page_starts else ""
        example = " ".join(text[max(places[0] - 25, 0) : places[0] + 25].split())
        yield f"{counted(len(places), 'sign')} could not be read{where}, first in “{example}”"
