"""The excerpts that a search shows, and searching PubMed behind the date gate."""

import re
from bisect import bisect_right

from receipts.domain.source import Source
from receipts.sources.gate import Gate
from receipts.sources.index import Index
from receipts.sources.service import keywords
from receipts.sources.services import Services

MAX_CHARS = 4000
_BREAK = re.compile(r"(?<=[.!?])\s+|\n\s*\n|(?<=[。！？])")


def excerpt(source: Source, query: str) -> Source:
    """Whole sentences in a row, chosen to hold the most words of the query. A short source is unchanged."""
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
