"""The parts of a long source that a judge or a reviewer is shown. Every omission is marked."""

from collections.abc import Sequence

from receipts.text.sentences import Span

OMISSION = "[…]"


def windows(text: str, spans: Sequence[Span], size: int) -> list[str]:
    """With a quote: one window of about `size` characters, holding the opening and all around the quote.

    Without: overlapping windows that cover the whole text.
    """
    if len(text) <= size:
        return [text]
    if not spans:
        overlap = size // 8
        starts = range(0, len(text) - overlap, size - overlap)
        return [_marked(text, [(start, start + size)]) for start in starts]
    opening = size // 5
    margin = (size - opening) // (2 * len(spans))
    return [_marked(text, [(0, opening), *((start - margin, end + margin) for start, end in spans)])]


def _marked(text: str, parts: Sequence[Span]) -> str:
    pieces, done = [], 0
    for start, end in sorted((_word_start(text, start), _word_end(text, end)) for start, end in parts):
        if start > done:
            pieces.append(f" {OMISSION} ")
        pieces.append(text[max(start, done) : end])
        done = max(done, end)
    return "".join([*pieces, f" {OMISSION}" if done < len(text) else ""]).strip()


def _word_start(text: str, place: int, reach: int = 40) -> int:
    """A cut through a word or a number could change what it says."""
    return 0 if place <= 0 else text.rfind(" ", max(place - reach, 0), place) + 1 or place


def _word_end(text: str, place: int, reach: int = 40) -> int:
    found = text.find(" ", place, place + reach)
    return found if found >= 0 else len(text) if place + reach >= len(text) else place
