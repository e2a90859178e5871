"""Search a corpus and PubMed as they stood on the day before a decision."""

import re
import sqlite3
import threading
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import chain, zip_longest
from typing import Self

import numpy as np
from numpy.typing import NDArray

from receipts.domain.corpus import CaseContext, Corpus, Source
from receipts.domain.dates import DateInterval, Timing, timing
from receipts.domain.errors import InputError
from receipts.domain.ids import canonical_id
from receipts.sources.corpus_lookup import CorpusLookup, ids_of
from receipts.sources.pubmed import PubMed
from receipts.sources.service import keywords
from receipts.text.display import encodable

RESULTS_PER_SEARCH = 3
MAX_CHARS = 4000
POOL = 100
"""How many of PubMed's newest matches are ranked."""
_MOST_PAGES = 5
_BREAK = re.compile(r"(?<=[.!?])\s+|\n\s*\n|(?<=[。！？])")
_K1, _B, _TITLE_WEIGHT = 1.2, 0.75, 2
_SCHEMA = """
CREATE VIRTUAL TABLE texts USING fts5(body, content='', tokenize='porter unicode61 remove_diacritics 2');
CREATE VIRTUAL TABLE places USING fts5vocab(texts, instance);
"""


@dataclass(frozen=True)
class Gate:
    """The filter on one case's search results. It depends on the case alone, so no query can change it."""

    decision: DateInterval
    barred: frozenset[str] = frozenset()
    """Canonical ids that stay out whatever date a record gives them."""

    @classmethod
    def of(cls, context: CaseContext) -> Self:
        barred = {canonical_id(source_id) for source_id in context.case.later_source_ids}
        return cls(context.case.decision_date, frozenset(barred.union(*map(ids_of, context.later))))

    @property
    def last_day(self) -> date:
        return self.decision.earliest - timedelta(days=1)

    def admits(self, source: Source) -> bool:
        is_early = timing(source.published, self.decision) is Timing.BEFORE
        return is_early and (not self.barred or self.barred.isdisjoint(ids_of(source)))


class SearchTool:
    """The search that a model is given: over a corpus's sources and, if `online`, PubMed too."""

    def __init__(self, corpus: Corpus, *, online: bool) -> None:
        self._corpus, self._lookup = corpus, CorpusLookup(corpus)
        self._pubmed = PubMed(online=True, info=corpus.info) if online else None
        if self._pubmed and self._pubmed.refusal:
            raise InputError(self._pubmed.refusal)
        self._index: Index | None = None
        self._building = threading.Lock()

    def search(self, query: str, gate: Gate, seen: Sequence[Source]) -> list[Source]:
        """Return the best sources that are not among those `seen`. Raise UnavailableError if PubMed fails."""
        with self._building:
            index = self._index = self._index or Index(self._corpus.sources.values())
        limit = len(seen) + RESULTS_PER_SEARCH
        papers = search_pubmed(self._pubmed, query, gate, limit) if self._pubmed else []
        # Of a paper that the corpus holds, the corpus's copy and date are used.
        online = filter(gate.admits, (self._lookup.same_as(paper) or paper for paper in papers))
        taken = {source.id for source in seen}
        found: list[Source] = []
        for source in filter(None, chain(*zip_longest(index.search(query, gate, limit), online))):
            if len(found) < RESULTS_PER_SEARCH and source.id not in taken:
                taken.add(source.id)
                found.append(excerpt(source, query))
        return found


class Index:
    """Full-text search whose results are those of an index that never held the sources that a gate bars.

    SQLite FTS5 splits, stems and indexes the text. Its ranking is not used, because it weighs a word by
    its rarity among all the documents, later ones included. BM25 is computed from the admitted ones alone.
    """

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
        bodies = ("\n".join([one.title] * _TITLE_WEIGHT + [one.text]) for one in self._sources)
        self._rows_by_stem = _occurrences(bodies)

    def search(self, query: str, gate: Gate, limit: int) -> list[Source]:
        """Return the best matches for any of the query's words. A query has no syntax."""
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
        total, scores = admitted.sum(), np.zeros(len(admitted))
        for stem in _occurrences([" ".join(keywords(query))]):
            all_counts = np.bincount(self._rows_by_stem.get(stem, []), minlength=len(admitted))
            counts = all_counts[: len(admitted)] * admitted
            holding = np.count_nonzero(counts)
            scores += np.log1p((total - holding + 0.5) / (holding + 0.5)) * counts / (counts + damping)
        return scores


def _occurrences(texts: Iterable[str]) -> dict[str, NDArray[np.int32]]:
    """Return, for each stem, the number of the text that holds each of its occurrences."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(_SCHEMA)
        bodies = enumerate(encodable(text).replace("\0", " ") for text in texts)
        db.executemany("INSERT INTO texts (rowid, body) VALUES (?, ?)", bodies)
        listed = db.execute("SELECT term, group_concat(doc) FROM places GROUP BY term")
        return {stem: np.fromstring(rows, np.int32, sep=",") for stem, rows in listed}


def search_pubmed(pubmed: PubMed, query: str, gate: Gate, limit: int) -> list[Source]:
    """Return the best of the newest abstracts that hold every word and pass the gate."""
    pool: dict[str, Source] = {}
    for page in range(_MOST_PAGES if keywords(query) else 0):
        hits = pubmed.search(query, gate.last_day, page * POOL, POOL)
        records = pubmed.records(hits).values()
        pool |= {source.id: source for source in records if source.text and gate.admits(source)}
        # Later records that slip through PubMed's filter must not take the places of earlier ones.
        if len(pool) >= POOL or len(hits) < POOL:
            break
    newest = list(pool.values())[:POOL]
    ranked = {source.id: source for source in Index(newest).search(query, gate, limit)}
    # PubMed also matches authors' keywords, which are not in the text.
    return [*ranked.values(), *(source for source in newest if source.id not in ranked)][:limit]


def excerpt(source: Source, query: str) -> Source:
    """Cut a long source down to the run of whole sentences that holds the most words of the query."""
    text = source.text
    if len(text) <= MAX_CHARS:
        return source
    breaks = [0, *(found.end() for found in _BREAK.finditer(text)), len(text)]
    words = keywords(query)

    def window(place: int) -> str:
        start = breaks[bisect_right(breaks, place) - 1]
        start = start if place - start < MAX_CHARS // 2 else place
        end = breaks[bisect_right(breaks, start + MAX_CHARS) - 1]
        return text[start : end if end - start > MAX_CHARS // 2 else start + MAX_CHARS]

    def worth(part: str) -> tuple[int, int]:
        counts = [part.lower().count(word) for word in words]
        return sum(map(bool, counts)), sum(counts)

    best = max(map(window, range(0, len(text), MAX_CHARS // 4)), key=worth)
    return source.model_copy(update={"text": best.strip()})
