"""Read sources from a table of texts, a manifest of files, a folder, or the registry's export."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

from receipts.authoring.importing.cases import is_for_sources
from receipts.authoring.importing.folder import MANIFEST, OUTSIDE_THE_TEXT, draft_rows
from receipts.authoring.importing.imported import (
    REFERENCE_SUFFIXES,
    ImportedSource,
    exported_date,
    public_ids,
)
from receipts.authoring.importing.options import ImportLog, ImportOptions, quoted
from receipts.authoring.importing.references import read_references
from receipts.authoring.importing.sheet import YES, Fields, Sheet, headings
from receipts.corpus.records import record_of, spelt_as
from receipts.corpus.summary import UNCONFIRMED
from receipts.domain.base import digest_of
from receipts.domain.errors import InputError
from receipts.domain.source import Source
from receipts.files.documents import SUFFIXES, Document, read_document
from receipts.files.markup import without_html
from receipts.files.parsing import UnreadableError
from receipts.files.rows import Row, from_records
from receipts.files.tables import read_table
from receipts.files.text import find_file
from receipts.files.values import column_key
from receipts.sources.cover_dates import unpadded
from receipts.sources.dating import Dated, field, pubmed_date
from receipts.sources.registry_record import study_from_row

FIELDS: Fields = {
    "id": ("source_id",),
    "title": ("article_title",),
    "text": ("abstract", "abstract_note"),
    "file": ("path", "file_name", "filename"),
    "date": ("published", "publication_date", "issued", "pub_date", "cover_date"),
    "year": ("publication_year",),
    "entered": ("create_date",),
    "case": ("cases", "case_id"),
    "pmid": ("pubmed_id",),
    "doi": (),
    "url": (),
    "licence": ("license",),
    "text_kind": (),
    "date_basis": (),
    "confirmed": (),
    "page_starts": (),
}
_REGISTRY_DATES = {"first_posted": (), "last_update_posted": ()}
_EXPORT_COLUMNS = ("doi", "pmid", "pubmed_id", "abstract", "abstract_note", "publication_date", "issn")
"""A table with one of these, and no files, is taken for the export of a literature database."""


def read_source_table(path: Path, given: ImportOptions, log: ImportLog) -> list[ImportedSource]:
    mapping = {
        column_key(name.partition(".")[2]): to for name, to in given.columns.items() if is_for_sources(name)
    }
    if unknown := [name for name in mapping if name not in FIELDS]:
        raise InputError(f"--map: a source has no field {unknown[0]!r}, only {', '.join(FIELDS)}")
    table = read_table(path, {*headings(FIELDS, mapping), "nct_number"}, encoding=given.encoding)
    if not table.rows:
        raise InputError(f"{table.file} has no sources: it is empty, or has only a header")
    if {"nct_number", "study_title"} <= table.columns.keys():
        return list(_studies(Sheet(table, _REGISTRY_DATES, {}, given.day_first, log)))
    # One mapping serves every table of sources, so each takes the part that fits it.
    fitting = {name: to for name, to in mapping.items() if not to or column_key(to) in table.columns}
    sheet = Sheet(table, FIELDS, fitting, given.day_first, log)
    for needed in (("text", "file", "title"), ("date", "year")):
        if sheet.columns.keys().isdisjoint(needed):
            raise InputError(
                f"{table.file} has no column for a source's {' or '.join(needed)}; give "
                f"--map source.{needed[0]}=COLUMN; {sheet.listing()}"
            )
    if absent := sheet.lacks(mapping.values()):
        sheet.note(f"--map names {quoted(absent)}, which it does not have")
    if unread := sheet.unread(["title_basis", "note"] if "confirmed" in sheet.columns else []):
        sheet.note(f"not imported: {quoted(unread)}; use --map source.FIELD=COLUMN for any you need")
    return [found for row in table.rows for found in _row(sheet, row, path.parent, given)]


def read_folder(folder: Path, given: ImportOptions, log: ImportLog) -> list[ImportedSource]:
    """Read a folder by its manifest or, if it has none, by the manifest that would be drafted."""
    if manifest := find_file(folder, MANIFEST) or find_file(folder, "manifest.xlsx"):
        return read_source_table(manifest, given, log)
    rows, notes = draft_rows(folder, folder, given.encoding)
    log.notes += [
        *notes,
        *(f"{row.file}: proposed date {row.date} ({row.date_basis})" for row in rows if row.date),
    ]
    log.notes.append(f"to correct or confirm the dates and titles: receipts corpus manifest {folder}")
    table = from_records(((0, asdict(row)) for row in rows), str(folder))
    sheet = Sheet(table, FIELDS, {}, None, log)
    return [found for row in table.rows for found in _row(sheet, row, folder, given)]


def _studies(sheet: Sheet) -> Iterator[ImportedSource]:
    if "last_update_posted" not in sheet.columns:
        sheet.note("without the column 'Last Update Posted' its studies have no date; export it too")
    for row in sheet.table.rows:
        cells = {key.replace("_", " "): row.text(key) for key in row.cells}
        dates = {name.replace("_", " "): str(sheet.date(row, name) or "") for name in _REGISTRY_DATES}
        try:
            yield ImportedSource(study_from_row(cells | dates).as_source(), sheet.table.file, row.line)
        except UnreadableError as error:
            sheet.fault(row, "", f"the row {error}")


def _row(sheet: Sheet, row: Row, folder: Path, given: ImportOptions) -> list[ImportedSource]:
    name = (sheet.given(row, "file") or "").replace("\\", "/")
    if not name:
        text, pages = sheet.text(row, "text"), sheet.value(row, "page_starts")
        return _imported(sheet, row, Document(text if pages else without_html(text), page_starts=pages), "")
    if sheet.given(row, "text"):
        sheet.fault(row, "text", "the row has a file too; leave one blank, or give --map source.text=")
    path = find_file(folder, str(Path(name).expanduser()) if name.startswith("~/") else name)
    try:
        if path is None:
            raise InputError(f"there is no file {folder / name}")
        if path.suffix.lower() in REFERENCE_SUFFIXES:
            return _references(sheet, row, path, given)
        if path.suffix.lower() not in SUFFIXES:
            raise InputError(f"{name} is not of a kind that is read; save it as one of {', '.join(SUFFIXES)}")
        document = read_document(path, given.encoding)
    except InputError as error:
        sheet.fault(row, "file", str(error))
        document = Document("")
    else:
        if not any(map(str.isalnum, document.text)):
            document = Document("", notes=["it yields no text and was left out", *document.notes])
    if document.notes:
        sheet.note(f"{name}: {'; '.join(document.notes)}", row)
    return _imported(sheet, row, document, name)


def _references(sheet: Sheet, row: Row, path: Path, given: ImportOptions) -> list[ImportedSource]:
    references = read_references(path, given.encoding, sheet.log)
    if references is None:
        raise InputError(f"{path} holds no references")
    if sheet.given(row, "date"):
        sheet.note(f"the references in {path.name} keep their own dates, not this row's", row)
    return [replace(found, cases=tuple(sheet.items(row, "case"))) for found in references]


def _imported(sheet: Sheet, row: Row, document: Document, file_name: str) -> list[ImportedSource]:
    """Return the row's source, or nothing if the row is faulty."""
    ids = public_ids(sheet.text(row, "pmid"), sheet.text(row, "doi"))
    if (pmid := sheet.given(row, "pmid")) and not public_ids(pmid):
        sheet.fault(row, "pmid", f"{pmid!r} is not a PMID")
    # Never the file's name, which the model would then see and which may tell how things ended.
    is_doubtful = row.text("title_basis").endswith(OUTSIDE_THE_TEXT) and _is_unconfirmed(sheet, row)
    title = ("" if is_doubtful else without_html(sheet.text(row, "title"))) or document.title
    made_id = f"file:{file_name}" if file_name else f"ref:{digest_of(title, document.text)[:8]}"
    dated = _dated(sheet, row)
    fields = {
        "id": sheet.text(row, "id") or next(iter(ids), made_id),
        "title": title,
        "text": document.text,
        "published": dated.when,
    }
    optional = {
        "text_kind": spelt_as(sheet.given(row, "text_kind"), ("verbatim", "digest")),
        "date_basis": dated.basis,
        "page_starts": document.page_starts,
        **{name: sheet.given(row, name) for name in ("url", "licence")},
    }
    fields |= {name: value for name, value in optional.items() if value}
    if not (source := record_of(Source, fields, sheet.table.file, row.line, sheet.log.faults)):
        return []
    aliases = tuple(filter(None, (*ids, file_name, Path(file_name).name)))
    cases, is_file = tuple(sheet.items(row, "case")), bool(file_name)
    return [
        ImportedSource(
            source, sheet.table.file, row.line, aliases, cases, is_file and not document.text, is_file
        )
    ]


def _is_unconfirmed(sheet: Sheet, row: Row) -> bool:
    return "confirmed" in sheet.columns and sheet.text(row, "confirmed").casefold() not in YES


def _dated(sheet: Sheet, row: Row) -> Dated:
    """Return a row's date. An export's may be padded, but one with a stated basis is taken as it is."""
    dates = {sheet.text(row, name): sheet.date(row, name, is_cover=True) for name in ("date", "year")}
    when, basis = next(filter(None, dates.values()), None), sheet.given(row, "date_basis") or ""
    if when and _is_unconfirmed(sheet, row):
        return Dated(when, f"{basis or 'given in the manifest'}, {UNCONFIRMED}")
    if "pmid" in sheet.columns and (entered := sheet.date(row, "entered")):
        dated = pubmed_date(field("cover date", when), None, field("entry date", entered))
        return Dated(dated.when, basis or dated.basis)
    if basis or not when or when == unpadded(when):
        return Dated(when, basis)
    if "file" not in sheet.columns and sheet.table.columns.keys() & _EXPORT_COLUMNS:
        sheet.note(
            "a date on the 1st may be padded, so it was read as its whole month, or in January its year"
        )
        return exported_date("Export", {str(when): when})
    sheet.note("a date on the 1st was taken as that day; where only the month is known, write it as 2015-03")
    return Dated(when, basis)
