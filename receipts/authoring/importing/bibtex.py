"""BibTeX and BibLaTeX."""

import logging
import re
from collections.abc import Iterator, Mapping

import bibtexparser

from receipts.authoring.importing.found import Found, Reference
from receipts.authoring.importing.markup import without_latex
from receipts.authoring.importing.plan import Log
from receipts.domain.errors import Fault
from receipts.sources.cover_dates import cover_date
from receipts.sources.dating import Dated

_START = re.compile(r"^[ \t]*@\w+[ \t]*[{(]", re.M)

# The blocks that it fails on are reported here, as faults.
logging.getLogger("bibtexparser").addHandler(logging.NullHandler())


def is_bibtex(text: str) -> bool:
    return _START.search(text) is not None


def read_bibtex(text: str, file: str, log: Log) -> Iterator[Found]:
    library = bibtexparser.parse_string(text)
    entries = list(library.entries)
    for block in library.failed_blocks:
        if isinstance(block, bibtexparser.model.DuplicateBlockKeyBlock):
            # Exporters make keys from author and year, so two papers often share one.
            entries += bibtexparser.parse_string(block.raw).entries
        else:
            cause = getattr(block.error, "abort_reason", block.error)
            log.faults.append(Fault(file, block.start_line + 1, "", f"not a valid BibTeX entry: {cause}"))
    for entry in entries:
        fields = {field.key.casefold(): str(field.value).strip() for field in entry.fields}
        yield _reference(entry.key, fields).found(file, entry.start_line + 1)


def _reference(key: str, fields: Mapping[str, str]) -> Reference:
    def verbatim(name: str) -> str:
        return re.sub(r"[\\{}]", "", fields.get(name, ""))

    month = verbatim("month").replace("--", "-")
    written = verbatim("date") or " ".join(filter(None, (verbatim("year"), month, month and verbatim("day"))))
    archive = (verbatim("eprinttype") or verbatim("archiveprefix")).casefold()
    return Reference(
        title=without_latex(fields.get("title", "")),
        abstract=without_latex(fields.get("abstract", "")),
        dated=Dated(cover_date(written), f"BibTeX: cover date {written}" if written else "BibTeX: no date"),
        doi=verbatim("doi"),
        pmid=verbatim("pmid") or (verbatim("eprint") if archive == "pubmed" else ""),
        url=verbatim("url"),
        key=key,
    )
