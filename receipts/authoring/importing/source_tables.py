"""Sources from a table: one that holds their text, a manifest of files, or the registry's export."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from receipts.authoring.importing.case_columns import is_for_sources
from receipts.authoring.importing.found import Found, public_ids
from receipts.authoring.importing.plan import Log, Plan, quoted
from receipts.authoring.importing.references import read_references
from receipts.authoring.importing.sheet import Fields, Sheet, headings
from receipts.corpus.normalise import spelt_as
from receipts.corpus.records import record_of
from receipts.domain.base import digest_of
from receipts.domain.errors import InputError
from receipts.domain.source import Source
from receipts.files.documents import SUFFIXES, read_document
from receipts.files.parsing import UnreadableError
from receipts.files.rows import Row
from receipts.files.tables import read_table
from receipts.files.text import find_file
from receipts.files.values import column_key
from receipts.sources.dating import Dated, field, pubmed_date
from receipts.sources.registry_record import study_from_row

FIELDS: Fields = {
    "id": ("source_id",),
    "title": (),
    "text": ("abstract", "abstract_note"),
    "file": ("path", "file_name", "filename"),
    "date": ("published", "publication_date", "issued"),
    "year": ("publication_year",),
    "entered": ("create_date",),
    "case": ("cases", "case_id"),
    "pmid": ("pubmed_id",),
    "doi": (),
    "url": (),
    "licence": ("license",),
    "text_kind": (),
    "date_basis": (),
}
_REGISTRY_DATES = {"first_posted": (), "last_update_posted": ()}
_REFERENCE_SUFFIXES = (".ris", ".bib", ".nbib", ".xml", ".json")
_LONGEST_TITLE = 150


def read_source_table(path: Path, plan: Plan, log: Log) -> list[Found]:
    mapping = {
        column_key(name.partition(".")[2]): to for name, to in plan.columns.items() if is_for_sources(name)
    }
    if unknown := [name for name in mapping if name not in FIELDS]:
        raise InputError(f"--map: a source has no field {unknown[0]!r}, only {', '.join(FIELDS)}")
    table = read_table(path, {*headings(FIELDS, mapping), "nct_number"}, encoding=plan.encoding)
    if not table.rows:
        raise InputError(f"{table.file} has no sources: it is empty, or has only a header")
    if {"nct_number", "study_title"} <= table.columns.keys():
        return list(_studies(Sheet(table, _REGISTRY_DATES, {}, plan.day_first, log)))
    # One mapping serves every table of sources, so each takes the part that fits it.
    fitting = {name: to for name, to in mapping.items() if not to or column_key(to) in table.columns}
    sheet = Sheet(table, FIELDS, fitting, plan.day_first, log)
    for needed in (("text", "file", "title"), ("date", "year")):
        if sheet.columns.keys().isdisjoint(needed):
            raise InputError(
                f"{table.file} has no column for a source's {' or '.join(needed)}; give "
                f"--map source.{needed[0]}=COLUMN; {sheet.listing()}"
            )
    if absent := sheet.lacks(mapping.values()):
        sheet.note(f"--map names {quoted(absent)}, which it does not have")
    if unread := sheet.unread():
        sheet.note(f"not imported: {quoted(unread)}; use --map source.FIELD=COLUMN for any you need")
    return [found for row in table.rows for found in _row(sheet, row, path.parent, plan)]


def _studies(sheet: Sheet) -> Iterator[Found]:
    if "last_update_posted" not in sheet.columns:
        sheet.note("without the column 'Last Update Posted' its studies have no date; export it too")
    for row in sheet.table.rows:
        cells = {key.replace("_", " "): row.text(key) for key in row.cells}
        dates = {name.replace("_", " "): str(sheet.date(row, name) or "") for name in _REGISTRY_DATES}
        try:
            yield Found(study_from_row(cells | dates).as_source(), sheet.table.file, row.line)
        except UnreadableError as error:
            sheet.fault(row, "", f"the row {error}")


def _row(sheet: Sheet, row: Row, folder: Path, plan: Plan) -> list[Found]:
    name = (sheet.given(row, "file") or "").replace("\\", "/")
    if not name:
        return _found(sheet, row, sheet.text(row, "text"), "")
    if sheet.given(row, "text"):
        sheet.fault(row, "text", "the row has a file too; leave one blank, or give --map source.text=")
    path = find_file(folder, str(Path(name).expanduser()) if name.startswith("~/") else name)
    try:
        if path is None:
            raise InputError(f"there is no file {folder / name}")
        if path.suffix.lower() in _REFERENCE_SUFFIXES:
            return _references(sheet, row, path, plan)
        if path.suffix.lower() not in SUFFIXES:
            raise InputError(f"{name} is not of a kind that is read; save it as one of {', '.join(SUFFIXES)}")
        text, caution = read_document(path, plan.encoding)
    except InputError as error:
        sheet.fault(row, "file", str(error))
        text, caution = "", ""
    else:
        if not any(map(str.isalnum, text)):
            text, caution = (
                "",
                f"it yields no text and was left out{' (a scan needs OCR first)' if caution else ''}",
            )
    if caution:
        sheet.note(f"{name}: {caution}", row)
    return [replace(found, left_out=not text) for found in _found(sheet, row, text, name)]


def _references(sheet: Sheet, row: Row, path: Path, plan: Plan) -> list[Found]:
    references = read_references(path, plan.encoding, sheet.log)
    if references is None:
        raise InputError(f"{path} holds no references")
    if sheet.given(row, "date"):
        sheet.note(f"the references in {path.name} keep their own dates, not this row's", row)
    return [replace(found, cases=tuple(sheet.items(row, "case"))) for found in references]


def _found(sheet: Sheet, row: Row, text: str, file_name: str) -> list[Found]:
    """Empty if the row is faulty."""
    url = sheet.given(row, "url")
    ids = public_ids(sheet.text(row, "pmid"), sheet.text(row, "doi"))
    if (pmid := sheet.given(row, "pmid")) and not public_ids(pmid):
        sheet.fault(row, "pmid", f"{pmid!r} is not a PMID")
    # Never the file's name, which the model would then see and which may tell how things ended.
    first_line = text.partition("\n")[0].strip("# ") if file_name else ""
    title = sheet.text(row, "title") or (first_line if len(first_line) <= _LONGEST_TITLE else "")
    made_id = f"file:{file_name}" if file_name else f"ref:{digest_of(title, text)[:8]}"
    dated = _dated(sheet, row)
    optional = {
        "text_kind": spelt_as(sheet.given(row, "text_kind"), ("verbatim", "digest")),
        "date_basis": sheet.given(row, "date_basis") or dated.basis,
        "url": url,
        "licence": sheet.given(row, "licence"),
    }
    fields: dict[str, Any] = {"id": sheet.text(row, "id") or next(iter(ids), made_id), "title": title}
    fields |= {"text": text, "published": dated.when} | {k: v for k, v in optional.items() if v}
    source = record_of(Source, fields, sheet.table.file, row.line, sheet.log.faults)
    aliases = tuple(filter(None, (*ids, file_name, Path(file_name).name)))
    return (
        [Found(source, sheet.table.file, row.line, aliases, tuple(sheet.items(row, "case")))]
        if source
        else []
    )


def _dated(sheet: Sheet, row: Row) -> Dated:
    when = sheet.date(row, "date") or sheet.date(row, "year")
    if "pmid" in sheet.columns and (entered := sheet.date(row, "entered")):
        return pubmed_date(field("cover date", when), None, field("entry date", entered))
    return Dated(when, "")
