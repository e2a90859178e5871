"""A table whose columns have been matched to fields."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from receipts.authoring.importing.plan import DATE_REMEDY, Log, quoted
from receipts.corpus.date_columns import DateColumn
from receipts.corpus.normalise import Labels
from receipts.domain.dates import DateInterval
from receipts.domain.errors import Fault
from receipts.files.rows import Row, Table
from receipts.files.values import as_text, column_key

Fields = Mapping[str, Sequence[str]]
"""Each field, with the other headings that mean it."""

_NOTHING = {"", "-", "–", "—", "?", "n/a", "#n/a", "na", "nan", "null", "tbd", "tbc"}


def headings(fields: Fields, mapping: Mapping[str, str]) -> set[str]:
    """Every heading by which the table may be recognised."""
    return {
        *fields,
        *(other for others in fields.values() for other in others),
        *filter(None, mapping.values()),
    }


def is_nothing(text: str) -> bool:
    """Blank, or one of the things that people type to say so."""
    return text.casefold() in _NOTHING


def items(value: Any) -> list[str]:
    """A list, or a cell that holds one: split at `;`, `|` or line breaks, and failing those at commas."""
    if isinstance(value, str) and value.startswith("["):
        with suppress(ValueError, RecursionError):
            value = json.loads(value if '"' in value else value.replace("'", '"'))
    if not isinstance(value, list):
        text = as_text(value)
        value = re.split(r"[;|\n]" if re.search(r"[;|\n]", text) else r",(?!\s*(?:Inc|Ltd|LLC)\b)", text)
    return [text for text in map(as_text, value) if text]


class Sheet:
    def __init__(
        self, table: Table, fields: Fields, mapping: Mapping[str, str], day_first: bool | None, log: Log
    ) -> None:
        """`mapping` gives a field's column outright. An empty name means that the field has none."""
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
        """The text, unless it only says that there is none."""
        text = self.text(row, name)
        return None if is_nothing(text) else text

    def items(self, row: Row, name: str) -> list[str]:
        value = self.value(row, name)
        return [] if is_nothing(as_text(value)) else items(value)

    def date(self, row: Row, name: str) -> DateInterval | None:
        """None if the cell is blank, or is faulty and has been logged."""
        if name not in self._dates:
            values = (as_text(self.value(other, name)) for other in self.table.rows)
            self._dates[name] = DateColumn.of(values, DATE_REMEDY, self._day_first)
        try:
            return self._dates[name].read(text) if (text := self.given(row, name)) else None
        except ValueError as error:
            self.fault(row, name, str(error))
            return None

    def fault(self, row: Row | None, name: str, message: str) -> None:
        self.log.faults.append(Fault(self.table.file, row.line if row else None, self.heading(name), message))

    def note(self, message: str, row: Row | None = None) -> None:
        self.log.notes.append(f"{self.table.file}{f':{row.line}' if row else ''}: {message}")

    def lacks(self, columns: Collection[str]) -> list[str]:
        """Those of the named columns that the table does not have."""
        return [name for name in columns if name and column_key(name) not in self.table.columns]

    def unread(self, also_read: Collection[str] = ()) -> list[str]:
        """The headings of the columns that hold something and are not read."""
        read = {*self.columns.values(), *map(column_key, also_read), "canary"}
        filled = {key for row in self.table.rows for key in row.cells}
        return [heading for key, heading in self.table.columns.items() if key in filled - read]

    def listing(self) -> str:
        return f"its columns are {quoted(list(self.table.columns.values())[:40])}"
