"""The part of a long source that a search shows."""

import re
from bisect import bisect_right

from receipts.domain.source import Source
from receipts.sources.service import keywords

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
