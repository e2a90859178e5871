"""Fetch papers through PubMed's E-utilities, and read its XML and its tagged MEDLINE text (`.nbib`)."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from xml.etree.ElementTree import Element

from receipts.domain.corpus import Source
from receipts.files.markup import one_line, without_html, words_of
from receipts.files.parsing import UnreadableError, parse_json, parse_xml
from receipts.sources.dating import Dated, Field, cover_date, field, paper, pubmed_date
from receipts.sources.http import BusyError, Params, T
from receipts.sources.service import CONTACT, TITLE_CANDIDATES, Service, credentials, keywords

_RECORDS = ("PubmedArticle", "PubmedBookArticle")
_DATE_PARTS = ("Year", "Season", "Month", "Day", "MedlineDate")
_TAG = re.compile(r"^\ufeff*([A-Z][A-Z0-9 ]{3})-(?: |$)", re.M)
_MEDLINE_START = re.compile(r"^\ufeff?PMID- *\d", re.M)

Tags = dict[str, list[str]]


class PubMed(Service):
    name, batch_size = "PubMed", 200
    seconds_between, faster_with = 1 / 3, ("NCBI_API_KEY", 1 / 10)
    variable, default_url = "RECEIPTS_PUBMED_URL", "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"

    def fetch(self, ids: Sequence[str]) -> Mapping[str, Source]:
        sources = self._ask("efetch", {"id": ",".join(ids), "retmode": "xml"}, read_pubmed_xml)
        return {source.id.removeprefix("pmid:"): source for source in sources}

    def fetch_titled(self, title: str) -> list[Source]:
        return self._best_matches(_all_of(title, "ti"))

    def with_doi(self, doi: str) -> Source | None:
        """Return the record that has this DOI, through the cache."""
        term = '"{}"[doi]'.format(doi.replace('"', " "))
        found = self._cached_list("doi", doi, lambda _: self._best_matches(term))
        return next((Source.model_validate(one) for one in found if one.get("doi") == doi), None)

    def search(self, query: str, until: date, start: int, count: int) -> list[str]:
        """Return PMIDs with every word of the query, newest first. Some may be later than `until`.

        PubMed's ranking by relevance and its mapping of words to subject headings draw on what has been
        read and indexed since, so neither is used.
        """
        dates = {"datetype": "pdat", "mindate": "1500/01/01", "maxdate": f"{until:%Y/%m/%d}"}
        params: Params = {**dates, "sort": "pub_date", "retstart": start}
        key = f"{until} {start} {count} {keywords(query)}"
        return self._cached_list("search", key, lambda _: self._ids(_all_of(query, "tiab"), params, count))

    def _best_matches(self, term: str) -> list[Source]:
        ids = self._ids(term, {"sort": "relevance"}, TITLE_CANDIDATES)
        return list(self.fetch(ids).values()) if ids else []

    def _ids(self, term: str, params: Params, count: int) -> list[str]:
        params = {"term": term, "retmode": "json", "retmax": count, **params}
        return self._ask("esearch", params, read_hits) if term else []

    def _ask(self, tool: str, params: Params, read: Callable[[bytes], T]) -> T:
        def unless_busy(body: bytes) -> T:
            if b"API rate limit exceeded" in body[:80]:
                raise BusyError("over its rate limit")
            return read(body)

        client = {"tool": "receipts-test", **credentials(email=CONTACT, api_key="NCBI_API_KEY")}
        return self.web.get(f"/{tool}.fcgi", {"db": "pubmed", **params, **client}, unless_busy)


def read_hits(data: bytes) -> list[str]:
    """Return the PMIDs in a search reply, JSON or XML. An error with HTTP 200 is not read as no hits."""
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


def read_pubmed_xml(data: bytes | str) -> list[Source]:
    """Return every article and book chapter. One without an abstract has an empty text."""
    root = parse_xml(data)
    if root.tag not in ("PubmedArticleSet", *_RECORDS):
        raise UnreadableError(f"holds <{root.tag}>, not PubMed records; export RIS instead")
    records = [root] if root.tag in _RECORDS else [child for child in root if child.tag in _RECORDS]
    return [_xml_source(record) for record in records]


def _xml_source(record: Element) -> Source:
    pmid = words_of(record.find("*/PMID"))
    if not pmid.isdecimal():
        raise UnreadableError("holds a record without a PMID")
    body = record.find("BookDocument" if record.tag == "PubmedBookArticle" else "MedlineCitation/Article")
    if body is None:
        raise UnreadableError(f"holds no article for PMID {pmid}")
    titles = (words_of(body.find(path)) for path in ("ArticleTitle", "VernacularTitle", "Book/BookTitle"))
    doi = words_of(record.find("*/ArticleIdList/ArticleId[@IdType='doi']"))
    return _paper(
        pmid,
        title=one_line(next(filter(None, titles), "")),
        abstract="\n".join(_section(part) for part in body.findall("Abstract/AbstractText")),
        dated=_xml_date(record, body),
        doi=doi or words_of(body.find("ELocationID[@EIdType='doi']")),
        trials=[words_of(number) for number in body.iterfind("DataBankList//AccessionNumber")],
    )


def _section(part: Element) -> str:
    label, text = part.get("Label", ""), without_html(words_of(part))
    return f"{label}: {text}" if label and label != "UNLABELLED" else text


def _xml_date(record: Element, body: Element) -> Dated:
    if body.tag == "BookDocument":  # A chapter is revised in place, so it is as new as its last revision.
        paths = ("DateRevised", "ContributionDate", "Book/PubDate")
        revisions = (_field(f"book text ({path})", body.find(path)) for path in paths)
        return pubmed_date(next(filter(None, revisions), None), None, None)
    return pubmed_date(
        cover=_field("cover date (PubDate)", body.find("Journal/JournalIssue/PubDate")),
        online=_field("electronic date (ArticleDate)", body.find("ArticleDate")),
        entered=_field("entry date (entrez)", record.find("*/History/PubMedPubDate[@PubStatus='entrez']")),
    )


def _field(name: str, element: Element | None) -> Field | None:
    if element is None:
        return None
    written = " ".join(filter(None, (words_of(element.find(part)) for part in _DATE_PARTS)))
    in_figures = written.replace(" ", "").isdecimal()
    return field(name, cover_date(written), "" if in_figures else written)


def is_medline(text: str) -> bool:
    return _MEDLINE_START.search(text) is not None


def read_medline(text: str) -> list[Source]:
    """Return every record of a MEDLINE file. One without an abstract has an empty text."""
    if not is_medline(text):
        raise UnreadableError("holds no MEDLINE record (no line starts with `PMID-`)")
    records: list[Tags] = [defaultdict(list)]  # The first takes whatever comes before a PMID.
    _, *parts = _TAG.split(re.sub(r"\r\n?", "\n", text))
    for tag, value in zip(parts[::2], parts[1::2], strict=True):
        if tag == "PMID":
            records.append(defaultdict(list))
        records[-1][tag.strip()].append(" ".join(value.split()))
    return [_medline_source(tags) for tags in records[1:] or records]


def _medline_source(tags: Tags) -> Source:
    pmid = _first(tags, "PMID")
    if not pmid.isdecimal():
        raise UnreadableError(f"holds a PMID that is not a number: {pmid[:40]!r}")
    return _paper(
        pmid,
        title=one_line(_first(tags, "TI", "TT", "BTI")),
        abstract=one_line(" ".join(tags["AB"])),
        dated=_medline_date(tags),
        doi=_marked(tags["AID"] + tags["LID"], "doi"),
        trials=[value.rpartition("/")[2] for value in tags["SI"]],
    )


def _medline_date(tags: Tags) -> Dated:
    def day(meaning: str, tag: str, fallback: str = "") -> Field | None:
        return field(f"{meaning} ({tag})", cover_date(_first(tags, tag) or fallback))

    cover = field("cover date (DP)", cover_date(_first(tags, "DP")), _first(tags, "DP"))
    if tags["BTI"]:
        revised = day("book text", "DRDT") or day("book text", "LR") or day("book text", "CTDT")
        return pubmed_date(revised or cover, None, None)
    entered = day("entry date", "CRDT", _marked(tags["PHST"], "entrez"))
    return pubmed_date(cover, day("electronic date", "DEP"), entered)


def _first(tags: Tags, *names: str) -> str:
    return next((value for name in names for value in tags[name] if value), "")


def _marked(values: list[str], mark: str) -> str:
    """Return the value that ends in `[mark]`."""
    ending = f"[{mark}]"
    return next((value.removesuffix(ending).strip() for value in values if value.endswith(ending)), "")


def _paper(pmid: str, title: str, abstract: str, dated: Dated, doi: str, trials: list[str]) -> Source:
    dated = Dated(dated.when, f"PubMed: {dated.basis}")
    registered = [number for number in trials if number.startswith("NCT")]
    url = f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/"
    return paper(f"pmid:{pmid}", title, abstract, dated, url, doi=doi.lower(), trials=registered)
