"""Look up a citation that was not among the sources shown: in the corpus, then at the services."""

import asyncio
from contextlib import suppress

from receipts.domain.case import Case
from receipts.domain.corpus import Corpus
from receipts.domain.dates import Timing, timing
from receipts.domain.errors import UnavailableError
from receipts.domain.source import Source
from receipts.grading.judges import Library
from receipts.sources.corpus_lookup import CorpusLookup
from receipts.sources.resolver import Resolution, Resolver
from receipts.sources.services import Services


def library_for(corpus: Corpus, *, online: bool, from_memory: bool = False) -> Library:
    """Return the lookup for a run. Raise InputError if it is online but the corpus allows no service."""
    lookup = _Lookup(corpus, online) if online or from_memory else None
    return lookup if lookup and from_memory else _Unshown(CorpusLookup(corpus), lookup)


class _Lookup:
    """Finds citations from memory, in the corpus and then at the services."""

    def __init__(self, corpus: Corpus, online: bool) -> None:
        services = Services(online=online, info=corpus.info)
        if online:
            services.require_any(list(services.by_scheme))
        self._corpus = CorpusLookup(corpus)
        self._resolver = Resolver(services)
        self._waiting: list[str] = []
        self._turn = asyncio.Lock()

    async def find(self, citation: str, case: Case) -> Source | None:
        if own := self._corpus.find(citation, case.decision_date):
            return own
        found = await self._resolve(citation, case)
        return (self._corpus.same_as(found.source) or _gradable(found, case)) if found else None

    async def _resolve(self, citation: str, case: Case) -> Resolution | None:
        """Resolve a citation. Those that arrive while a service is being asked share its next request."""
        self._waiting.append(citation)
        await asyncio.sleep(0)
        async with self._turn:
            batch, self._waiting = self._waiting, []
            await asyncio.to_thread(self._resolver.prefetch, batch)
            return await asyncio.to_thread(self._resolver.resolve, citation, case.decision_date)


class _Unshown:
    """Finds citations of sources that were not shown. They fail anyway; this tells whether they are late."""

    def __init__(self, corpus: CorpusLookup, lookup: _Lookup | None) -> None:
        self._corpus = corpus
        self._lookup = lookup

    async def find(self, citation: str, case: Case) -> Source | None:
        if self._lookup:
            # The claim fails whatever the service would say, so an outage must not make the case an error.
            with suppress(UnavailableError):
                return await self._lookup.find(citation, case)
        return self._corpus.find(citation, case.decision_date)


def _gradable(found: Resolution, case: Case) -> Source:
    """Return the source, or raise UnavailableError if a gap in its record would be blamed on the model."""
    source = found.source
    stands = timing(source.published, case.decision_date)
    if stands is Timing.UNDATED and found.gap:
        raise UnavailableError(f"the date of {source.id} is not settled, and {found.gap}")
    if stands is Timing.BEFORE and not source.text:
        cause = f", and {found.gap}" if found.gap else "; add its text to the corpus's sources"
        raise UnavailableError(f"{source.id} is early enough but has no abstract to check against{cause}")
    return source
