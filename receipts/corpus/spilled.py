"""The cases and sources of a corpus that is too large to keep in memory."""

import sqlite3
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import Any, TypeVar, overload

from receipts.domain.base import with_digest
from receipts.domain.case import Case, outline
from receipts.domain.corpus import Document, document_of
from receipts.domain.errors import ReceiptsError
from receipts.domain.source import Source

T = TypeVar("T", Case, Source)

_MOST_BYTES_HELD = 32 << 20
_BYTES_BESIDE_TEXT = 1500
_BYTES_OF_A_CASE = 8000
_RECENT_CASES = 512
"""A case is read several times between its asking and its grading."""


def gathered_sources(sources: Iterator[Source]) -> Mapping[str, Source]:
    """By id, in their order."""
    held, size = {}, 0
    for source in sources:
        held[source.id] = source
        size += _BYTES_BESIDE_TEXT + len(source.text)
        if size > _MOST_BYTES_HELD:
            return Spilled(Source, chain(held.values(), sources))
    return held


def gathered_cases(cases: Iterator[Case]) -> Sequence[Case]:
    held, size = [], 0
    for case in cases:
        held.append(case)
        size += _BYTES_OF_A_CASE + len(case.question)
        if size > _MOST_BYTES_HELD:
            return SpilledCases(chain(held, cases))
    return tuple(held)


class Spilled(Mapping[str, T]):
    """They wait in a private temporary database, which SQLite removes even if the process is killed."""

    def __init__(self, model: type[T], records: Iterable[T], recent: int = 0) -> None:
        self._connection: sqlite3.Connection = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._connection.close)
        self._read: Callable[[str], T] = lru_cache(recent)(partial(_read, self._connection, model))
        try:
            with self._connection:
                self._connection.execute("CREATE TABLE records (id TEXT PRIMARY KEY, digest TEXT, body TEXT)")
                # A repeated id is the loader's to report.
                sql = "INSERT OR IGNORE INTO records VALUES (?, ?, ?)"
                self._length: int = self._connection.executemany(sql, map(_row, records)).rowcount
        except sqlite3.OperationalError as error:
            raise ReceiptsError(
                f"a corpus this large waits in a temporary file, which cannot be written ({error}). "
                "Free some space, or set TMPDIR to a folder that has some."
            ) from error

    def documents(self) -> Iterator[Document]:
        return self._connection.execute("SELECT digest, body FROM records ORDER BY rowid")

    def digests(self) -> Iterator[str]:
        return (digest for (digest,) in self._connection.execute("SELECT digest FROM records ORDER BY rowid"))

    def __getitem__(self, key: str) -> T:
        return self._read(key)

    def __iter__(self) -> Iterator[str]:
        return (key for (key,) in self._connection.execute("SELECT id FROM records ORDER BY rowid"))

    def __len__(self) -> int:
        return self._length


def _row(record: Case | Source) -> tuple[str, str, str]:
    return record.id, *document_of(record)


def _read(connection: sqlite3.Connection, model: type[T], key: str) -> T:
    for digest, body in connection.execute("SELECT digest, body FROM records WHERE id = ?", [key]).fetchall():
        return with_digest(model.model_validate_json(body), digest)
    raise KeyError(key)


class SpilledCases(Sequence[Case]):
    """Only their outlines stay in memory."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self.outlines: list[Case] = []
        self.by_id = Spilled(Case, self._outlined(cases), _RECENT_CASES)

    def _outlined(self, cases: Iterable[Case]) -> Iterator[Case]:
        alike: dict[Any, Any] = {}
        for case in cases:
            self.outlines.append(outline(case, alike))
            yield case

    @overload
    def __getitem__(self, index: int) -> Case: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[Case]: ...

    def __getitem__(self, index: int | slice) -> Case | Sequence[Case]:
        if isinstance(index, slice):
            return [self.by_id[each.id] for each in self.outlines[index]]
        return self.by_id[self.outlines[index].id]

    def __len__(self) -> int:
        return len(self.outlines)
