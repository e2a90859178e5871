"""Replace the names of a case's entities with placeholders, the same way everywhere."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, product
from typing import NamedTuple

from receipts.domain.case import Entity
from receipts.text.names import name_key, name_spans, squashed

# No I, O, V or X, which read as numerals, and no S, which reads as a source label.
_LETTERS = "ABCDEFGHJKLMNPQRTUWYZ"


class Replacement(NamedTuple):
    start: int
    end: int
    placeholder: str


class Masker:
    """All aliases of one entity get one placeholder, such as `[drug A]`, that none of `texts` holds."""

    def __init__(self, entities: Sequence[Entity], texts: Iterable[str] = ()) -> None:
        taken = "\n".join([*texts, *(name for entity in entities for name in entity.names)])
        kinds = [_plain_kind(entity.kind) for entity in entities]
        supply = {kind: _free_placeholders(kind, taken) for kind in kinds}
        self.placeholders = tuple(next(supply[kind]) for kind in kinds)
        """One for each entity, in their order."""
        self._names = [
            (name, name_key(name), placeholder)
            for entity, placeholder in zip(entities, self.placeholders, strict=True)
            for name in entity.names
        ]

    def spans(self, text: str) -> list[Replacement]:
        """The places in `text` that `mask` replaces, in order. Of two that overlap, the longer is taken."""
        letters = squashed(text)
        found = [
            (Replacement(start, end, placeholder), text[start:end] != name)
            for name, key, placeholder in self._names
            if key in letters
            for start, end in name_spans(name, text)
        ]
        found.sort(key=lambda each: (each[0].start - each[0].end, each[1]))
        covered = bytearray(len(text))
        for placeholder in self.placeholders:
            for standing in re.finditer(re.escape(placeholder), text) if placeholder in text else ():
                covered[standing.start() : standing.end()] = b"\1" * len(placeholder)
        kept = []
        for place, _respelled in found:
            if not any(covered[place.start : place.end]):
                covered[place.start : place.end] = b"\1" * (place.end - place.start)
                kept.append(place)
        return sorted(kept)

    def mask(self, text: str) -> str:
        pieces, done = [], 0
        for start, end, placeholder in self.spans(text):
            pieces += [text[done:start], placeholder]
            done = end
        return "".join([*pieces, text[done:]])


def _plain_kind(kind: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", kind.lower())) or "name"


def _free_placeholders(kind: str, taken: str) -> Iterator[str]:
    used = set(re.findall(rf"(?i:{re.escape(kind)})[\s\-_]*([A-Z]+)\b", taken))
    for length in count(1):
        for letters in map("".join, product(_LETTERS, repeat=length)):
            if letters not in used:
                yield f"[{kind} {letters}]"
