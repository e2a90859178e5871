"""Read PubMed's file formats: tagged text (`.nbib`, `.txt`, sometimes `.ris`) and XML."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from receipts.domain.source import Source
from receipts.files.markup import one_line, without_html, words_of
from receipts.files.parsing import UnreadableError, parse_xml
from receipts.sources.cover_dates import cover_date
from receipts.sources.dating import Dated, Field, field, pubmed_date
from receipts.sources.paper import pubmed_paper

_TAGGED = re.compile(r"([A-Z][A-Z0-9 ]{3})-(?: (.*))?")
_START = re.compile(r"^\ufeff?PMID- *\d", re.M)

Tags = dict[str, list[str]]


def is_medline(text: str) -> bool:
    return _START.search(text) is not None


def read_medline(text: str) -> list[Source]:
    """Return every record. One without an abstract has an empty text."""
    if not is_medline(text):
        raise UnreadableError("holds no MEDLINE record (no line starts with `PMID-`)")
    return [_medline_source(tags) for tags in _records(text)]


def _records(text: str) -> Iterator[Tags]:
    tags: Tags = defaultdict(list)
    values: list[str] = []
    for line in re.split(r"\r\n|\r|\n", text):
        if tagged := _TAGGED.fullmatch(line.lstrip("\ufeff")):
            tag = tagged[1].strip()
            if tag == "PMID":
                if tags["PMID"]:
                    yield tags
                tags = defaultdict(list)
            values = tags[tag]
            values.append((tagged[2] or "").strip())
        elif values and line.strip():
            values[-1] += f" {line.strip()}"
    yield tags


def _medline_source(tags: Tags) -> Source:
    pmid = _first(tags, "PMID")
    if not pmid.isdecimal():
        raise UnreadableError(f"holds a PMID that is not a number: {pmid[:40]!r}")
    return pubmed_paper(
        pmid,
        title=one_line(_first(tags, "TI", "TT", "BTI")),
        abstract=one_line(" ".join(tags["AB"])),
        dated=_date(tags),
        doi=_marked(tags["AID"] + tags["LID"], "doi"),
        trials=[value.rpartition("/")[2] for value in tags["SI"]],
    )


def _date(tags: Tags) -> Dated:
    cover = field("cover date (DP)", cover_date(_first(tags, "DP")), _first(tags, "DP"))
    if tags["BTI"]:
        # A chapter is revised in place, so its text is as new as its last revision.
        revisions = (_day(f"book text ({tag})", _first(tags, tag)) for tag in ("DRDT", "LR", "CTDT"))
        return pubmed_date(next(filter(None, revisions), cover), None, None)
    entered = _first(tags, "CRDT") or _marked(tags["PHST"], "entrez")
    return pubmed_date(
        cover, _day("electronic date (DEP)", _first(tags, "DEP")), _day("entry date (CRDT)", entered)
    )


def _day(name: str, value: str) -> Field | None:
    """Read a day such as `20170728` or `2017/07/30 06:00`."""
    parts = re.match(r"(\d{4})/?(\d\d)/?(\d\d)", value)
    return field(name, cover_date(" ".join(parts.groups()))) if parts else None


def _first(tags: Tags, *names: str) -> str:
    return next((value for name in names for value in tags[name] if value), "")


def _marked(values: list[str], mark: str) -> str:
    """Return the value that ends in `[mark]`."""
    ending = f"[{mark}]"
    return next((value.removesuffix(ending).strip() for value in values if value.endswith(ending)), "")


_RECORDS = ("PubmedArticle", "PubmedBookArticle")
_DATE_PARTS = ("Year", "Season", "Month", "Day", "MedlineDate")


def read_pubmed_xml(data: bytes | str) -> list[Source]:
    """Return every article and book chapter. One without an abstract has an empty text."""
    root = parse_xml(data)
    if root.tag not in ("PubmedArticleSet", *_RECORDS):
        raise UnreadableError(
            f"holds <{root.tag}>, not PubMed records (<PubmedArticleSet>); export RIS instead"
        )
    records = [root] if root.tag in _RECORDS else [child for child in root if child.tag in _RECORDS]
    return [_xml_source(record) for record in records]


def _xml_source(record: Element) -> Source:
    pmid = words_of(record.find("*/PMID"))
    if not pmid.isdecimal():
        raise UnreadableError("holds a record without a PMID")
    is_book = record.tag == "PubmedBookArticle"
    body = record.find("BookDocument" if is_book else "MedlineCitation/Article")
    if body is None:
        raise UnreadableError(f"holds no article for PMID {pmid}")
    titles = (words_of(body.find(path)) for path in ("ArticleTitle", "VernacularTitle", "Book/BookTitle"))
    doi = words_of(record.find("*/ArticleIdList/ArticleId[@IdType='doi']"))
    return pubmed_paper(
        pmid,
        title=one_line(next(filter(None, titles), "")),
        abstract="\n".join(_section(part) for part in body.findall("Abstract/AbstractText")),
        dated=_book_date(body) if is_book else _article_date(record, body),
        doi=doi or words_of(body.find("ELocationID[@EIdType='doi']")),
        trials=[words_of(number) for number in body.iterfind("DataBankList//AccessionNumber")],
    )


def _section(part: Element) -> str:
    label, text = part.get("Label", ""), without_html(words_of(part))
    return f"{label}: {text}" if label and label != "UNLABELLED" else text


def _article_date(record: Element, article: Element) -> Dated:
    return pubmed_date(
        cover=_field("cover date (PubDate)", article.find("Journal/JournalIssue/PubDate")),
        online=_field("electronic date (ArticleDate)", article.find("ArticleDate")),
        entered=_field("entry date (entrez)", record.find("*/History/PubMedPubDate[@PubStatus='entrez']")),
    )


def _book_date(document: Element) -> Dated:
    """Date a chapter by its last revision, since it is revised in place."""
    for path in ("DateRevised", "ContributionDate", "Book/PubDate"):
        if found := _field(f"book text ({path})", document.find(path)):
            return Dated(found.when, found.name)
    return Dated(None, "no publication date")


def _field(name: str, element: Element | None) -> Field | None:
    if element is None:
        return None
    written = " ".join(filter(None, (words_of(element.find(part)) for part in _DATE_PARTS)))
    in_figures = written.replace(" ", "").isdecimal()
    return field(name, cover_date(written), "" if in_figures else written)
