"""Hold an import's options and findings, and read a table whose columns are matched to fields."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from receipts.corpus.records import T, faults_at, record_of
from receipts.domain.dates import DateColumn, DateInterval
from receipts.domain.errors import Fault, InputError
from receipts.files.documents import Document
from receipts.files.tables import Row, Table, as_text, column_key
from receipts.sources.dating import cover_date, names_months

Fields = Mapping[str, str]
"""Each field, with the other headings that mean it, separated by spaces."""

NOTHING = {"", "-", "–", "—", "?", "n/a", "#n/a", "na", "nan", "null", "tbd", "tbc"}
"""The usual ways of saying that a cell is blank, in lower case."""


@dataclass
class ImportJob:
    """The options of `receipts.import_corpus`, which describes them, and what the import has found."""

    sources: Sequence[Path]
    columns: Mapping[str, str]
    question: str | None
    options: Sequence[str]
    verdicts: Mapping[str, str]
    keep: Sequence[str]
    share_sources: bool
    settings: Path | None
    day_first: bool | None
    sheet: str | None
    encoding: str | None
    faults: list[Fault] = field(default_factory=list)
    """Any of these refuses the import."""
    notes: list[str] = field(default_factory=list)
    """What was assumed, set aside or left out."""
    documents: dict[Path, Document] = field(default_factory=dict)
    """Those read so far, since a long PDF is slow to read."""

    def fault(self, file: str, line: int | None, column: str, message: str) -> None:
        self.faults.append(Fault(file, line or None, column, message))

    def note(self, file: str, line: int | None, message: str) -> None:
        self.notes.append(str(Fault(file, line or None, "", message)))

    def mapping(self, *, of_sources: bool) -> dict[str, str]:
        """Return the part of `--map` that is for tables of sources, or else for the table of cases."""
        chosen = [name for name in self.columns if name.casefold().startswith("source.") == of_sources]
        return {column_key(name).removeprefix("source_" * of_sources): self.columns[name] for name in chosen}


def quoted(names: Iterable[str]) -> str:
    """List names in quotation marks, for a message."""
    return ", ".join(map(repr, names))


def headings(fields: Fields, mapping: Mapping[str, str]) -> set[str]:
    """Return every heading by which a table may be recognised."""
    return {*fields, *" ".join(fields.values()).split(), *filter(None, mapping.values())}


def present(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields that hold something."""
    return {name: value for name, value in fields.items() if value not in (None, "", [], ())}


def items(value: Any) -> list[str]:
    """Return the items of a list or a cell, split at `;`, `|` or line breaks, or else at commas."""
    if isinstance(value, str) and value.startswith("["):
        with suppress(ValueError, RecursionError):
            value = json.loads(value if '"' in value else value.replace("'", '"'))
    if not isinstance(value, list):
        text = as_text(value)
        value = re.split(r"[;|\n]" if re.search(r"[;|\n]", text) else r",(?!\s*(?:Inc|Ltd|LLC)\b)", text)
    return [text for text in map(as_text, value) if text]


class Sheet:
    """A table that is read by the names of fields. What is wrong with a cell goes to the job's faults."""

    def __init__(self, table: Table, fields: Fields, mapping: Mapping[str, str], job: ImportJob) -> None:
        """Match columns to fields. `mapping` names a field's column, or with an empty name gives it none."""
        self.table, self.job = table, job
        self.columns = {name: column_key(heading) for name, heading in mapping.items() if heading}
        self._dates: dict[str, DateColumn] = {}
        free = table.columns.keys() - self.columns.values()
        for name in (name for name in fields if name not in mapping):
            alike = (key for key in fields[name].split() if key in free)
            if found := name if name in table.columns else next(alike, None):
                self.columns[name] = found
        job.notes += table.notes
        if guessed := [name for name, key in self.columns.items() if name != key and name not in mapping]:
            self.note("read " + ", ".join(f"{self.heading(name)!r} as {name}" for name in guessed))

    def heading(self, name: str) -> str:
        return self.table.columns.get(self.columns.get(name, ""), name)

    def value(self, row: Row, name: str) -> Any:
        return row.cells.get(self.columns.get(name, ""))

    def text(self, row: Row, name: str) -> str:
        if isinstance(value := self.value(row, name), list | dict):
            self.fault(row, name, "should be one value, not several")
        return as_text(value)

    def given(self, row: Row, name: str) -> str:
        """Return a cell's text, unless it only says that there is none."""
        return "" if (text := self.text(row, name)).casefold() in NOTHING else text

    def items(self, row: Row, name: str) -> list[str]:
        return [] if as_text(value := self.value(row, name)).casefold() in NOTHING else items(value)

    def date(self, row: Row, name: str, *, is_cover: bool = False) -> DateInterval | None:
        """Return a cell's date, or None if it is blank or faulty. A cover may say `Nov/Dec 2020`."""
        if name not in self._dates:
            values = (as_text(self.value(other, name)) for other in self.table.rows)
            self._dates[name] = DateColumn(values, "give --day-first or --month-first", self.job.day_first)
        text = self.given(row, name)
        try:
            return self._dates[name].read(text) if text else None
        except ValueError as error:
            if is_cover and names_months(text) and (issue := cover_date(text)):
                return issue
            self.fault(row, name, str(error))
            return None

    def record(self, model: type[T], row: Row, fields: dict[str, Any]) -> T | None:
        """Return the record that a row's fields make, or None if they are faulty."""
        record, invalid = record_of(model, fields)
        self.job.faults += faults_at(self.table.file, row.line, invalid)
        return record

    def fault(self, row: Row | None, name: str, message: str) -> None:
        self.job.fault(self.table.file, row.line if row else None, self.heading(name), message)

    def note(self, message: str, row: Row | None = None) -> None:
        self.job.note(self.table.file, row.line if row else None, message)

    def missing(self, what: str, remedy: str) -> InputError:
        """Return the error for a column that is needed and absent."""
        others = quoted(list(self.table.columns.values())[:40])
        return InputError(f"{self.table.file} has no column {what}; {remedy}; its columns are {others}")

    def lacks(self, columns: Collection[str]) -> str:
        """List those of the named columns that the table does not have."""
        return quoted(name for name in columns if name and column_key(name) not in self.table.columns)

    def unread(self, also_read: Collection[str]) -> str:
        """List the columns that hold something and are not read."""
        read = {*self.columns.values(), *map(column_key, also_read), "canary"}
        idle = {key for row in self.table.rows for key in row.cells} - read
        return quoted(heading for key, heading in self.table.columns.items() if key in idle)
