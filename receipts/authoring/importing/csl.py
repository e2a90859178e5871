"""Read CSL-JSON, as Zotero, pandoc and doi.org write it."""

from collections.abc import Mapping
from typing import Any

from receipts.authoring.importing.imported import Reference
from receipts.domain.dates import DateInterval
from receipts.files.values import as_text
from receipts.sources.cover_dates import agreed, cover_date, names_months, unpadded
from receipts.sources.dating import Dated, covering, crossref_date, field


def is_csl(record: Mapping[str, Any]) -> bool:
    keys = {key.casefold() for key in record}
    if any(isinstance(value, dict) and "date-parts" in value for value in record.values()):
        return True
    is_table_row = keys & {"text", "published", "date", "year", "file", "question", "decision_date"}
    return not is_table_row and bool(keys & {"issued", "container-title"} or {"type", "title"} <= keys)


def csl_reference(record: Mapping[str, Any]) -> Reference:
    item = {key.casefold(): value for key, value in record.items()}

    def text(name: str) -> str:
        value = item.get(name)
        values = value if isinstance(value, list) else [value]
        return " ".join(map(as_text, values if name == "abstract" else values[:1]))

    issued = _interval(item.get("issued"))
    # Items from doi.org keep Crossref's other dates, which can show that the cover date misleads.
    dated = crossref_date(
        issued=field("issued", issued and unpadded(issued)),
        online=field("published-online", _interval(item.get("published-online"))),
        created=field("created", _interval(item.get("created"))),
    )
    return Reference(
        title=text("title"),
        abstract=text("abstract"),
        dated=Dated(dated.when, f"CSL-JSON: {dated.basis}"),
        doi=text("doi"),
        pmid=text("pmid"),
        url=text("url"),
        key=text("citation-key") or text("id"),
    )


def _interval(date: Any) -> DateInterval | None:
    if not isinstance(date, dict):
        return cover_date(as_text(date))
    ends = date.get("date-parts")
    ends = ends if isinstance(ends, list) else []
    ends = ends if all(isinstance(end, list) for end in ends) else [ends]
    dates = [when for end in ends if (when := cover_date(" ".join(map(as_text, end))))]
    words = as_text(date.get("raw") or date.get("literal") or date.get("season"))
    if dates and not names_months(words):
        return covering(*dates)
    issue = cover_date(words) or cover_date(f"{dates[0].earliest.year} {words}" if dates else "")
    return agreed([*dates, *filter(None, [issue])])
