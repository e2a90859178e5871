"""Crossref's works."""

import html
import re
from typing import Any
from urllib.parse import quote

from receipts.domain.dates import DateInterval
from receipts.domain.source import Source
from receipts.sources.dating import Dated, Field, crossref_date, field
from receipts.sources.paper import paper
from receipts.sources.replies import UnreadableError, parse_json

_BLOCK_END = re.compile(r"</(?:jats:)?(?:p|title|sec)>", re.I)
_TAG = re.compile(r"</?[A-Za-z][\w:.-]*(?:\s[^<>]*)?/?>")


def read_works(data: bytes | str) -> list[Source]:
    """From a reply with one work or a list of them."""
    value = parse_json(data)
    try:
        message = value.get("message", value)
        return [_source(work) for work in message.get("items", [message])]
    except (AttributeError, KeyError, TypeError, IndexError) as error:
        raise UnreadableError("holds something other than Crossref works") from error


def _source(work: Any) -> Source:
    doi = work["DOI"].lower()
    if "issued" not in work and "title" not in work:
        raise KeyError("issued")
    abstract = "\n".join(filter(None, map(_plain, _BLOCK_END.split(work.get("abstract") or ""))))
    dated = crossref_date(
        issued=_field(work, "publication date", "issued", "published-print"),
        online=_field(work, "online date", "published-online", "posted"),
        created=_field(work, "DOI registration", "created"),
    )
    return paper(
        f"doi:{doi}",
        ": ".join(filter(None, (_first(work, "title"), _first(work, "subtitle")))),
        re.sub(r"(?i)\Aabstract\n", "", abstract),
        Dated(dated.when, f"Crossref: {dated.basis}"),
        f"https://doi.org/{quote(doi, safe='/():;')}",
    )


def _field(work: Any, meaning: str, *names: str) -> Field | None:
    for name in names:
        parts = ((work.get(name) or {}).get("date-parts") or [[]])[0]
        try:
            when = DateInterval.parse("-".join(str(part) for part in parts if part is not None))
        except ValueError:
            continue
        return field(f"{meaning} ({name})", when)
    return None


def _first(work: Any, name: str) -> str:
    value = work.get(name) or ""
    return _plain(value if isinstance(value, str) else value[0])


def _plain(markup: str) -> str:
    return " ".join(html.unescape(_TAG.sub("", markup)).split())
