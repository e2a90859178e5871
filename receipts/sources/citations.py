"""What a citation names: an identifier somewhere in it, or a title."""

import re
import unicodedata
from datetime import date

from receipts.domain.dates import DateInterval, Timing, timing
from receipts.domain.ids import canonical_id
from receipts.domain.source import Source

MAX_CITATION_CHARS = 1000
_FEWEST_TITLE_WORDS = 3
_MOST_PARTS = 24
_KNOWN = re.compile(r"pmid:\d{1,9}|doi:10\.\d+/\S+|nct:NCT\d{8}|arxiv:\S+\d", re.A)
_BARE = {"pmid": re.compile(r"\d{5,9}"), "arxiv": re.compile(r"(\d{4}\.\d{4,5}|[a-z.\-]+/\d{7})(v\d+)?")}
_WITHIN = (
    re.compile(r"(?:\bpmid|\bpubmed(?:\s*id)?|pubmed\.ncbi\.nlm\.nih\.gov)[\s:/#]*\d+", re.I),
    re.compile(r"\b10\.\d{4,9}/[^\s\"”]+"),
    re.compile(r"\barxiv(?:\.org/(?:abs|pdf)/|[\s:]*)(?:\d{4}\.\d{4,5}|[a-z.\-]+/\d{7})(?:v\d+)?", re.I),
    re.compile(r"\bNCT\s?\d{8}\b", re.I),
)
_ARXIV_DOI = "doi:10.48550/arxiv."
_PART_END = re.compile(r"[.?!]\s|[\"“”*]|\(\d{4}[a-z]?\)|\d{4}[:,]\s|\s[(\[–—]")


def identifier_in(citation: str) -> str | None:
    """The canonical id that a citation is or holds: `Smith 2004 (PMID 123)` gives `pmid:123`."""
    citation = citation[:MAX_CITATION_CHARS]
    within = (found[0] for pattern in _WITHIN if (found := pattern.search(citation)))
    for text in map(canonical_id, map(_unbracketed, (citation, *within))):
        if text.startswith(_ARXIV_DOI):
            text = f"arxiv:{text.removeprefix(_ARXIV_DOI)}"
        if _KNOWN.fullmatch(text) and text.isprintable():
            return text
        for scheme, pattern in _BARE.items():
            if text.isascii() and pattern.fullmatch(text):
                return canonical_id(f"{scheme}:{text}")
    return None


def title_key(title: str) -> str:
    """A title, whatever its case, accents, spacing and punctuation. One word changed is another title."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", title).casefold()))


def title_keys(citation: str) -> list[str]:
    """The titles that a citation may give, longest first: all of it, or whole parts of a full reference."""
    parts = _parts(citation)
    runs = (" ".join(parts[start:end]) for end in range(len(parts) + 1) for start in range(end))
    keys = {title_key(run) for run in runs if _could_be_title(run)}
    return sorted(keys, key=lambda key: (-len(key), key))


def likely_title(citation: str) -> str | None:
    """The part of a reference to search for. None if no part could be a title."""
    longest = max(
        _parts(citation), key=lambda part: len(re.findall(r"\b[^\W\d]{3,}\b(?!,| [A-Z]{1,3}\b)", part))
    )
    return " ".join(longest.split()) if _could_be_title(longest) else None


def preference(source: Source, decision: DateInterval | None) -> tuple[bool, bool, date]:
    """Orders sources of one title: those in time, then those with a text, then the earliest."""
    last_day = source.published.latest if source.published else date.max
    return not is_early(source, decision), not source.text, last_day


def is_early(source: Source, decision: DateInterval | None) -> bool:
    return decision is None or timing(source.published, decision) is Timing.BEFORE


def _parts(citation: str) -> list[str]:
    text = "".join(letter if letter.isprintable() else " " for letter in citation[:MAX_CITATION_CHARS])
    return _PART_END.split(text, maxsplit=_MOST_PARTS)


def _could_be_title(text: str) -> bool:
    """Chinese and Japanese titles have no spaces."""
    return len(text.split()) >= _FEWEST_TITLE_WORDS or len(re.findall("[\u3040-\u9fff]", text)) > 5


def _unbracketed(text: str) -> str:
    """Without the closing brackets of the sentence around it. A DOI may hold brackets of its own."""
    text = text.strip().rstrip(".,;")
    while text[-1:] in (pairs := {")": "(", "]": "[", ">": "<"}):
        if text.count(text[-1]) <= text.count(pairs[text[-1]]):
            break
        text = text[:-1].rstrip(".,;")
    return text
