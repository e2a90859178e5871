"""Match a citation to a title. Case and punctuation are forgiven, but one word changed is another title."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date

from receipts.domain.dates import DateInterval, Timing, timing
from receipts.domain.ids import MAX_CITATION_CHARS
from receipts.domain.source import Source

_FEWEST_WORDS = 3
_FEWEST_WORDS_WITHOUT_SUBTITLE = 5
_MOST_PARTS = 24
_PART_END = re.compile(r"[.?!]\s|[\"“”*]|\(\d{4}[a-z]?\)|\d{4}[:,]\s|\s[(\[–—]")
# A word that is followed by a comma or by initials is probably an author.
_TITLE_WORD = re.compile(r"\b[^\W\d]{3,}\b(?!,| [A-Z]{1,3}\b)")


def likely_title(citation: str) -> str | None:
    """The part of a reference to search for. None if no part could be a title."""
    parts, main = _parts(citation)
    return " ".join(parts[main].split()) if _could_be_title(parts[main]) else None


def cited_keys(citation: str) -> list[str]:
    """The titles that a citation may give, longest first: its likely title, with any parts around it."""
    parts, main = _parts(citation)
    runs = (" ".join(parts[start : end + 1]) for start in range(main + 1) for end in range(main, len(parts)))
    return sorted({_key(run) for run in runs if _could_be_title(run)}, key=lambda key: (-len(key), key))


def title_keys(title: str) -> list[str]:
    """The whole title and then, if it is telling enough, the title without its subtitle."""
    main, _, subtitle = title.partition(": ")
    is_telling = subtitle and len(main.split()) >= _FEWEST_WORDS_WITHOUT_SUBTITLE
    return [_key(title), _key(main)] if is_telling else [_key(title)]


def best_titled(citation: str, sources: Iterable[Source], decision: DateInterval | None) -> Source | None:
    """The source that a citation names by title. One whose whole title is cited comes first."""
    rank = {key: place for place, key in enumerate(cited_keys(citation))}
    matches = [
        ((is_cut, rank[key], preference(source, decision)), source)
        for source in sources
        for is_cut, key in enumerate(title_keys(source.title))
        if key in rank
    ]
    return min(matches, key=lambda match: match[0])[1] if matches else None


def preference(source: Source, decision: DateInterval | None) -> tuple[bool, bool, date]:
    """Orders sources of one title: those in time, then those with a text, then the earliest."""
    last_day = source.published.latest if source.published else date.max
    return not is_in_time(source, decision), not source.text, last_day


def is_in_time(source: Source, decision: DateInterval | None) -> bool:
    return decision is None or timing(source.published, decision) is Timing.BEFORE


def _key(title: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", title).casefold()))


def _parts(citation: str) -> tuple[list[str], int]:
    """Authors, title, journal and so on, with the place of the part that reads most like a title."""
    text = "".join(letter if letter.isprintable() else " " for letter in citation[:MAX_CITATION_CHARS])
    parts = _PART_END.split(text, maxsplit=_MOST_PARTS)
    return parts, max(range(len(parts)), key=lambda place: len(_TITLE_WORD.findall(parts[place])))


def _could_be_title(text: str) -> bool:
    """Chinese and Japanese titles have no spaces."""
    return len(text.split()) >= _FEWEST_WORDS or len(re.findall("[\u3040-\u9fff]", text)) > 5
