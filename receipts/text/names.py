"""Find names in a text, however they are hyphenated or spaced, and replace them with placeholders."""

import re
import string
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count, product

from rapidfuzz import fuzz

from receipts.domain.corpus import Entity
from receipts.text.words import STOP_WORDS, Span

_GAP = r"[\s\-‐‑‒–−\u00ad]"
_PART = re.compile(r"\d+|[α-ω]|[^\W\d_α-ω]+|[^\s\-‐‑‒–−\u00ad]")
_STARTS = re.compile(r"(?<![^\W_])(?!(?<=\d[.,·])\d)")
_ENDS = re.compile(r"(?!(?<=\d)(?:[.·]\d|,\d{3}|%))(?:s|(?<=[sxhSXH])es)?(?![^\W_])")
_STUDY_NOUN = re.compile(r" (?:trial|study|programme|program)\b")
_NOT_ALPHANUMERIC = bytes(set(range(256)) - set((string.ascii_lowercase + string.digits).encode()))
_SHORTEST_BRAND = 6
_SAME_SPELLING = 85


def squashed(text: str) -> bytes:
    """Return only the ASCII letters and digits, as a quick way to rule a name out."""
    return text.encode("ascii", "ignore").lower().translate(None, _NOT_ALPHANUMERIC)


def name_spans(name: str, text: str) -> list[Span]:
    """Return where a name stands as a whole word, without any plural or possessive ending."""
    spans, place = [], 0
    while _PART.search(name) and (found := _pattern(name).search(text, place)):
        start, end = found.span()
        # A name never takes part of a figure: "STEP 1" is not in "STEP 1.5" or "STEP 1,200".
        is_whole = _STARTS.match(text, start) and _ENDS.match(text, end)
        if is_whole and _case_fits(name, found):
            spans.append((start, end))
        place = end if is_whole else start + 1
    return spans


def mentions(names: Sequence[str], text: str) -> bool:
    """Return whether any of the names is in a text."""
    return bool(places_of(names, text))


def places_of(names: Sequence[str], text: str) -> list[int]:
    """Return where each of the names starts in a text."""
    letters = squashed(text) if names else b""
    return [start for name in names if name_key(name) in letters for start, _ in name_spans(name, text)]


@lru_cache(maxsize=4096)
def name_key(name: str) -> bytes:
    """Return what the squashed text must hold for the name to be in it."""
    return squashed(name).removesuffix(b"s")


@lru_cache(maxsize=4096)
def _pattern(name: str) -> re.Pattern[str]:
    """Return a pattern for a name that allows hyphens and spaces between its letters and digits."""
    parts, body = list(_PART.finditer(name)), ""
    for before, part in zip([None, *parts], parts, strict=False):
        if before and before[0].isdigit() and part[0].isdigit():
            body += _GAP + "{1,3}"
        elif before:
            body += r"[\-‐‑]?" if before.end() == part.start() and len(name) < 4 else _GAP + "{0,3}"
        body += "['’]" if part[0] in "'’" else re.escape(part[0])
    is_plural = len(parts) > 1 and re.search(r" [a-z]{3,}[^siu]s$", name)
    return re.compile(body + "?" if is_plural else body, re.I)


def _case_fits(name: str, found: re.Match[str]) -> bool:
    """Return whether the capitals show a name, since only they tell DEFINE or STEP 1 from ordinary words."""
    seen = found[0]
    letters, seen_letters = (re.sub(r"[\W\d_]", "", each) for each in (name, seen))
    if name.islower() or seen_letters in (letters, letters.upper()):
        return True
    if name.isalpha():
        if name.isupper():
            return seen.istitle() and _STUDY_NOUN.match(found.string, found.end()) is not None
        return len(name) >= (_SHORTEST_BRAND if name.istitle() else 4)
    could_be_prose = name.isupper() and " " in seen and not re.search(r"\d{3}", name)
    return not could_be_prose and len(name) > 2


def respells(name: str, alias: str) -> bool:
    """Return whether one name is the other, or the other spelled out, shortened or spelled differently."""
    short, long = sorted((squashed(name).decode(), squashed(alias).decode()), key=len)
    letters, is_phrase = iter(long), " " in max(name, alias, key=len)
    abbreviates = is_phrase and short[:1] == long[:1] and all(letter in letters for letter in short)
    return abbreviates or short in long or fuzz.ratio(short, long) >= _SAME_SPELLING


def long_form(letters: str, text: str) -> str | None:
    """Return the first words of a text that have these letters as their initials."""
    words = r"[ \-](?:(?:of|and|for) )?".join(f"{letter}[a-z]{{2,}}(?:['’]s)?" for letter in letters)
    for found in re.finditer(rf"\b(?=({words})\b)", text, re.I):
        if STOP_WORDS.intersection(found[1].lower().split()) <= {"of", "and", "for"}:
            return found[1]
    return None


# No I, O, V or X, which read as numerals, and no S, which reads as a source label.
_LETTERS = "ABCDEFGHJKLMNPQRTUWYZ"


class Masker:
    """Replaces an entity's names with one placeholder, such as `[drug A]`, that none of `texts` holds."""

    def __init__(self, entities: Sequence[Entity], texts: Iterable[str] = ()) -> None:
        taken = "\n".join([*texts, *(name for entity in entities for name in entity.names)])
        kinds = [" ".join(re.findall(r"[^\W\d_]+", entity.kind.lower())) or "name" for entity in entities]
        supply = {kind: _free_placeholders(kind, taken) for kind in kinds}
        self.placeholders = tuple(next(supply[kind]) for kind in kinds)
        """One for each entity, in their order."""
        pairs = zip(entities, self.placeholders, strict=True)
        self._names = [(name, placeholder) for entity, placeholder in pairs for name in entity.names]

    def spans(self, text: str) -> list[tuple[int, int, str]]:
        """Return each name's start, end and placeholder, in order. Of two that overlap, the longer wins."""
        letters = squashed(text)
        present = [(name, mark) for name, mark in self._names if name_key(name) in letters]
        found = [(*span, name, mark) for name, mark in present for span in name_spans(name, text)]
        found.sort(key=lambda each: (each[0] - each[1], text[each[0] : each[1]] != each[2]))
        standing = (match for each in self.placeholders for match in re.finditer(re.escape(each), text))
        covered, kept = {place for match in standing for place in range(*match.span())}, []
        for start, end, _, placeholder in found:
            if covered.isdisjoint(range(start, end)):
                covered.update(range(start, end))
                kept.append((start, end, placeholder))
        return sorted(kept)

    def mask(self, text: str) -> str:
        """Return the text with each name replaced by its placeholder."""
        pieces, done = [], 0
        for start, end, placeholder in self.spans(text):
            pieces += [text[done:start], placeholder]
            done = end
        return "".join([*pieces, text[done:]])


def _free_placeholders(kind: str, taken: str) -> Iterator[str]:
    used = set(re.findall(rf"(?i:{re.escape(kind)})[\s\-_]*([A-Z]+)\b", taken))
    labels = ("".join(letters) for length in count(1) for letters in product(_LETTERS, repeat=length))
    return (f"[{kind} {label}]" for label in labels if label not in used)
