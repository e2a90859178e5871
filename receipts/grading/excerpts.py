"""Choose the parts of a long source that a judge or a reviewer is shown. Every omission is marked."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

from receipts.text.words import Span, words

OMISSION, LEFT_OUT = "[…]", "[left out:"

_PASSAGE = 500
_LONGEST_GAP = 600


def excerpt(text: str, spans: Sequence[Span], topics: Sequence[str], size: int) -> str:
    """Return a text cut down to about `size` characters, or whole if it fits.

    It always keeps the opening, what surrounds each span, and a passage for each figure of the topics
    that it holds. Then it adds the passages that best match each topic, taking the topics in turn.
    """
    if len(text) <= size:
        return text
    # Passages overlap, so that a word or figure at the edge of one is whole in the next.
    passages = [(start, start + _PASSAGE + 40) for start in range(0, len(text), _PASSAGE)]
    wanted = [set(words(topic)) for topic in topics]
    every = set().union(*wanted)
    held = [every.intersection(words(text[_word_start(text, a) : _word_end(text, b)])) for a, b in passages]
    spread = Counter(chain.from_iterable(held))

    def ranked(topic: set[str]) -> list[int]:
        return sorted(range(len(held)), key=lambda at: -sum(1 / spread[w] for w in sorted(topic & held[at])))

    rankings = [ranked(topic) for topic in wanted]
    kept = set(range(max(1, size // 4 // _PASSAGE)))
    for topic, ranking in zip(wanted, rankings, strict=True):
        figures = [word for word in topic if word[0].isdigit() and spread[word]]
        kept.update(next(at for at in ranking if figure in held[at]) for figure in figures)
    for at in chain.from_iterable(zip(*rankings, strict=True)):
        if len(kept) >= size // _PASSAGE:
            break
        kept.add(at)
    around = [(start - _PASSAGE, end + _PASSAGE) for start, end in spans]
    return _marked(text, [*around, *(passages[at] for at in kept)])


def with_gaps(text: str, spans: Sequence[Span]) -> str:
    """Return a quote in its source's words, spelling out what was left out between its pieces."""
    pieces = [text[start:end] for start, end in spans[:1]]
    for (_, done), (start, end) in pairwise(spans):
        gap = text[done:start].strip()
        if len(gap) > _LONGEST_GAP:
            gap = _marked(gap, [(0, _LONGEST_GAP // 2), (len(gap) - _LONGEST_GAP // 2, len(gap))])
        pieces += [f"{LEFT_OUT} {gap}]" if words(gap) else gap, text[start:end]]
    return " ".join(pieces)


def windows(text: str, spans: Sequence[Span], size: int) -> list[str]:
    """Return one window of about `size` characters, with the text's opening and all around the spans.

    Without spans, return overlapping windows that cover the whole text.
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
    """Move a cut back to the start of its word, since half a word or number could mislead."""
    return 0 if place <= 0 else text.rfind(" ", max(place - reach, 0), place) + 1 or place


def _word_end(text: str, place: int, reach: int = 40) -> int:
    found = text.find(" ", place, place + reach)
    return found if found >= 0 else len(text) if place + reach >= len(text) else place
