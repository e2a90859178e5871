"""Draft a manifest from a folder of documents: each file's case, and a date and title to confirm."""

import os
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import Any

from receipts.authoring.importing.references import REFERENCE_SUFFIXES
from receipts.authoring.importing.source_set import text_key
from receipts.corpus.check import some_of
from receipts.domain.dates import MONTHS
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.ids import identifier_in
from receipts.files.documents import SUFFIXES, Document, read_document
from receipts.sources.dating import Field, agreed, cover_date, field, unpadded
from receipts.sources.resolver import Resolver
from receipts.text.display import counted, printable

MANIFEST = "manifest.csv"
OUTSIDE_THE_TEXT = "; used once confirmed, since it may tell how things ended"
"""Ends the basis of a title that somebody may have typed after the document was written."""

_HIDDEN = re.compile(r"(?:^|/)(?:\.|~\$|__MACOSX)|^manifest\.\w+$", re.I)
_MONTH = rf"(?:{'|'.join(sorted(MONTHS, key=len, reverse=True))})"
_YEAR = r"(?:19|20)\d\d"
_DATE = re.compile(
    rf"(?<![^\W_])(?:(?:\d\d?[ -]?)?{_MONTH}(?:[ /-]{_MONTH})?[ ,-]*(?:\d\d?[ ,-]+)?{_YEAR}"
    rf"|{_YEAR}[ -]?{_MONTH}(?:[ -]{_MONTH}|[ -]\d\d?)?|{_YEAR}[01]\d[0-3]\d|\d\d?[ .-]\d\d?[ .-]{_YEAR}"
    rf"|{_YEAR}(?:[ .-]\d\d(?:[ .-]\d\d)?|-{_YEAR})?)(?![^\W_]| ?(?:mg|patients))",
    re.I,
)
_PUBLISHED = re.compile(
    r"(?:^|[;/|.] )(?:(?:first )?published(?: online| ahead of print)?(?: first)?(?: on)?|available online"
    r"|date of (?:issue|publication|report)|(?:issue|publication|report) date|date(?=:))[: ]+(.{4,30})",
    re.I | re.M,
)
_OWN_DOI = re.compile(
    r"^(?:(?!\b(?:see|in|from|at|per|was)\b).){0,80}?(?:\bdoi\b[: ]*|doi\.org/)(10\.\d{4,9}/\S+).{0,40}$",
    re.I | re.M,
)
_NO_TITLE = re.compile(r"(?:untitled|microsoft word|word document).*|.*\.\w{3,4}|\S*", re.I)
# Creation and modification times tell when a copy was made, so they are not among these.
_METADATA_DATES = ("publicationdate", "coverdate", "coverdisplaydate", "published")


@dataclass
class ManifestRow:
    """A row of a drafted manifest. Each proposal has its basis beside it."""

    case: str
    file: str
    date: str = ""
    date_basis: str = ""
    title: str = ""
    title_basis: str = ""
    doi: str = ""
    confirmed: str = "no"
    note: str = ""

    def __str__(self) -> str:
        dated = f"{self.date} ({self.date_basis})" if self.date else ""
        return f"{self.file}: " + "; ".join(filter(None, (dated, "" if self.case else "no case", self.note)))


@dataclass(frozen=True)
class Manifest:
    """A manifest that was drafted and written."""

    file: Path
    rows: tuple[ManifestRow, ...]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"file": str(self.file), "rows": list(map(asdict, self.rows)), "notes": list(self.notes)}

    def __str__(self) -> str:
        wrote = f"\nWrote {self.file}, with {counted(len(self.rows), 'file')}."
        advice = f"Check each date and title, set `confirmed` to yes, and import with --sources {self.file}"
        return printable("\n".join([*map(str, self.rows), *self.notes, wrote, advice]))


def files_in(folder: Path) -> list[Path]:
    """Return the files under a folder, by their paths from it, without hidden ones or the manifest."""
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return [name for name in names if not _HIDDEN.search(name.as_posix())]


def draft_rows(
    folder: Path, base: Path, encoding: str | None, resolver: Resolver | None, read: dict[Path, Document]
) -> tuple[list[ManifestRow], list[str]]:
    """Return a row for each document, with paths from `base`, and notes. The documents go into `read`."""
    rows, others = [], []
    first_with: dict[str, tuple[ManifestRow, int]] = {}
    for name in files_in(folder):
        path, case = folder / name, name.parts[0] if name.parent.parts else ""
        if path.suffix.lower() not in (*SUFFIXES, ".ris", ".bib", ".nbib"):
            others.append(name.as_posix())
            continue
        rows.append(row := ManifestRow(case, Path(os.path.relpath(path, base)).as_posix()))
        if path.suffix.lower() in REFERENCE_SUFFIXES:
            row.note = "its references keep their own dates"
            continue
        try:
            document = read[path] = read_document(path, encoding)
        except InputError as error:
            row.note = str(error)
            continue
        row.note = "; ".join([*_propose(row, path, document, resolver), *document.notes])
        for key in filter(None, (text_key(document.text), row.doi)):
            first, length = first_with.setdefault(key, (row, len(document.text)))
            if first is not row and abs(length - len(document.text)) > length / 10:
                row.doi = ""  # A supplement bears its paper's DOI, but is another source.
            elif first is not row:
                row.note = f"the same paper as {first.file}, so the two are one source"
    if not rows:
        raise InputError(f"{folder} holds no documents ({', '.join(SUFFIXES)})")
    return rows, [f"{folder}: not documents, so not listed: {some_of(others)}"] if others else []


def _propose(row: ManifestRow, path: Path, document: Document, resolver: Resolver | None) -> Iterator[str]:
    """Fill in the row's date, title and DOI, and yield what went wrong."""
    dates = list(filter(None, _dates(path, document)))
    identifier, titles = _identifier(path, document), {}
    row.doi = identifier.removeprefix("doi:") if identifier.startswith("doi:") else ""
    if identifier and resolver:
        try:
            if found := resolver.resolve(identifier):
                titles[f"the record of {identifier}"] = found.source.title
                dates += filter(None, [field(f"the record of {identifier} says", found.source.published)])
        except ReceiptsError as error:
            yield f"{identifier} was not looked up: {error}"
    when = agreed([one.when for one in dates])
    row.date, row.date_basis = str(when or ""), "; ".join(map(str, dates))
    if not when:
        hint = ", but `corpus manifest --online` can look one up" if identifier and not resolver else ""
        yield f"no date was found{hint}"
    stated = " ".join(document.metadata.get("title", "").split())
    if not _NO_TITLE.fullmatch(stated):
        is_printed = text_key(stated) in text_key(document.first_page)
        titles["the file's metadata" + ("" if is_printed else OUTSIDE_THE_TEXT)] = stated
    titles["the document's heading"] = document.title
    titles[f"the file's name{OUTSIDE_THE_TEXT}"] = _DATE.sub("", path.stem.replace("_", " ")).strip(" -")
    row.title_basis, row.title = next(((basis, title) for basis, title in titles.items() if title), ("", ""))


def _dates(path: Path, document: Document) -> Iterator[Field | None]:
    name = re.sub(r"10\.\d{4,9}\S+|\d{4}\.\d{4,5}", " ", path.stem)
    name = re.sub(r"_|(?<=[a-z]{2})(?=(?:19|20)\d\d(?!\d))", " ", name)
    printed = (_DATE.match(statement[1]) for statement in _PUBLISHED.finditer(document.first_page))
    for place, matches in (("the file's name", _DATE.finditer(name)), ("the first page", printed)):
        for found in filter(None, matches):
            when = cover_date(re.sub(r"(?i)(?<=\d)-?(?=[a-z])|(?<=[a-z])-?(?=\d)", " ", found[0]))
            if when and when.earliest <= date.today():
                yield field(f"{place} says", when, found[0])
    for key in _METADATA_DATES:
        when = cover_date(document.metadata.get(key, ""))
        yield field(f"the metadata's {key} says", when and unpadded(when))


def _identifier(path: Path, document: Document) -> str:
    """Return the paper's own id, from its metadata, its file's name or the only DOI on its first page."""
    printed = {doi.lower().rstrip(".,;") for doi in _OWN_DOI.findall(document.first_page)}
    named = re.sub(r"(?<=10\.\d{4})[_@]|(?<=10\.\d{5})[_@]", "/", path.stem)
    places = [document.metadata.get("doi", ""), named, *(printed if len(printed) == 1 else ())]
    found = (identifier_in(place) or "" for place in places)
    return next((one for one in found if one.startswith(("doi:", "pmid:"))), "")
