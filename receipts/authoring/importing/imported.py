"""A source on its way into a corpus."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from receipts.domain.base import digest_of
from receipts.domain.dates import DateInterval
from receipts.domain.ids import canonical_id
from receipts.domain.source import Source
from receipts.files.markup import one_line
from receipts.sources.cover_dates import agreed, unpadded
from receipts.sources.dating import Dated
from receipts.sources.paper import paper

REFERENCE_SUFFIXES = (".ris", ".bib", ".nbib", ".xml", ".json")

_PUBLIC_ID = re.compile(r"(pmid|doi|nct|arxiv):")


@dataclass(frozen=True)
class ImportedSource:
    source: Source
    file: str
    line: int | None = None
    """0 for a document found in a folder, which has no manifest."""
    aliases: tuple[str, ...] = ()
    """Other names by which a case may ask for it, such as its citation key."""
    cases: tuple[str, ...] = ()
    """The cases that its own row gives it to."""
    left_out: bool = False
    """It stands for a file that gave no text, so that a case which names it has no dangling reference."""
    is_document: bool = False
    """It is a whole file's text, so another file with that text is the same source."""


@dataclass(frozen=True)
class Reference:
    """An entry of a reference manager's export."""

    title: str
    abstract: str
    dated: Dated
    doi: str = ""
    pmid: str = ""
    url: str = ""
    key: str = ""

    def imported(self, file: str, line: int | None) -> ImportedSource:
        title = one_line(self.title)
        ids = public_ids(self.pmid, self.doi, self.url, self.key)
        own_id = self.key or f"ref:{digest_of(title, str(self.dated.when))[:8]}"
        doi = next((one.removeprefix("doi:") for one in ids if one.startswith("doi:")), "")
        source = paper(
            ids[0] if ids else own_id, title, one_line(self.abstract), self.dated, self.url, doi=doi
        )
        source = source.model_copy(update={"url": self.url or None})
        return ImportedSource(source, file, line, aliases=tuple(filter(None, (*ids, self.key))))


def exported_date(form: str, dates: Mapping[str, DateInterval | None]) -> Dated:
    """Return the date of an export's record, given what each of its date fields says and means."""
    known = {written: when for written, when in dates.items() if when}
    if not known:
        return Dated(None, f"{form}: no publication date")
    widened = [unpadded(when) for when in known.values()]
    padding = ", perhaps padded" * (widened != list(known.values()))
    return Dated(agreed(widened), f"{form}: cover date {' and '.join(known)}{padding}")


def text_key(text: str) -> str:
    """Return a text without its layout, so that two copies of a document are equal."""
    return "".join(text.casefold().replace("-\n", "").split())


def has_cover_date(source: Source) -> bool:
    """Return whether a source's date is only what a reference manager had from the journal's cover."""
    return (source.date_basis or "").startswith(("RIS:", "BibTeX:", "CSL-JSON:", "EndNote:", "Export:"))


def is_public_id(source_id: str) -> bool:
    """Return whether an id names the same document for everyone."""
    return _PUBLIC_ID.match(canonical_id(source_id)) is not None


def _whole_number(text: str) -> int | None:
    """Read a number however a spreadsheet showed it: `30922926.0`, `30,922,926` or `3.0922926E+07`."""
    text = unicodedata.normalize("NFKC", text)
    if re.fullmatch(r"\d{1,3}([,. ']\d{3}){1,3}", text):
        return int(re.sub(r"\D", "", text))
    if whole := re.fullmatch(r"(\d{1,12})([.,]0+)?", text):
        return int(whole[1])
    powered = re.fullmatch(r"(\d)\.(\d{1,11})e\+?(\d\d?)", text, re.I)
    # With fewer figures than the power, the last ones were rounded away.
    return int(powered[1] + powered[2]) if powered and len(powered[2]) == int(powered[3]) else None


def public_ids(pmid: str, *others: str) -> list[str]:
    """Return the canonical form of each of these that is a PMID, DOI, NCT id or arXiv id."""
    number = _whole_number(pmid)
    spellings = [f"pmid:{number}" if number else pmid, *others]
    return [canonical_id(spelling) for spelling in spellings if is_public_id(spelling)]
