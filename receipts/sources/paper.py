"""A paper as a source, without what was added to its record later."""

import re

from receipts.domain.source import Source
from receipts.sources.dating import Dated

_LATER_MARK = re.compile(
    r"^\W*(?:retracted(?: article| chapter)?|withdrawn|temporary removal|removed)\s*[:\]]\s*"
    r"|\s*[(\[]retracted(?: article)?\b[^)\]]*[)\]]\.?$",
    re.I,
)
_WORK = r"(?:article|paper|manuscript|preprint|submission)"
_LATER_NOTICE = re.compile(
    rf"\b(?:this {_WORK}|the above {_WORK}.{{0,300}}?) has been (?:retracted|withdrawn|removed)\b"
    rf"|\bha(?:s|ve) (?:retracted|withdrawn) (?:this|their) {_WORK}",
    re.I,
)


def paper(source_id: str, title: str, abstract: str, dated: Dated, url: str, **extras: object) -> Source:
    """A retraction is later than its paper: its mark leaves the title, and its notice undates the text."""
    if _LATER_NOTICE.search(abstract):
        dated = Dated(None, f"{dated.basis}, but the abstract holds a notice of withdrawal of unknown date")
    fields = {"id": source_id, "title": _LATER_MARK.sub("", title), "text": abstract, "url": url}
    known = {name: value for name, value in extras.items() if value}
    return Source.model_validate(fields | {"published": dated.when, "date_basis": dated.basis} | known)


def extra(source: Source, name: str) -> str | None:
    """A text field beyond those that every source has, such as `doi`."""
    value = (source.model_extra or {}).get(name)
    return value if isinstance(value, str) else None


def pubmed_paper(pmid: str, title: str, abstract: str, dated: Dated, doi: str, trials: list[str]) -> Source:
    dated = Dated(dated.when, f"PubMed: {dated.basis}")
    registered = [number for number in trials if number.startswith("NCT")]
    url = f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/"
    return paper(f"pmid:{pmid}", title, abstract, dated, url, doi=doi.lower(), trials=registered)
