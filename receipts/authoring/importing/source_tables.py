"""Read sources from a table of texts, a manifest of files, a folder, or the registry's export."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

from receipts.authoring.importing.folder import MANIFEST, OUTSIDE_THE_TEXT, draft_rows, files_in
from receipts.authoring.importing.references import REFERENCE_SUFFIXES, exported_date, read_references
from receipts.authoring.importing.sheet import ImportJob, Sheet, headings, present
from receipts.authoring.importing.source_set import ImportedSource, public_ids
from receipts.corpus.check import UNCONFIRMED, some_of
from receipts.corpus.records import spelt_as
from receipts.domain.base import digest_of
from receipts.domain.corpus import Source
from receipts.domain.errors import FaultyInputError, InputError
from receipts.files.documents import SUFFIXES, Document, read_document
from receipts.files.markup import without_html
from receipts.files.parsing import UnreadableError
from receipts.files.tables import Row, column_key, from_records, read_table
from receipts.files.text import find_file
from receipts.sources.clinicaltrials import study_from_row
from receipts.sources.dating import Dated, field, pubmed_date, unpadded

FIELDS = {
    "id": "source_id",
    "title": "article_title",
    "text": "abstract abstract_note",
    "file": "path file_name filename",
    "date": "published publication_date issued pub_date cover_date",
    "year": "publication_year",
    "entered": "create_date",
    "case": "cases case_id",
    "pmid": "pubmed_id",
    "licence": "license",
    **dict.fromkeys(("doi", "url", "text_kind", "date_basis", "confirmed", "page_starts"), ""),
}
_YES = ("yes", "y", "true", "1", "x")
_REGISTRY_DATES = {"first_posted": "", "last_update_posted": ""}
_EXPORT_COLUMNS = ("doi", "pmid", "pubmed_id", "abstract", "abstract_note", "publication_date", "issn")
"""A table with one of these, and no files, is taken for the export of a literature database."""


def read_sources(job: ImportJob) -> Iterator[ImportedSource]:
    """Read every file or folder of sources. One that cannot be read is a fault, and the others are read."""
    for path in job.sources:
        try:
            if path.is_dir():
                yield from _folder(path, job)
            elif path.suffix.lower() in set(SUFFIXES) - {".txt"}:
                remedy = "give its folder, or list it in a manifest (columns case, file, date)"
                raise InputError(f"{path} is one document; {remedy}")
            elif (references := read_references(path, job)) is None:
                yield from _table(path, job)
            else:
                job.notes += [] if references else [f"{path}: it holds no references"]
                yield from references
        except FaultyInputError as error:
            job.faults += error.faults
        except InputError as error:
            job.fault("", None, "", str(error))


def _folder(folder: Path, job: ImportJob) -> Iterable[ImportedSource]:
    """Read a folder by its manifest or, if it has none, by the manifest that would be drafted."""
    if manifest := find_file(folder, MANIFEST) or find_file(folder, "manifest.xlsx"):
        found = list(_table(manifest, job))
        listed = {find_file(folder, alias) for one in found if one.is_document for alias in one.aliases}
        documents = (name for name in files_in(folder) if name.suffix.lower() in SUFFIXES)
        if unlisted := [name.as_posix() for name in documents if folder / name not in listed]:
            job.note(str(manifest), None, f"not listed, so not imported: {some_of(unlisted)}")
        return found
    rows, notes = draft_rows(folder, folder, job.encoding, None, job.documents)
    job.notes += notes + [f"{row.file}: proposed {row.date} ({row.date_basis})" for row in rows if row.date]
    job.notes.append(f"to correct or confirm the dates and titles: receipts corpus manifest {folder}")
    table = from_records(((0, asdict(row)) for row in rows), str(folder))
    return _rows(Sheet(table, FIELDS, {}, job), folder)


def _table(path: Path, job: ImportJob) -> Iterator[ImportedSource]:
    mapping = job.mapping(of_sources=True)
    if unknown := [name for name in mapping if name not in FIELDS]:
        raise InputError(f"--map: a source has no field {unknown[0]!r}, only {', '.join(FIELDS)}")
    table = read_table(path, {*headings(FIELDS, mapping), "nct_number"}, encoding=job.encoding)
    if not table.rows:
        raise InputError(f"{table.file} has no sources: it is empty, or has only a header")
    if {"nct_number", "study_title"} <= table.columns.keys():
        return _studies(Sheet(table, _REGISTRY_DATES, {}, job))
    # One mapping serves every table of sources, so each takes the part that fits it.
    fitting = {name: to for name, to in mapping.items() if not to or column_key(to) in table.columns}
    sheet = Sheet(table, FIELDS, fitting, job)
    for needed in (("text", "file", "title"), ("date", "year")):
        if sheet.columns.keys().isdisjoint(needed):
            what = f"for a source's {' or '.join(needed)}"
            raise sheet.missing(what, f"give --map source.{needed[0]}=COLUMN")
    if absent := sheet.lacks(mapping.values()):
        sheet.note(f"--map names {absent}, which it does not have")
    if unread := sheet.unread(["title_basis", "note"] if "confirmed" in sheet.columns else []):
        sheet.note(f"not imported: {unread}; use --map source.FIELD=COLUMN for any you need")
    return _rows(sheet, path.parent)


def _studies(sheet: Sheet) -> Iterator[ImportedSource]:
    if "last_update_posted" not in sheet.columns:
        sheet.note("without the column 'Last Update Posted' its studies have no date; export it too")
    for row in sheet.table.rows:
        dates = {name: str(sheet.date(row, name) or "") for name in _REGISTRY_DATES}
        cells = {key.replace("_", " "): dates.get(key, row.text(key)) for key in (*row.cells, *dates)}
        try:
            yield ImportedSource(study_from_row(cells).as_source(), sheet.table.file, row.line)
        except UnreadableError as error:
            sheet.fault(row, "", f"the row {error}")


def _rows(sheet: Sheet, folder: Path) -> Iterator[ImportedSource]:
    for row in sheet.table.rows:
        name = sheet.given(row, "file").replace("\\", "/")
        text, pages = sheet.text(row, "text"), sheet.value(row, "page_starts")
        if not name:
            yield from _source(sheet, row, Document(text if pages else without_html(text), page_starts=pages))
            continue
        if sheet.given(row, "text"):
            sheet.fault(row, "text", "the row has a file too; leave one blank, or give --map source.text=")
        try:
            yield from _file(sheet, row, folder, name)
        except InputError as error:
            sheet.fault(row, "file", str(error))
            yield from _source(sheet, row, Document(""), name)  # A case that names it has no second fault.


def _file(sheet: Sheet, row: Row, folder: Path, name: str) -> Iterable[ImportedSource]:
    if not (path := find_file(folder, str(Path(name).expanduser()) if name.startswith("~/") else name)):
        raise InputError(f"there is no file {folder / name}")
    if path.suffix.lower() in REFERENCE_SUFFIXES:
        if (references := read_references(path, sheet.job)) is None:
            raise InputError(f"{path} holds no references")
        if sheet.given(row, "date"):
            sheet.note(f"the references in {path.name} keep their own dates, not this row's", row)
        return [found._replace(cases=sheet.items(row, "case")) for found in references]
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{name} is not of a kind that is read; save it as one of {', '.join(SUFFIXES)}")
    document = sheet.job.documents.get(path) or read_document(path, sheet.job.encoding)
    if not any(map(str.isalnum, document.text)):
        document = Document("", notes=["it yields no text and was left out", *document.notes])
    if document.notes:
        sheet.note(f"{name}: {'; '.join(document.notes)}", row)
    return _source(sheet, row, document, name)


def _source(sheet: Sheet, row: Row, document: Document, file_name: str = "") -> Iterator[ImportedSource]:
    """Yield the row's source, unless the row is faulty."""
    ids = public_ids(sheet.text(row, "pmid"), sheet.text(row, "doi"))
    if (pmid := sheet.given(row, "pmid")) and not public_ids(pmid):
        sheet.fault(row, "pmid", f"{pmid!r} is not a PMID")
    is_proposed = "confirmed" in sheet.columns and sheet.text(row, "confirmed").casefold() not in _YES
    is_doubtful = is_proposed and row.text("title_basis").endswith(OUTSIDE_THE_TEXT)
    title = ("" if is_doubtful else without_html(sheet.text(row, "title"))) or document.title
    made_id = f"file:{file_name}" if file_name else f"ref:{digest_of(title, document.text)[:8]}"
    source_id, dated = sheet.text(row, "id") or next(iter(ids), made_id), _dated(sheet, row, is_proposed)
    fields = {"id": source_id, "title": title, "text": document.text, "published": dated.when}
    optional = {
        "text_kind": spelt_as(sheet.given(row, "text_kind"), ("verbatim", "digest")),
        "date_basis": dated.basis,
        "page_starts": document.page_starts,
        **{name: sheet.given(row, name) for name in ("url", "licence")},
    }
    if source := sheet.record(Source, row, fields | present(optional)):
        aliases, cases = (*ids, file_name, Path(file_name).name), sheet.items(row, "case")
        yield ImportedSource(source, sheet.table.file, row.line, aliases, cases, is_document=bool(file_name))


def _dated(sheet: Sheet, row: Row, is_proposed: bool) -> Dated:
    """Return a row's date. An export's may be padded, but one with a stated basis is taken as it is."""
    day, year = (sheet.date(row, name, is_cover=True) for name in ("date", "year"))
    when, basis = day or year, sheet.given(row, "date_basis")
    if when and is_proposed:
        return Dated(when, f"{basis or 'given in the manifest'}, {UNCONFIRMED}")
    if "pmid" in sheet.columns and (entered := sheet.date(row, "entered")):
        dated = pubmed_date(field("cover date", when), None, field("entry date", entered))
        return Dated(dated.when, basis or dated.basis)
    if basis or not when or when == unpadded(when):
        return Dated(when, basis)
    if "file" not in sheet.columns and sheet.table.columns.keys() & _EXPORT_COLUMNS:
        sheet.note("a date on the 1st may be padded, so it was read as its month, or in January its year")
        return exported_date("Export", {str(when): when})
    sheet.note("a date on the 1st was taken as that day; where only the month is known, write it as 2015-03")
    return Dated(when, basis)
