"""Fetch and date works through Crossref, which registers most scholarly DOIs."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from receipts.domain.corpus import Source
from receipts.domain.dates import DateInterval
from receipts.domain.errors import UnavailableError
from receipts.files.markup import one_line, without_html
from receipts.files.parsing import UnreadableError, parse_json
from receipts.sources.dating import Dated, Field, crossref_date, field, paper
from receipts.sources.http import NotFoundError, Params
from receipts.sources.service import CONTACT, TITLE_CANDIDATES, Service, credentials


class Crossref(Service):
    name, batch_size = "Crossref", 20
    seconds_between, faster_with = 1, (CONTACT, 1 / 3)  # The limits for lists, which are the stricter ones.
    variable, default_url = "RECEIPTS_CROSSREF_URL", "https://api.crossref.org"

    def fetch(self, ids: Sequence[str]) -> Mapping[str, Source]:
        found = {}
        # A comma would end the filter. A DOI that a list leaves out may be an alias, so it is asked alone.
        if len(listable := [f"doi:{doi}" for doi in ids if "," not in doi]) > 1:
            works = self._works({"filter": ",".join(listable), "rows": len(listable)})
            found = {work.id.removeprefix("doi:"): work for work in works}
        return found | {doi: work for doi in ids if doi not in found and (work := self._work(doi))}

    def fetch_titled(self, title: str) -> list[Source]:
        return self._works({"query.bibliographic": title, "rows": TITLE_CANDIDATES})

    def _works(self, params: Params) -> list[Source]:
        return self.web.get("/works", {**params, **credentials(mailto=CONTACT)}, read_works)

    def _work(self, doi: str) -> Source | None:
        path, params = f"/works/{quote(doi, safe='')}", credentials(mailto=CONTACT)
        with suppress(NotFoundError):
            return self.web.get(path, params, _read_work)
        with suppress(NotFoundError):
            if (agency := self.web.get(f"{path}/agency", params, read_agency)) != "crossref":
                raise UnavailableError(f"doi:{doi} is registered with {agency}, whose records cannot be read")
        return None


def read_works(data: bytes | str) -> list[Source]:
    """Return the works in a reply that holds one or a list of them."""
    value = parse_json(data)
    try:
        message = value.get("message", value)
        return [_source(work) for work in message.get("items", [message])]
    except (AttributeError, KeyError, TypeError, IndexError) as error:
        raise UnreadableError("holds something other than Crossref works") from error


def read_agency(data: bytes) -> str:
    """Return the agency that registered a DOI."""
    try:
        return str(parse_json(data)["message"]["agency"]["id"])[:40]
    except (KeyError, TypeError) as error:
        raise UnreadableError("names no registration agency") from error


def _read_work(data: bytes) -> Source:
    if len(works := read_works(data)) != 1:
        raise UnreadableError("is not one work")
    return works[0]


def _source(work: Any) -> Source:
    doi = work["DOI"].lower()
    if "issued" not in work and "title" not in work:
        raise KeyError("issued")
    title = ": ".join(filter(None, (_title(work.get("title")), _title(work.get("subtitle")))))
    paragraphs = without_html(" ".join((work.get("abstract") or "").split())).split("\n")
    abstract = re.sub(r"(?i)\Aabstract\n", "", "\n".join(" ".join(one.split()) for one in paragraphs))
    when, basis = crossref_date(
        issued=_field(work, "publication date", "issued", "published-print"),
        online=_field(work, "online date", "published-online", "posted"),
        created=_field(work, "DOI registration", "created"),
    )
    url = f"https://doi.org/{quote(doi, safe='/():;')}"
    return paper(f"doi:{doi}", title, abstract, Dated(when, f"Crossref: {basis}"), url)


def _field(work: Any, meaning: str, *names: str) -> Field | None:
    for name in names:
        parts = ((work.get(name) or {}).get("date-parts") or [[]])[0]
        with suppress(ValueError):
            when = DateInterval.parse("-".join(str(part) for part in parts if part is not None))
            return field(f"{meaning} ({name})", when)
    return None


def _title(titles: str | list[str] | None) -> str:
    return one_line(titles if isinstance(titles, str) else (titles or [""])[0])
