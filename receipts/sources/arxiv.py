"""arXiv, through its Atom API."""

import re
from collections.abc import Mapping, Sequence
from datetime import timedelta
from xml.etree.ElementTree import Element

from receipts.domain.dates import DateInterval
from receipts.domain.source import Source
from receipts.files.parsing import UnreadableError, parse_xml, words_of
from receipts.sources.dating import Dated
from receipts.sources.http import Params, Web
from receipts.sources.paper import paper
from receipts.sources.service import TITLE_CANDIDATES, keywords

_ATOM = "{http://www.w3.org/2005/Atom}"
_ID = re.compile(r"((?:[a-z.\-]+/)?(\d\d)(0[1-9]|1[0-2])(?:\.\d{4,5}|\d{3}))(?:v([1-9]\d{0,2}))?")
# Checks take up to four days, and nothing is announced on two days of the week.
_UNTIL_ANNOUNCED = timedelta(days=7)


class Arxiv:
    batch_size = 50

    def __init__(self) -> None:
        self.web = Web("arXiv", "RECEIPTS_ARXIV_URL", "https://export.arxiv.org/api", 3)

    def fetch(self, ids: Sequence[str]) -> Mapping[str, Source]:
        """An id without a version gives the latest."""
        # One malformed id would fail the whole batch.
        sound = [one for one in ids if _ID.fullmatch(one)]
        sources = self._query({"id_list": ",".join(sound), "max_results": len(sound)}) if sound else []
        found = {}
        for source in sorted(sources, key=lambda source: _version(source.id)):
            versioned = source.id.removeprefix("arxiv:")
            found[versioned] = found[re.sub(r"v\d+$", "", versioned)] = source
        return found

    def titled(self, title: str) -> list[Source]:
        query = " AND ".join(f"ti:{word}" for word in keywords(title))
        return self._query({"search_query": query, "max_results": TITLE_CANDIDATES})

    def _query(self, params: Params) -> list[Source]:
        path = "" if self.web.address.endswith("/query") else "/query"
        return self.web.get(path, params, lambda reply: read_feed(reply.body))


def earlier_versions(source_id: str) -> list[str]:
    """The ids of an arXiv paper's earlier versions, the latest first. Empty for any other source."""
    stem = source_id.rpartition("v")[0]
    return [f"{stem}v{number}" for number in range(_version(source_id) - 1, 0, -1)]


def read_feed(data: bytes | str) -> list[Source]:
    root = parse_xml(data)
    if root.tag != f"{_ATOM}feed":
        raise UnreadableError("is not an Atom feed")
    return [_source(entry) for entry in root.iterfind(f"{_ATOM}entry")]


def _version(source_id: str) -> int:
    found = re.fullmatch(r"arxiv:.+\dv(\d{1,3})", source_id)
    return int(found[1]) if found else 1


def _source(entry: Element) -> Source:
    address, title, summary, updated = (
        words_of(entry.find(_ATOM + name)) for name in ("id", "title", "summary", "updated")
    )
    found = _ID.fullmatch(address.partition("/abs/")[2].lower())
    if found is None:
        raise UnreadableError("holds an error entry, not a paper")
    dated = _date(found, updated)
    return paper(f"arxiv:{found[0]}", title, summary, dated, f"https://arxiv.org/abs/{found[0]}")


def _date(arxiv_id: re.Match[str], updated: str) -> Dated:
    """From submission of this version to its announcement."""
    try:
        submitted = DateInterval.parse(updated[:10]).earliest
    except ValueError:
        return Dated(None, "arXiv: no date of submission")
    basis = f"arXiv: version {arxiv_id[4] or 1} submitted (updated) {submitted}"
    year = int(arxiv_id[2])
    first_announced = DateInterval.of(year + (1900 if year > 90 else 2000), int(arxiv_id[3]))
    if first_announced.earliest > submitted + _UNTIL_ANNOUNCED:
        return Dated(first_announced, f"{basis}, but announced in {first_announced}, as its id shows")
    earliest = max(submitted, first_announced.earliest)
    return Dated(
        DateInterval(earliest, submitted + _UNTIL_ANNOUNCED), f"{basis}, plus a week for announcement"
    )
