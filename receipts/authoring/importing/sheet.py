"""A table whose columns have been matched to fields."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from receipts.authoring.importing.options import ImportLog, quoted
from receipts.corpus.date_columns import DateColumn
from receipts.corpus.records import Labels
from receipts.domain.dates import DateInterval
from receipts.domain.errors import Fault
from receipts.files.rows import Row, Table
from receipts.files.values import as_text, column_key
from receipts.sources.cover_dates import cover_date, names_months

Fields = Mapping[str, Sequence[str]]
"""Each field, with the other headings that mean it."""

YES = ("yes", "y", "true", "1", "x")

_NOTHING = {"", "-", "–", "—", "?", "n/a", "#n/a", "na", "nan", "null", "tbd", "tbc"}


def headings(fields: Fields, mapping: Mapping[str, str]) -> set[str]:
    """Return every heading by which the table may be recognised."""
    return {
        *fields,
        *(other for others in fields.values() for other in others),
        *filter(None, mapping.values()),
    }


def is_nothing(text: str) -> bool:
    """Return whether a cell is blank, or says so in one of the usual ways."""
    return text.casefold() in _NOTHING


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
    def __init__(
        self, table: Table, fields: Fields, mapping: Mapping[str, str], day_first: bool | None, log: ImportLog
    ) -> None:
        """Match columns to fields. `mapping` names a field's column, or with an empty name gives it none."""
        self.table, self.log, self._day_first = table, log, day_first
        self._dates: dict[str, DateColumn] = {}
        self.labels = Labels()
        self.columns = {name: column_key(heading) for name, heading in mapping.items() if heading}
        taken = set(self.columns.values())
        for name, others in fields.items():
            candidates = (name, *(key for key in others if key not in taken))
            found = next((key for key in candidates if key in table.columns), None)
            if found and name not in mapping:
                self.columns[name] = found
        guessed = [
            f"{self.heading(n)!r} as {n}" for n, key in self.columns.items() if n != key and n not in mapping
        ]
        log.notes += table.notes
        if guessed:
            self.note(f"read {', '.join(guessed)}")

    def heading(self, name: str) -> str:
        return self.table.columns.get(self.columns.get(name, ""), name)

    def value(self, row: Row, name: str) -> Any:
        return row.cells.get(self.columns.get(name, ""))

    def text(self, row: Row, name: str) -> str:
        value = self.value(row, name)
        if isinstance(value, list | dict):
            self.fault(row, name, "should be one value, not several")
        return as_text(value)

    def given(self, row: Row, name: str) -> str | None:
        """Return a cell's text, unless it only says that there is none."""
        text = self.text(row, name)
        return None if is_nothing(text) else text

    def items(self, row: Row, name: str) -> list[str]:
        value = self.value(row, name)
        return [] if is_nothing(as_text(value)) else items(value)

    def date(self, row: Row, name: str, *, is_cover: bool = False) -> DateInterval | None:
        """Return a cell's date, or None if it is blank or faulty. A cover may say `Nov/Dec 2020`."""
        if name not in self._dates:
            values = (as_text(self.value(other, name)) for other in self.table.rows)
            self._dates[name] = DateColumn.of(values, "give --day-first or --month-first", self._day_first)
        text = self.given(row, name) or ""
        try:
            return self._dates[name].read(text) if text else None
        except ValueError as error:
            if is_cover and names_months(text) and (issue := cover_date(text)):
                return issue
            self.fault(row, name, str(error))
            return None

    def fault(self, row: Row | None, name: str, message: str) -> None:
        line = row.line if row and row.line else None
        self.log.faults.append(Fault(self.table.file, line, self.heading(name), message))

    def note(self, message: str, row: Row | None = None) -> None:
        self.log.notes.append(f"{self.table.file}{f':{row.line}' if row and row.line else ''}: {message}")

    def lacks(self, columns: Collection[str]) -> list[str]:
        """Return those of the named columns that the table does not have."""
        return [name for name in columns if name and column_key(name) not in self.table.columns]

    def unread(self, also_read: Collection[str] = ()) -> list[str]:
        """Return the headings of the columns that hold something and are not read."""
        read = {*self.columns.values(), *map(column_key, also_read), "canary"}
        filled = {key for row in self.table.rows for key in row.cells}
        return [heading for key, heading in self.table.columns.items() if key in filled - read]

    def listing(self) -> str:
        return f"its columns are {quoted(list(self.table.columns.values())[:40])}"
