"""Crossref, which registers most scholarly DOIs."""

from collections.abc import Mapping, Sequence
from urllib.parse import quote

from receipts.domain.errors import UnavailableError
from receipts.domain.source import Source
from receipts.sources.crossref_record import read_works
from receipts.sources.replies import UnreadableError, parse_json
from receipts.sources.service import TITLE_CANDIDATES, contact
from receipts.sources.web import Params, Reply, Web


class OtherAgencyError(UnavailableError):
    """The DOI exists, but not at Crossref."""


class Crossref:
    batch_size = 20

    def __init__(self) -> None:
        self._caller = {"mailto": contact()} if contact() else {}
        # The limit for lists, which is the stricter one.
        seconds = 1 / 3 if self._caller else 1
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
        return self.web.get("/works", {**params, **self._caller}, lambda reply: read_works(reply.body))

    def _work(self, doi: str) -> Source | None:
        path = f"/works/{quote(doi, safe='')}"
        if work := self.web.get(path, self._caller, _one_work, accept=(404,)):
            return work
        agency = self.web.get(f"{path}/agency", self._caller, read_agency, accept=(404,))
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
