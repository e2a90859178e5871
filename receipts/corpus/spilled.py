"""The sources of a corpus that is too large to keep in memory."""

import sqlite3
import weakref
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from receipts.domain.base import with_digest
from receipts.domain.corpus import Document, document_of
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
        self._rows: dict[str, int] = {}
        rows = ((self._rows.setdefault(each.id, len(self._rows)), *document_of(each)) for each in sources)
        with self._connection:
            self._connection.execute("CREATE TABLE sources (row INTEGER PRIMARY KEY, digest TEXT, body TEXT)")
            self._connection.executemany("INSERT INTO sources VALUES (?, ?, ?)", rows)

    def documents(self) -> Iterator[Document]:
        return self._connection.execute("SELECT digest, body FROM sources ORDER BY row")

    def digests(self) -> Iterator[str]:
        return (digest for (digest,) in self._connection.execute("SELECT digest FROM sources ORDER BY row"))

    def __getitem__(self, key: str) -> Source:
        sql = "SELECT digest, body FROM sources WHERE row = ?"
        [(digest, body)] = self._connection.execute(sql, [self._rows[key]]).fetchall()
        return with_digest(Source.model_validate_json(body), digest)

    def __contains__(self, key: object) -> bool:
        return key in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)
