"""The sources of a corpus that is too large to keep in memory."""

import sqlite3
import weakref
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from receipts.domain.source import Source

_MOST_BYTES_HELD = 32 << 20
_BYTES_BESIDE_TEXT = 1500


def gathered(sources: Iterator[Source]) -> Mapping[str, Source]:
    """By id, in their order."""
    held, size = {}, 0
    for source in sources:
        held[source.id] = source
        size += _BYTES_BESIDE_TEXT + len(source.text)
        if size > _MOST_BYTES_HELD:
            return SpilledSources(chain(held.values(), sources))
    return held


class SpilledSources(Mapping[str, Source]):
    """They wait in a private temporary database, which SQLite removes even if the process is killed."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self._connection = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._connection.close)
        rows = ((source.id, source.canonical()) for source in sources)
        with self._connection:
            self._connection.execute("CREATE TABLE sources (id TEXT PRIMARY KEY, body TEXT)")
            self._length = self._connection.executemany("INSERT INTO sources VALUES (?, ?)", rows).rowcount

    def bodies(self) -> Iterator[str]:
        return (body for (body,) in self._connection.execute("SELECT body FROM sources ORDER BY rowid"))

    def __getitem__(self, key: str) -> Source:
        for (body,) in self._connection.execute("SELECT body FROM sources WHERE id = ?", [key]).fetchall():
            return Source.model_validate_json(body)
        raise KeyError(key)

    def __contains__(self, key: object) -> bool:
        return bool(self._connection.execute("SELECT 1 FROM sources WHERE id = ?", [key]).fetchall())

    def __iter__(self) -> Iterator[str]:
        return (key for (key,) in self._connection.execute("SELECT id FROM sources ORDER BY rowid"))

    def __len__(self) -> int:
        return self._length
