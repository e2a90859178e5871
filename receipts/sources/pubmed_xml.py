"""PubMed's XML, as efetch, the website and the bulk files write it."""

from xml.etree.ElementTree import Element

from receipts.domain.source import Source
from receipts.sources.cover import cover_date
from receipts.sources.dating import Dated, Field, field, pubmed_date
from receipts.sources.paper import pubmed_paper
from receipts.sources.replies import UnreadableError, parse_xml, words_of

_RECORDS = ("PubmedArticle", "PubmedBookArticle")
_DATE_PARTS = ("Year", "Season", "Month", "Day", "MedlineDate")


def read_pubmed_xml(data: bytes | str) -> list[Source]:
    """Every article and book chapter. One without an abstract has an empty text."""
    root = parse_xml(data)
    if root.tag not in ("PubmedArticleSet", *_RECORDS):
        raise UnreadableError(f"holds <{root.tag}>, not PubMed records (<PubmedArticleSet>)")
    records = [root] if root.tag in _RECORDS else [child for child in root if child.tag in _RECORDS]
    return [_source(record) for record in records]


def _source(record: Element) -> Source:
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
        title=next(filter(None, titles), ""),
        abstract="\n".join(_section(part) for part in body.findall("Abstract/AbstractText")),
        dated=_book_date(body) if is_book else _article_date(record, body),
        doi=doi or words_of(body.find("ELocationID[@EIdType='doi']")),
        trials=[words_of(number) for number in body.iterfind("DataBankList//AccessionNumber")],
    )


def _section(part: Element) -> str:
    label = part.get("Label", "")
    return f"{label}: {words_of(part)}" if label and label != "UNLABELLED" else words_of(part)


def _article_date(record: Element, article: Element) -> Dated:
    return pubmed_date(
        cover=_field("cover date (PubDate)", article.find("Journal/JournalIssue/PubDate")),
        online=_field("electronic date (ArticleDate)", article.find("ArticleDate")),
        entered=_field("entry date (entrez)", record.find("*/History/PubMedPubDate[@PubStatus='entrez']")),
    )


def _book_date(document: Element) -> Dated:
    """A chapter is revised in place, so its text is as new as its last revision."""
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
