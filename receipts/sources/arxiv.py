"""Fetch and date preprints through arXiv's Atom API."""

import re
from collections.abc import Mapping, Sequence
from datetime import timedelta
from xml.etree.ElementTree import Element

from receipts.domain.corpus import Source
from receipts.domain.dates import DateInterval
from receipts.files.markup import words_of
from receipts.files.parsing import UnreadableError, parse_xml
from receipts.sources.dating import Dated, paper
from receipts.sources.http import Params
from receipts.sources.service import TITLE_CANDIDATES, Service, keywords

_ATOM = "{http://www.w3.org/2005/Atom}"
_ID = re.compile(r"((?:[a-z.\-]+/)?(\d\d)(0[1-9]|1[0-2])(?:\.\d{4,5}|\d{3}))(?:v([1-9]\d{0,2}))?")
# Checks take up to four days, and nothing is announced on two days of the week.
_UNTIL_ANNOUNCED = timedelta(days=7)


class Arxiv(Service):
    name, batch_size, seconds_between = "arXiv", 50, 3
    variable, default_url = "RECEIPTS_ARXIV_URL", "https://export.arxiv.org/api"

    def fetch(self, ids: Sequence[str]) -> Mapping[str, Source]:
        """Request these papers. An id without a version gives the latest."""
        valid = [one for one in ids if _ID.fullmatch(one)]  # One malformed id would fail the whole batch.
        sources = self._query({"id_list": ",".join(valid), "max_results": len(valid)}) if valid else []
        found = {}
        for source in sorted(sources, key=_version):
            versioned = source.id.removeprefix("arxiv:")
            found[versioned] = found[re.sub(r"v\d+$", "", versioned)] = source
        return found

    def fetch_titled(self, title: str) -> list[Source]:
        query = " AND ".join(f"ti:{word}" for word in keywords(title))
        return self._query({"search_query": query, "max_results": TITLE_CANDIDATES})

    def earlier_versions(self, source: Source) -> list[Source]:
        """Return a paper's earlier versions, the latest first. A source from elsewhere has none."""
        stem = source.id.removeprefix("arxiv:").rpartition("v")[0]
        return list(self.records([f"{stem}v{n}" for n in range(_version(source) - 1, 0, -1)]).values())

    def _query(self, params: Params) -> list[Source]:
        return self.web.get("" if self.web.address.endswith("/query") else "/query", params, read_feed)


def read_feed(data: bytes | str) -> list[Source]:
    """Return the papers in a reply."""
    root = parse_xml(data)
    if root.tag != f"{_ATOM}feed":
        raise UnreadableError("is not an Atom feed")
    return [_source(entry) for entry in root.iterfind(f"{_ATOM}entry")]


def _version(source: Source) -> int:
    found = re.fullmatch(r"arxiv:.+\dv(\d{1,3})", source.id)
    return int(found[1]) if found else 1


def _source(entry: Element) -> Source:
    text = {name: words_of(entry.find(_ATOM + name)) for name in ("id", "title", "summary", "updated")}
    if not (found := _ID.fullmatch(text["id"].partition("/abs/")[2].lower())):
        raise UnreadableError("holds an error entry, not a paper")
    url = f"https://arxiv.org/abs/{found[0]}"
    return paper(f"arxiv:{found[0]}", text["title"], text["summary"], _date(found, text["updated"]), url)


def _date(arxiv_id: re.Match[str], updated: str) -> Dated:
    """Date a version from its submission to its announcement."""
    try:
        submitted = DateInterval.parse(updated[:10]).earliest
    except ValueError:
        return Dated(None, "arXiv: no date of submission")
    basis = f"arXiv: version {arxiv_id[4] or 1} submitted (updated) {submitted}"
    year = int(arxiv_id[2])
    first_announced = DateInterval.of(year + (1900 if year > 90 else 2000), int(arxiv_id[3]))
    if first_announced.earliest > submitted + _UNTIL_ANNOUNCED:
        return Dated(first_announced, f"{basis}, but announced in {first_announced}, as its id shows")
    when = DateInterval(max(submitted, first_announced.earliest), submitted + _UNTIL_ANNOUNCED)
    return Dated(when, f"{basis}, plus a week for announcement")
