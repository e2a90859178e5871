"""Read RIS and EndNote XML, as reference managers and literature databases export them."""

import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from xml.etree.ElementTree import Element

import rispy

from receipts.authoring.importing.imported import ImportedSource, Reference, exported_date
from receipts.authoring.importing.options import ImportLog
from receipts.domain.dates import DateInterval
from receipts.domain.errors import Fault
from receipts.files.markup import words_of
from receipts.sources.cover_dates import cover_date, names_months
from receipts.sources.dating import covering

_START = re.compile(r"^[\ufeff \t]*TY[ \t\xa0]+[-–—]", re.M | re.I)
_TAG = re.compile(r"^\ufeff?([A-Z][A-Z0-9]|(?i:[a-z][a-z0-9])(?=  -))[ \t\xa0]+[-–—](?:[ \t\xa0]+|$)", re.M)
_SLASHED = re.compile(r"(\d{4})/(\d\d?)?/(\d\d?)?(?:/(.*))?")
_COPYRIGHT = re.compile(r"\W*(?:copyright\b|©|\(c\) \d{4})", re.I)
_ENDNOTE_PATHS = {
    "TI": "titles/title",
    "AB": "abstract",
    "PY": "dates/year",
    "DA": "dates/pub-dates/date",
    "DO": "electronic-resource-num",
    "AN": "accession-num",
    "DP": "remote-database-provider",
    "DB": "remote-database-name",
    "UR": "urls/related-urls/url",
}
_READ = (*_ENDNOTE_PATHS, "T1", "N2", "Y1", "C2", "PM", "ID")

Tags = Mapping[str, list[str]]


def is_ris(text: str) -> bool:
    return _START.search(text) is not None


def read_ris(text: str, file: str, log: ImportLog) -> Iterator[ImportedSource]:
    starts = [found.start() for found in _START.finditer(text)]
    line = text.count("\n", 0, starts[0]) + 1
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        # Some exporters pad their tags differently, and rispy reads by position.
        record = _TAG.sub(lambda tag: f"{tag[1].upper()}  - ", text[start:end].lstrip("\ufeff \t"))
        mapping = {tag: tag for tag in ("TY", "UK", *_READ)}
        entries = rispy.loads(record, mapping=mapping, list_tags=list(_READ), skip_unknown_tags=True)
        if len(entries) != 1 or len(re.findall("^ER  - ", record, re.M)) != 1:
            message = "a record must run from one `TY  -` line to one `ER  -` line; is the file cut off?"
            log.faults.append(Fault(file, line, "", message))
        else:
            abstract, other = (" ".join(entries[0].get(tag, ())) for tag in ("AB", "N2"))
            if abstract and other.strip() not in abstract:
                log.notes.append(f"{file}:{line}: N2 differs from the abstract in AB, and was not read")
            yield _reference(entries[0], "RIS").imported(file, line)
        line += text.count("\n", start, end)


def read_endnote_xml(root: Element, file: str) -> Iterator[ImportedSource]:
    for record in root.iterfind("records/record"):
        tags = {tag: list(map(words_of, record.iterfind(path))) for tag, path in _ENDNOTE_PATHS.items()}
        yield _reference(tags, "EndNote").imported(file, None)


def _reference(tags: Tags, form: str) -> Reference:
    def values(*names: str) -> list[str]:
        return next((found for name in names if (found := list(filter(None, tags.get(name, ()))))), [""])

    database = " ".join(values("DB", "DP")).casefold()
    is_pubmed = "pubmed" in database or "nlm" in (database, values("DP")[0].casefold())
    # Y2 is the day on which somebody looked at the page, so it is not read.
    year = next(iter(re.findall(r"\d{4}", values("PY", "Y1")[0])), "")
    written = [text for tag in ("DA", "Y1", "PY") for text in values(tag) if text]
    # Web of Science writes `DEC 26`.
    written = [text if re.search(r"\d{4}", text) else f"{year} {text}" for text in written]
    first, *rest = values("AB", "N2")
    return Reference(
        title=" ".join(dict.fromkeys(values("TI", "T1"))),
        abstract=" ".join([first, *takewhile(lambda part: not _COPYRIGHT.match(part), rest)]),
        dated=exported_date(form, {text: _interval(text) for text in written}),
        doi=values("DO")[0],
        pmid=values("PM", "C2" if database == "scopus" else "AN" if is_pubmed else "PM")[0],
        url=values("UR")[0],
        key=values("ID")[0],
    )


def _interval(text: str) -> DateInterval | None:
    """Read `year/month/day/other`. The last part can name a second month, as in `2020/11//Nov/Dec2020`."""
    if not (slashed := _SLASHED.fullmatch(text)):
        return cover_date(text)
    year, month, day, other = slashed.groups("")
    when = cover_date("-".join(filter(None, (year, month, month and day))))
    issue = (
        cover_date(other if re.search(r"\d{4}", other) else f"{year} {other}")
        if names_months(other)
        else None
    )
    if not (when and issue) or (day and issue == DateInterval.of(issue.latest.year, issue.latest.month)):
        return when
    return covering(when, issue) if month else issue
