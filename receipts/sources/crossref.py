"""Crossref, which registers most scholarly DOIs: its records and its API."""

import html
import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from receipts.domain.dates import DateInterval
from receipts.domain.errors import UnavailableError
from receipts.domain.source import Source
from receipts.files.parsing import UnreadableError, parse_json
from receipts.sources.dating import Dated, Field, crossref_date, field
from receipts.sources.http import Params, Reply, Web
from receipts.sources.paper import paper
from receipts.sources.service import TITLE_CANDIDATES, contact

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


class OtherAgencyError(UnavailableError):
    """The DOI exists, but not at Crossref."""


class Crossref:
    batch_size = 20

    def __init__(self) -> None:
        self._client = {"mailto": contact()} if contact() else {}
        # The limit for lists, which is the stricter one.
        seconds = 1 / 3 if self._client else 1
        self.web = Web("Crossref", "RECEIPTS_CROSSREF_URL", "https://api.crossref.org", seconds)

    def fetch(self, ids: Sequence[str]) -> Mapping[str, Source]:
        found = {}
        # A comma would end the filter. A DOI that a list leaves out may be an alias, so it is asked alone.
        listable = [doi for doi in ids if "," not in doi]
        if len(listable) > 1:
            works = self._list({"filter": ",".join(f"doi:{doi}" for doi in listable), "rows": len(listable)})
            found = {work.id.removeprefix("doi:"): work for work in works}
        for doi in ids:
            if doi not in found and (work := self._work(doi)):
                found[doi] = work
        return found

    def titled(self, title: str) -> list[Source]:
        return self._list({"query.bibliographic": title, "rows": TITLE_CANDIDATES})

    def _list(self, params: Params) -> list[Source]:
        return self.web.get("/works", {**params, **self._client}, lambda reply: read_works(reply.body))

    def _work(self, doi: str) -> Source | None:
        path = f"/works/{quote(doi, safe='')}"
        if work := self.web.get(path, self._client, _one_work, accept=(404,)):
            return work
        agency = self.web.get(f"{path}/agency", self._client, read_agency, accept=(404,))
        if agency not in (None, "crossref"):
            raise OtherAgencyError(f"doi:{doi} is registered with {agency}, whose records cannot be read")
        return None


def read_agency(reply: Reply) -> str | None:
    """Who registered a DOI. None if nobody did."""
    if reply.status == 404:
        return None
    try:
        return str(parse_json(reply.body)["message"]["agency"]["id"])[:40]
    except (KeyError, TypeError) as error:
        raise UnreadableError("names no registration agency") from error


def _one_work(reply: Reply) -> Source | None:
    if reply.status == 404:
        return None
    works = read_works(reply.body)
    if len(works) != 1:
        raise UnreadableError("is not one work")
    return works[0]
