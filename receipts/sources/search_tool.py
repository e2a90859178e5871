"""The search tool that a model is given."""

import threading
from collections.abc import Sequence
from itertools import chain, zip_longest

from receipts.domain.corpus import Corpus
from receipts.domain.source import Source
from receipts.sources.corpus_lookup import CorpusLookup
from receipts.sources.gate import Gate
from receipts.sources.index import Index
from receipts.sources.search import excerpt, search_pubmed
from receipts.sources.services import Services

RESULTS_PER_SEARCH = 3


class SearchTool:
    """Over a corpus's sources and, if `online`, PubMed too."""

    def __init__(self, corpus: Corpus, *, online: bool) -> None:
        self._corpus = corpus
        self._lookup = CorpusLookup(corpus)
        self._services = Services(online=True, info=corpus.info) if online else None
        if self._services:
            self._services.require_any(["pmid"])
        self._index: Index | None = None
        self._building = threading.Lock()

    def search(self, query: str, gate: Gate, seen: Sequence[Source]) -> list[Source]:
        """The best sources that are not among those `seen`. It blocks; UnavailableError if PubMed fails."""
        limit = len(seen) + RESULTS_PER_SEARCH
        rankings = [self._own_index().search(query, gate, limit)]
        if self._services:
            rankings.append(self._from_pubmed(self._services, query, gate, limit))
        taken = {source.id for source in seen}
        found: list[Source] = []
        for source in filter(None, chain(*zip_longest(*rankings))):
            if len(found) < RESULTS_PER_SEARCH and source.id not in taken:
                taken.add(source.id)
                found.append(excerpt(source, query))
        return found

    def _from_pubmed(self, services: Services, query: str, gate: Gate, limit: int) -> list[Source]:
        """Of a paper that the corpus holds, the corpus's copy and date are used."""
        found = search_pubmed(services, query, gate, limit)
        return list(filter(gate.admits, (self._lookup.same_as(source) or source for source in found)))

    def _own_index(self) -> Index:
        with self._building:
            if self._index is None:
                self._index = Index(self._corpus.sources.values())
            return self._index
