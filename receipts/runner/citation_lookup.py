"""Look up a citation that was not among the sources shown: in the corpus, then at the services."""

import asyncio

from receipts.domain.case import Case
from receipts.domain.corpus import Corpus
from receipts.domain.dates import Timing, timing
from receipts.domain.errors import UnavailableError
from receipts.domain.source import Source
from receipts.grading.judges import Library
from receipts.sources.corpus_lookup import CorpusLookup
from receipts.sources.resolver import Resolution, Resolver
from receipts.sources.services import Services


class _Lookup:
    def __init__(self, corpus: Corpus, online: bool, from_memory: bool) -> None:
        self._corpus = CorpusLookup(corpus)
        self._from_memory = from_memory
        self._resolver = None
        if online or from_memory:
            services = Services(online=online, info=corpus.info)
            if online:
                services.require_any(list(services.by_scheme))
            self._resolver = Resolver(services)
        self._waiting: list[str] = []
        self._turn = asyncio.Lock()

    async def find(self, citation: str, case: Case) -> Source | None:
        own = self._corpus.find(citation, case.decision_date)
        if own or self._resolver is None:
            return own
        try:
            found = await self._resolve(self._resolver, citation, case)
            return (self._corpus.same_as(found.source) or _gradable(found, case)) if found else None
        except UnavailableError:
            # Where sources were supplied, citing another fails anyway, so an outage is not an error.
            if self._from_memory:
                raise
            return None

    async def _resolve(self, resolver: Resolver, citation: str, case: Case) -> Resolution | None:
        """Resolve a citation. Those that arrive while a service is being asked share its next request."""
        self._waiting.append(citation)
        await asyncio.sleep(0)
        async with self._turn:
            batch, self._waiting = self._waiting, []
            await asyncio.to_thread(resolver.prefetch, batch)
            return await asyncio.to_thread(resolver.resolve, citation, case.decision_date)


def library_for(corpus: Corpus, *, online: bool, from_memory: bool = False) -> Library:
    """Return the lookup for a run. Raise InputError if it is online but the corpus allows no service."""
    return _Lookup(corpus, online, from_memory)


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
