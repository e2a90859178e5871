"""Search PubMed behind the date gate."""

from receipts.domain.source import Source
from receipts.sources.gate import Gate
from receipts.sources.index import Index
from receipts.sources.service import keywords
from receipts.sources.services import Services

POOL = 100
_MOST_PAGES = 5


def search_pubmed(services: Services, query: str, gate: Gate, limit: int) -> list[Source]:
    """The best of the newest abstracts that hold every word. Each is gated here, whatever PubMed did."""
    pool: dict[str, Source] = {}
    for page in range(_MOST_PAGES if keywords(query) else 0):
        hits = services.pubmed_hits(query, gate.last_day, page * POOL, POOL)
        records = services.records("pmid", hits).values()
        pool |= {source.id: source for source in records if source.text and gate.admits(source)}
        # Later records that slip through PubMed's filter must not take the places of earlier ones.
        if len(pool) >= POOL or len(hits) < POOL:
            break
    newest = list(pool.values())[:POOL]
    ranked = {source.id: source for source in Index(newest).search(query, gate, limit)}
    # PubMed also matches authors' keywords, which are not in the text.
    return [*ranked.values(), *(source for source in newest if source.id not in ranked)][:limit]
