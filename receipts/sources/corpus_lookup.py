"""A corpus's own sources, by any citation of them."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from receipts.domain.corpus import Corpus
from receipts.domain.dates import DateInterval
from receipts.domain.ids import identifier_in
from receipts.domain.source import Source
from receipts.sources.gate import ids_of
from receipts.sources.titles import best_titled, cited_keys, title_keys


class CorpusLookup:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    def find(self, citation: str, decision: DateInterval | None = None) -> Source | None:
        """By id, address, DOI or title. An identifier decides, whatever title stands beside it."""
        if source := self._corpus.find_source(citation):
            return source
        if identifier := identifier_in(citation):
            return self._known_as(identifier)
        sources = self._corpus.sources
        titled = (sources[own_id] for key in cited_keys(citation) for own_id in self._by_title.get(key, ()))
        return best_titled(citation, titled, decision)

    def same_as(self, source: Source) -> Source | None:
        """The corpus's own copy of a source that was found elsewhere."""
        return next(filter(None, map(self._known_as, sorted(ids_of(source)))), None)

    def _known_as(self, name: str) -> Source | None:
        return self._corpus.sources[self._by_id[name]] if name in self._by_id else None

    @cached_property
    def _by_id(self) -> Mapping[str, str]:
        return {name: source.id for source in self._corpus.sources.values() for name in ids_of(source)}

    @cached_property
    def _by_title(self) -> Mapping[str, list[str]]:
        titled = defaultdict(list)
        for source in self._corpus.sources.values():
            for key in title_keys(source.title):
                titled[key].append(source.id)
        return dict(titled)
