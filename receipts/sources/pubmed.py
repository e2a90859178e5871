"""PubMed, through the E-utilities."""

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import date

from receipts.domain.source import Source
from receipts.files.parsing import UnreadableError, parse_json, parse_xml, words_of
from receipts.sources.http import BusyError, Params, Reply, T, Web
from receipts.sources.pubmed_formats import read_pubmed_xml
from receipts.sources.service import TITLE_CANDIDATES, contact, keywords


class PubMed:
    batch_size = 200

    def __init__(self) -> None:
        self._key = os.environ.get("NCBI_API_KEY", "").strip()
        url = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
        self.web = Web("PubMed", "RECEIPTS_PUBMED_URL", url, 1 / 10 if self._key else 1 / 3)

    def fetch(self, ids: Sequence[str]) -> Mapping[str, Source]:
        sources = self._ask("efetch", {"id": ",".join(ids), "retmode": "xml"}, read_pubmed_xml)
        return {source.id.removeprefix("pmid:"): source for source in sources}

    def titled(self, title: str) -> list[Source]:
        return self._records(_all_of(title, "ti"))

    def with_doi(self, doi: str) -> list[Source]:
        """Records that may have this DOI."""
        return self._records('"{}"[doi]'.format(doi.replace('"', " ")))

    def search(self, query: str, until: date, start: int, count: int) -> list[str]:
        """PMIDs with every word of the query, newest first. PubMed's date filter lets some later ones by.

        Its ranking by relevance and its mapping of words to subject headings draw on what has been read
        and indexed since, so neither is used.
        """
        dates = {"datetype": "pdat", "mindate": "1500/01/01", "maxdate": f"{until:%Y/%m/%d}"}
        return self._ids(_all_of(query, "tiab"), dates | {"sort": "pub_date", "retstart": str(start)}, count)

    def _records(self, term: str) -> list[Source]:
        ids = self._ids(term, {"sort": "relevance"}, TITLE_CANDIDATES)
        return list(self.fetch(ids).values()) if ids else []

    def _ids(self, term: str, params: Params, count: int) -> list[str]:
        if not term:
            return []
        return self._ask("esearch", {"term": term, "retmode": "json", "retmax": count, **params}, read_hits)

    def _ask(self, tool: str, params: Params, read: Callable[[bytes], T]) -> T:
        def unless_busy(reply: Reply) -> T:
            if b"API rate limit exceeded" in reply.body[:80]:
                raise BusyError("over its rate limit")
            return read(reply.body)

        client = {"tool": "receipts-test", "email": contact(), "api_key": self._key}
        given = {name: value for name, value in client.items() if value}
        return self.web.get(f"/{tool}.fcgi", {"db": "pubmed", **params, **given}, unless_busy)


def read_hits(data: bytes) -> list[str]:
    """The PMIDs in an esearch reply, JSON or XML. An error comes with HTTP 200, and is never "no hits"."""
    if data.lstrip().startswith(b"<"):
        root = parse_xml(data)
        listed = root.find("IdList") if root.find("ERROR") is None else None
        ids = None if listed is None else [words_of(one) for one in listed]
    else:
        value = parse_json(data)
        result = value.get("esearchresult") if isinstance(value, dict) else None
        ids = result.get("idlist") if isinstance(result, dict) and "ERROR" not in result else None
    if not isinstance(ids, list) or not all(str(one).isdecimal() for one in ids):
        raise UnreadableError("is not a list of search hits")
    return [str(one) for one in ids]


def _all_of(text: str, field: str) -> str:
    return " AND ".join(f"{word}[{field}]" for word in keywords(text))
