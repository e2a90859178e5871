"""Full-text search over sources, as it would have been on the day before a decision.

SQLite FTS5 splits, stems and indexes the text. Its own ranking is not used, because it weighs a word by
how rare it is among all the documents, later ones included. BM25 is worked out here from the admitted
sources alone, so the results are those of an index that never held the others.
"""

import sqlite3
import threading
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from receipts.domain.source import Source
from receipts.sources.gate import Gate, ids_of
from receipts.sources.service import keywords
from receipts.text.display import encodable

_K1 = 1.2
_B = 0.75
_TITLE_WEIGHT = 2
_COMMON = 10_000
"""Words that occur more often are read out of the index once, since that takes milliseconds each."""

_SCHEMA = """
CREATE VIRTUAL TABLE texts USING fts5(body, content='', columnsize=0, tokenize='{0}');
CREATE VIRTUAL TABLE stems USING fts5vocab(texts, row);
CREATE VIRTUAL TABLE places USING fts5vocab(texts, instance);
CREATE VIRTUAL TABLE query USING fts5(body, tokenize='{0}');
CREATE VIRTUAL TABLE query_stems USING fts5vocab(query, row);
""".format("porter unicode61 remove_diacritics 2")


@dataclass(frozen=True)
class _Postings:
    """The sources that hold a stem, in order, and how often each does."""

    rows: NDArray[np.int32]
    counts: NDArray[np.float32]


class Index:
    def __init__(self, sources: Iterable[Source]) -> None:
        # In order of their last possible day, the sources before any decision are the first so many.
        dated = [(source.published.latest, source) for source in sources if source.published]
        dated.sort(key=lambda pair: (pair[0], pair[1].id))
        self._days = [day for day, _ in dated]
        self._sources = [source for _, source in dated]
        self._lengths = np.array([1 + len(one.title) + len(one.text) for one in self._sources], np.float64)
        self._rows_by_id: dict[str, list[int]] = defaultdict(list)
        for row, source in enumerate(self._sources):
            for source_id in ids_of(source):
                self._rows_by_id[source_id].append(row)
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.executescript(_SCHEMA)
        with self._db:
            bodies = enumerate(map(_body, self._sources))
            self._db.executemany("INSERT INTO texts (rowid, body) VALUES (?, ?)", bodies)
        common = self._db.execute("SELECT term FROM stems WHERE cnt > ?", [_COMMON]).fetchall()
        self._common = {stem: self._read(stem) for (stem,) in common}

    def search(self, query: str, gate: Gate, limit: int) -> list[Source]:
        """The best matches for any of the query's words. The query is only words: it has no syntax."""
        admitted = np.ones(bisect_right(self._days, gate.last_day), bool)
        barred = (row for source_id in gate.barred for row in self._rows_by_id.get(source_id, ()))
        admitted[[row for row in barred if row < len(admitted)]] = False
        if not admitted.any():
            return []
        scores = self._scores(query, admitted)
        floor = np.partition(scores, -limit)[-limit] if len(scores) > limit else 0
        best = np.flatnonzero((scores >= floor) & (scores > 0))
        # Among equals, the more recent comes first.
        ranked = best[np.lexsort((-best, -scores[best]))][:limit]
        return [source for row in ranked if gate.admits(source := self._sources[row])]

    def _scores(self, query: str, admitted: NDArray[np.bool_]) -> NDArray[np.float64]:
        lengths = self._lengths[: len(admitted)]
        damping = _K1 * (1 - _B + _B * lengths / lengths[admitted].mean())
        total = admitted.sum()
        scores = np.zeros(len(admitted))
        for postings in self._postings(query):
            end = np.searchsorted(postings.rows, len(admitted))
            rows, counts = postings.rows[:end], postings.counts[:end]
            holding = admitted[rows].sum()
            rarity = np.log1p((total - holding + 0.5) / (holding + 0.5))
            scores[rows] += rarity * counts / (counts + damping[rows])
        return scores * admitted

    def _postings(self, query: str) -> list[_Postings]:
        with self._lock, self._db:
            self._db.execute("DELETE FROM query")
            self._db.execute("INSERT INTO query VALUES (?)", [" ".join(keywords(query))])
            stems = self._db.execute("SELECT term FROM query_stems").fetchall()
            return [self._common.get(stem) or self._read(stem) for (stem,) in stems]

    def _read(self, stem: str) -> _Postings:
        [listed] = self._db.execute("SELECT group_concat(doc) FROM places WHERE term = ?", [stem]).fetchone()
        rows, counts = np.unique(np.fromstring(listed or "", np.int32, sep=","), return_counts=True)
        return _Postings(rows, counts.astype(np.float32))


def _body(source: Source) -> str:
    return encodable("\n".join([source.title] * _TITLE_WEIGHT + [source.text])).replace("\0", " ")
