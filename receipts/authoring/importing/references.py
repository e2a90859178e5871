"""Recognise an export of references by its content, since file names mislead, and read CSL-JSON."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from receipts.authoring.importing.bibtex import is_bibtex, read_bibtex
from receipts.authoring.importing.imported import ImportedSource, Reference
from receipts.authoring.importing.options import ImportLog
from receipts.authoring.importing.ris import is_ris, read_endnote_xml, read_ris
from receipts.domain.dates import DateInterval
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.source import Source
from receipts.files.json_objects import json_objects
from receipts.files.parsing import UnreadableError, is_zip, parse_xml, unpack
from receipts.files.text import decode, read_bytes, unfenced
from receipts.files.values import as_text
from receipts.sources.cover_dates import agreed, cover_date, names_months, unpadded
from receipts.sources.dating import Dated, covering, crossref_date, field
from receipts.sources.pubmed_formats import is_medline, read_medline, read_pubmed_xml
from receipts.sources.registry_record import is_registry_json, read_registry_json, studies_in

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".yaml", ".yml")
_MEDLINE_TAG = re.compile(r"^([A-Z][A-Z0-9 ]{3})[–—]", re.M)  # A word processor lengthens the dash.
_FORMATS = {".ris": "RIS", ".bib": "BibTeX", ".nbib": "MEDLINE", ".xml": "PubMed or EndNote XML"}


def read_references(path: Path, encoding: str | None, log: ImportLog) -> list[ImportedSource] | None:
    """Read RIS, BibTeX, CSL-JSON, MEDLINE, PubMed or EndNote XML, or registry JSON. None for another file."""
    if path.suffix.lower() in _TABLE_SUFFIXES:
        return None
    data, file = read_bytes(path), str(path)
    try:
        found = _zipped(data, file) if is_zip(data) else _by_content(data, file, encoding, log)
    except UnreadableError as error:
        raise InputError(f"{file} {error}") from error
    if found is None and path.suffix.lower() in _FORMATS:
        raise InputError(f"{file} holds no {_FORMATS[path.suffix.lower()]} record")
    return found


def _zipped(data: bytes, file: str) -> list[ImportedSource] | None:
    """Read the registry's download of one JSON file for each study."""
    parts = unpack(data, file)
    studies = [
        part for name, part in parts.items() if name.lower().endswith(".json") and "__MACOSX" not in name
    ]
    return _placed((source for part in studies for source in read_registry_json(part)), file) or None


def _by_content(data: bytes, file: str, encoding: str | None, log: ImportLog) -> list[ImportedSource] | None:
    text = unfenced(decode(data, file, encoding))
    opening = text.lstrip()[:1]
    if opening in ("[", "{") or Path(file).suffix.lower() in (".json", ".jsonl"):
        return _from_json(text, file)
    if opening == "<":
        if re.search(r"<xml>\s*<records", text[:1000]):
            return list(read_endnote_xml(parse_xml(text), file))
        return _placed(read_pubmed_xml(text), file)
    if is_medline(tagged := _MEDLINE_TAG.sub(r"\1-", text.replace("\xa0", " "))):
        return _placed(read_medline(tagged), file)
    if is_ris(text):
        return list(read_ris(text, file, log))
    return list(read_bibtex(text, file, log)) if is_bibtex(text) else None


def _from_json(text: str, file: str) -> list[ImportedSource] | None:
    faults: list[Fault] = []
    records = list(json_objects(text, file, faults))
    if faults:
        raise FaultyInputError(file, faults)
    if records and is_registry_json(records[0][1]) and "protocolSection" in text:
        return [
            ImportedSource(study.as_source(), file, line)
            for line, one in records
            for study in studies_in(one)
        ]
    if any(_is_csl(record) for _, record in records):
        return [_csl_reference(record).imported(file, line) for line, record in records]
    return None


def _placed(sources: Iterable[Source], file: str) -> list[ImportedSource]:
    return [ImportedSource(source, file) for source in sources]


def _is_csl(record: Mapping[str, Any]) -> bool:
    keys = {key.casefold() for key in record}
    if any(isinstance(value, dict) and "date-parts" in value for value in record.values()):
        return True
    is_table_row = keys & {"text", "published", "date", "year", "file", "question", "decision_date"}
    return not is_table_row and bool(keys & {"issued", "container-title"} or {"type", "title"} <= keys)


def _csl_reference(record: Mapping[str, Any]) -> Reference:
    item = {key.casefold(): value for key, value in record.items()}

    def text(name: str) -> str:
        value = item.get(name)
        values = value if isinstance(value, list) else [value]
        return " ".join(map(as_text, values if name == "abstract" else values[:1]))

    issued = _csl_date(item.get("issued"))
    # Items from doi.org keep Crossref's other dates, which can show that the cover date misleads.
    dated = crossref_date(
        issued=field("issued", issued and unpadded(issued)),
        online=field("published-online", _csl_date(item.get("published-online"))),
        created=field("created", _csl_date(item.get("created"))),
    )
    return Reference(
        title=text("title"),
        abstract=text("abstract"),
        dated=Dated(dated.when, f"CSL-JSON: {dated.basis}"),
        doi=text("doi"),
        pmid=text("pmid"),
        url=text("url"),
        key=text("citation-key") or text("id"),
    )


def _csl_date(date: Any) -> DateInterval | None:
    if not isinstance(date, dict):
        return cover_date(as_text(date))
    ends = date.get("date-parts")
    ends = ends if isinstance(ends, list) else []
    ends = ends if all(isinstance(end, list) for end in ends) else [ends]
    dates = [when for end in ends if (when := cover_date(" ".join(map(as_text, end))))]
    words = as_text(date.get("raw") or date.get("literal") or date.get("season"))
    if dates and not names_months(words):
        return covering(*dates)
    issue = cover_date(words) or cover_date(f"{dates[0].earliest.year} {words}" if dates else "")
    return agreed([*dates, *filter(None, [issue])])
