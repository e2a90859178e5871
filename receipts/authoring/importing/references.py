"""Read exports of references. Each format is recognised by its content, since file names mislead."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, pairwise, takewhile
from pathlib import Path
from typing import Any

import bibtexparser
import rispy

from receipts.authoring.importing.sheet import ImportJob
from receipts.authoring.importing.source_set import ImportedSource, public_ids
from receipts.domain.base import digest_of
from receipts.domain.dates import DateInterval
from receipts.files.markup import LATEX_COMMAND, one_line, without_latex, words_of
from receipts.files.parsing import ZIP_START, UnreadableError, parse_xml, unpack
from receipts.files.tables import TABLE_SUFFIXES, as_text
from receipts.files.text import decode, json_records, reading, unfenced
from receipts.sources import dating
from receipts.sources.clinicaltrials import is_registry_json, read_registry_json, studies_in
from receipts.sources.dating import Dated, agreed, cover_date, covering, names_months, unpadded
from receipts.sources.pubmed import is_medline, read_medline, read_pubmed_xml

_FORMATS = {".ris": "RIS", ".bib": "BibTeX", ".nbib": "MEDLINE", ".xml": "PubMed or EndNote XML"}
REFERENCE_SUFFIXES = (*_FORMATS, ".json")

_MEDLINE_TAG = re.compile(r"^([A-Z][A-Z0-9 ]{3})[–—]", re.M)  # A word processor lengthens the dash.
_BIBTEX_START = re.compile(r"^[ \t]*@\w+[ \t]*[{(]", re.M)
_RIS_START = re.compile(r"^[\ufeff \t]*TY[ \t\xa0]+[-–—]", re.M | re.I)
_RIS_TAG = re.compile(
    r"^\ufeff?([A-Z][A-Z0-9]|(?i:[a-z][a-z0-9])(?=  -))[ \t\xa0]+[-–—](?:[ \t\xa0]+|$)", re.M
)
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
# Y2 is the day on which somebody looked at the page, so it is not read.
_RIS_TAGS = [*_ENDNOTE_PATHS, "T1", "N2", "Y1", "C2", "PM", "ID"]

logging.getLogger("bibtexparser").addHandler(logging.NullHandler())  # What it fails on becomes a fault here.


def read_references(path: Path, job: ImportJob) -> list[ImportedSource] | None:
    """Return the sources in an export of references or of the registry, or None for any other file."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        return None
    with reading(path) as data:
        if data.startswith(ZIP_START):  # The registry's download has one JSON file for each study.
            parts = {name.lower(): part for name, part in unpack(data).items() if "__MACOSX" not in name}
            studies = (read_registry_json(part) for name, part in parts.items() if name.endswith(".json"))
            return [ImportedSource(source, str(path)) for source in chain(*studies)] or None
        found = _by_content(unfenced(decode(data, path, job.encoding)), str(path), job)
        if found is None and path.suffix.lower() in _FORMATS:
            raise UnreadableError(f"holds no {_FORMATS[path.suffix.lower()]} record")
        return None if found is None else [one._replace(file=str(path)) for one in found]


def _by_content(text: str, file: str, job: ImportJob) -> Iterable[ImportedSource] | None:
    opening = text.lstrip()[:1]
    if opening in ("[", "{") or file.lower().endswith((".json", ".jsonl")):
        records = json_records(text, file)
        if records and is_registry_json(records[0][1]) and "protocolSection" in text:
            studies = ((line, study) for line, record in records for study in studies_in(record))
            return (ImportedSource(study.as_source(), line=line) for line, study in studies)
        is_csl = any(_is_csl(record) for _, record in records)
        return (_csl_reference(record)._replace(line=line) for line, record in records) if is_csl else None
    if opening == "<":
        is_endnote = re.search(r"<xml>\s*<records", text[:1000])
        return _endnote(text) if is_endnote else map(ImportedSource, read_pubmed_xml(text))
    if is_medline(tagged := _MEDLINE_TAG.sub(r"\1-", text.replace("\xa0", " "))):
        return map(ImportedSource, read_medline(tagged))
    if _RIS_START.search(text):
        return _ris(text, file, job)
    return _bibtex(text, file, job) if _BIBTEX_START.search(text) else None


def _paper(title: str, text: str, dated: Dated, doi: str, pmid: str, url: str, key: str) -> ImportedSource:
    """Return an entry of a reference manager's export as a source, without its place in a file."""
    title, ids = one_line(title), public_ids(pmid, doi, url, key)
    source_id = ids[0] if ids else key or f"ref:{digest_of(title, str(dated.when))[:8]}"
    doi = next((one.removeprefix("doi:") for one in ids if one.startswith("doi:")), "")
    source = dating.paper(source_id, title, one_line(text), dated, url, doi=doi)
    return ImportedSource(source.model_copy(update={"url": url or None}), aliases=(*ids, key))


def exported_date(form: str, dates: Mapping[str, DateInterval | None]) -> Dated:
    """Return the date of an export's record, given what each of its date fields says and means."""
    if not (known := {written: when for written, when in dates.items() if when}):
        return Dated(None, f"{form}: no publication date")
    widened = [unpadded(when) for when in known.values()]
    padding = ", perhaps padded" if widened != list(known.values()) else ""
    return Dated(agreed(widened), f"{form}: cover date {' and '.join(known)}{padding}")


def _ris(text: str, file: str, job: ImportJob) -> Iterator[ImportedSource]:
    starts = [found.start() for found in _RIS_START.finditer(text)]
    line, mapping = text.count("\n", 0, starts[0]) + 1, {tag: tag for tag in ("TY", "UK", *_RIS_TAGS)}
    for start, end in pairwise([*starts, len(text)]):
        # Some exporters pad their tags differently, and rispy reads by position.
        record = _RIS_TAG.sub(lambda tag: f"{tag[1].upper()}  - ", text[start:end].lstrip("\ufeff \t"))
        entries = rispy.loads(record, mapping=mapping, list_tags=_RIS_TAGS, skip_unknown_tags=True)
        if len(entries) != 1 or record.count("\nER  - ") != 1:
            message = "a record must run from one `TY  -` line to one `ER  -` line; is the file cut off?"
            job.fault(file, line, "", message)
        else:
            abstract, other = (" ".join(entries[0].get(tag, ())) for tag in ("AB", "N2"))
            if abstract and other.strip() not in abstract:
                job.note(file, line, "N2 differs from the abstract in AB, and was not read")
            yield _ris_reference(entries[0], "RIS")._replace(line=line)
        line += text.count("\n", start, end)


def _endnote(text: str) -> Iterator[ImportedSource]:
    for record in parse_xml(text).iterfind("records/record"):
        tags = {tag: list(map(words_of, record.iterfind(path))) for tag, path in _ENDNOTE_PATHS.items()}
        yield _ris_reference(tags, "EndNote")


def _ris_reference(tags: Mapping[str, list[str]], form: str) -> ImportedSource:
    def values(*names: str) -> list[str]:
        return next((found for name in names if (found := list(filter(None, tags.get(name, ()))))), [""])

    database = " ".join(values("DB", "DP")).casefold()
    is_pubmed = "pubmed" in database or "nlm" in (database, values("DP")[0].casefold())
    pmid = values("PM", "C2" if database == "scopus" else "AN" if is_pubmed else "PM")[0]
    year = next(iter(re.findall(r"\d{4}", values("PY", "Y1")[0])), "")
    written = [_with_year(text, year) for tag in ("DA", "Y1", "PY") for text in values(tag) if text]
    dated = exported_date(form, {text: _ris_date(text) for text in written})
    title, (first, *rest) = " ".join(dict.fromkeys(values("TI", "T1"))), values("AB", "N2")
    abstract = " ".join([first, *takewhile(lambda part: not _COPYRIGHT.match(part), rest)])
    return _paper(title, abstract, dated, values("DO")[0], pmid, values("UR")[0], values("ID")[0])


def _with_year(text: str, year: str) -> str:
    """Put the year before a date that has none, such as Web of Science's `DEC 26`."""
    return text if re.search(r"\d{4}", text) else f"{year} {text}"


def _ris_date(text: str) -> DateInterval | None:
    """Read `year/month/day/other`. The last part can name a second month, as in `2020/11//Nov/Dec2020`."""
    if not (slashed := re.fullmatch(r"(\d{4})/(\d\d?)?/(\d\d?)?(?:/(.*))?", text)):
        return cover_date(text)
    year, month, day, other = slashed.groups("")
    when = cover_date("-".join(filter(None, (year, month, month and day))))
    issue = cover_date(_with_year(other, year)) if names_months(other) else None
    if not (when and issue) or (day and issue == DateInterval.of(issue.latest.year, issue.latest.month)):
        return when
    return covering(when, issue) if month else issue


def _bibtex(text: str, file: str, job: ImportJob) -> Iterator[ImportedSource]:
    library = bibtexparser.parse_string(text)
    entries = list(library.entries)
    for block in library.failed_blocks:
        if isinstance(block, bibtexparser.model.DuplicateBlockKeyBlock):
            # Exporters make keys from author and year, so two papers often share one.
            entries += bibtexparser.parse_string(block.raw).entries
        else:
            cause = getattr(block.error, "abort_reason", block.error)
            job.fault(file, block.start_line + 1, "", f"not a valid BibTeX entry: {cause}")
    for entry in entries:
        found = _bibtex_reference(entry)
        text = f"{found.source.title} {found.source.text}"
        if unknown := sorted({one[0] for one in LATEX_COMMAND.finditer(text)}):
            job.note(file, entry.start_line + 1, f"LaTeX kept as written: {' '.join(unknown)}")
        yield found._replace(line=entry.start_line + 1)


def _bibtex_reference(entry: Any) -> ImportedSource:
    fields = {one.key.casefold(): str(one.value).strip() for one in entry.fields}

    def text(name: str) -> str:
        return re.sub(r"[\\{}]", "", fields.get(name, ""))

    month = re.sub(r'[\s"#]*(?:-+|/|slash)[\s"#]*', "/", text("month")).strip('"')
    written = text("date") or " ".join(filter(None, (text("year"), month, month and text("day"))))
    dated = exported_date("BibTeX", {written: cover_date(written)})
    is_pubmed = (text("eprinttype") or text("archiveprefix")).casefold() == "pubmed"
    pmid = text("pmid") or (text("eprint") if is_pubmed else "")
    title, abstract = (without_latex(fields.get(name, "")) for name in ("title", "abstract"))
    return _paper(title, abstract, dated, text("doi"), pmid, text("url"), entry.key)


def _is_csl(record: Mapping[str, Any]) -> bool:
    keys = {key.casefold() for key in record}
    if any(isinstance(value, dict) and "date-parts" in value for value in record.values()):
        return True
    is_table_row = keys & {"text", "published", "date", "year", "file", "question", "decision_date"}
    return not is_table_row and bool(keys & {"issued", "container-title"} or {"type", "title"} <= keys)


def _csl_reference(record: Mapping[str, Any]) -> ImportedSource:
    item = {key.casefold(): value for key, value in record.items()}

    def text(name: str) -> str:
        values = value if isinstance(value := item.get(name), list) else [value]
        return " ".join(map(as_text, values if name == "abstract" else values[:1]))

    # Items from doi.org keep Crossref's other dates, which can show that the cover date misleads.
    others = (dating.field(name, _csl_date(item.get(name))) for name in ("published-online", "created"))
    issued = _csl_date(item.get("issued"))
    dated = dating.crossref_date(dating.field("issued", issued and unpadded(issued)), *others)
    dated, key = Dated(dated.when, f"CSL-JSON: {dated.basis}"), text("citation-key") or text("id")
    return _paper(text("title"), text("abstract"), dated, text("doi"), text("pmid"), text("url"), key)


def _csl_date(date: Any) -> DateInterval | None:
    if not isinstance(date, dict):
        return cover_date(as_text(date))
    ends = parts if isinstance(parts := date.get("date-parts"), list) else []
    ends = ends if all(isinstance(end, list) for end in ends) else [ends]
    dates = [when for end in ends if (when := cover_date(" ".join(map(as_text, end))))]
    words = as_text(date.get("raw") or date.get("literal") or date.get("season"))
    if dates and not names_months(words):
        return covering(*dates)
    issue = cover_date(_with_year(words, str(dates[0].earliest.year)) if dates else words)
    return agreed([*dates, *filter(None, [issue])])
