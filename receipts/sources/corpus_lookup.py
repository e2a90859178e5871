"""Match a citation to a source, by an identifier or by its title.

Case and punctuation in a title are forgiven, but one word changed makes it another title.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date
from functools import cached_property

from receipts.domain.corpus import Corpus, Source
from receipts.domain.dates import DateInterval, Timing, timing
from receipts.domain.ids import MAX_CITATION_CHARS, canonical_id, identifier_in

_FEWEST_WORDS = 3
_FEWEST_WORDS_WITHOUT_SUBTITLE = 5
_MOST_PARTS = 24
_PART_END = re.compile(r"[.?!]\s|[\"“”*]|\(\d{4}[a-z]?\)|\d{4}[:,]\s|\s[(\[–—]")
# A word that is followed by a comma or by initials is probably an author.
_TITLE_WORD = re.compile(r"\b[^\W\d]{3,}\b(?!,| [A-Z]{1,3}\b)")


class CorpusLookup:
    """Finds a corpus's own sources by any citation of them."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    def find(self, citation: str, decision: DateInterval | None = None) -> Source | None:
        """Return the source with this id, address, DOI or title. An identifier overrides a title."""
        if source := self._corpus.find_source(citation):
            return source
        if identifier := identifier_in(citation):
            return self._by_id.get(identifier)
        titled = (source for key in _cited_keys(citation) for source in self._by_title.get(key, ()))
        return best_titled(citation, titled, decision)

    def same_as(self, source: Source) -> Source | None:
        """Return the corpus's own copy of a source that was found elsewhere."""
        return next(filter(None, map(self._by_id.get, sorted(ids_of(source)))), None)

    @cached_property
    def _by_id(self) -> Mapping[str, Source]:
        return {name: source for source in self._corpus.sources.values() for name in ids_of(source)}

    @cached_property
    def _by_title(self) -> Mapping[str, list[Source]]:
        titled = defaultdict(list)
        for source in self._corpus.sources.values():
            for key in _title_keys(source.title):
                titled[key].append(source)
        return titled


def ids_of(source: Source) -> set[str]:
    """Return a source's id, address and DOI, each in canonical form."""
    return {canonical_id(name) for name in (source.id, source.url, extra(source, "doi")) if name}


def extra(source: Source, name: str) -> str | None:
    """Return a text field beyond those that every source has, such as `doi`."""
    value = (source.model_extra or {}).get(name)
    return value if isinstance(value, str) else None


def likely_title(citation: str) -> str | None:
    """Return the part of a reference to search for, or None if no part could be a title."""
    parts, main = _parts(citation)
    return " ".join(parts[main].split()) if _could_be_title(parts[main]) else None


def _cited_keys(citation: str) -> list[str]:
    """Return the titles that a citation may give, longest first: its likely title, with parts around it."""
    parts, main = _parts(citation)
    runs = (" ".join(parts[start : end + 1]) for start in range(main + 1) for end in range(main, len(parts)))
    return sorted({_key(run) for run in runs if _could_be_title(run)}, key=lambda key: (-len(key), key))


def _title_keys(title: str) -> list[str]:
    """Return the whole title and then, if it is long enough, the title without its subtitle."""
    main, _, subtitle = title.partition(": ")
    is_telling = subtitle and len(main.split()) >= _FEWEST_WORDS_WITHOUT_SUBTITLE
    return [_key(title), _key(main)] if is_telling else [_key(title)]


def best_titled(citation: str, sources: Iterable[Source], decision: DateInterval | None) -> Source | None:
    """Return the source that a citation names by title. One whose whole title is cited comes first."""
    rank = {key: place for place, key in enumerate(_cited_keys(citation))}
    matches = [
        ((is_cut, rank[key], preference(source, decision)), source)
        for source in sources
        for is_cut, key in enumerate(_title_keys(source.title))
        if key in rank
    ]
    return min(matches, key=lambda match: match[0])[1] if matches else None


def preference(source: Source, decision: DateInterval | None) -> tuple[bool, bool, date]:
    """Order the sources of one title: those in time, then those with a text, then the earliest."""
    last_day = source.published.latest if source.published else date.max
    return not is_in_time(source, decision), not source.text, last_day


def is_in_time(source: Source, decision: DateInterval | None) -> bool:
    return decision is None or timing(source.published, decision) is Timing.BEFORE


def _key(title: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", title).casefold()))


def _parts(citation: str) -> tuple[list[str], int]:
    """Split a reference into authors, title and so on, and find the part that reads most like a title."""
    text = "".join(letter if letter.isprintable() else " " for letter in citation[:MAX_CITATION_CHARS])
    parts = _PART_END.split(text, maxsplit=_MOST_PARTS)
    return parts, max(range(len(parts)), key=lambda place: len(_TITLE_WORD.findall(parts[place])))


def _could_be_title(text: str) -> bool:
    # Chinese and Japanese titles have no spaces.
    return len(text.split()) >= _FEWEST_WORDS or len(re.findall("[\u3040-\u9fff]", text)) > 5
