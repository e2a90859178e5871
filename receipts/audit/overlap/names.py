"""Look for many names in one pass, and give each thing that has several names one spelling."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from receipts.domain.case import Entity

Spelling = tuple[str, ...]

_PART = re.compile(r"([^\W\d_]+|\d+)")


def spelling(name: str) -> Spelling:
    """The same for `BSI-201`, `BSI 201` and `bsi201`."""
    return tuple(_PART.findall(name.casefold()))


class Sighting(NamedTuple):
    name: Spelling
    start: int
    end: int


class Lexicon:
    def __init__(self, names: Iterable[Spelling]) -> None:
        self._names = set(filter(None, names))
        lengths = defaultdict(set)
        for name in self._names:
            lengths[name[0]].add(len(name))
        self._lengths = {first: sorted(found, reverse=True) for first, found in lengths.items()}

    def find(self, text: str) -> Iterator[Sighting]:
        """As whole words, from left to right, the longest name at each place."""
        if not self._names:
            return
        pieces = _PART.split(text)
        words = tuple(map(str.casefold, pieces[1::2]))
        done = 0
        starts = [index for index, word in enumerate(words) if word in self._lengths]
        ends = list(accumulate(map(len, pieces))) if starts else []
        for index in starts:
            for length in self._lengths[words[index]]:
                if (name := words[index : index + length]) not in self._names:
                    continue
                start, end = ends[2 * index], ends[2 * (index + len(name)) - 1]
                if start >= done and not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
                    done = end
                    yield Sighting(name, start, end)


_GLOSS = re.compile(r"(⟨\d+⟩) \((?:\1(?:,|;| or)? ?)+")


class Aliases:
    def __init__(self, entities: Iterable[Entity]) -> None:
        lists = sorted({tuple(map(spelling, entity.names)) for entity in entities if len(entity.names) > 1})
        # Only a first name joins two lists: two drugs may both be listed as "anti-PD-1".
        things = DisjointSet(names[0] for names in lists)
        for first, *others in lists:
            for other in filter(things.__contains__, others):
                things.merge(first, other)
        numbers: dict[Spelling, int] = {}
        meanings = defaultdict(set)
        for names in lists:
            number = numbers.setdefault(things[names[0]], len(numbers))
            for name in names:
                meanings[name].add(number)
        self._marks = {name: f"⟨{found.pop()}⟩" for name, found in meanings.items() if len(found) == 1}
        self._lexicon = Lexicon(self._marks)

    def key(self, name: Spelling) -> str:
        """The same for all names of one thing."""
        return self._marks.get(name) or " ".join(name)

    def unify(self, text: str) -> str:
        """`iniparib (BSI-201, a drug)` and `BSI 201 (a drug)` come out the same."""
        pieces, done = [], 0
        for name, start, end in self._lexicon.find(text):
            pieces += [text[done:start], self._marks[name]]
            done = end
        if not pieces:
            return text
        return _GLOSS.sub(r"\1 (", "".join([*pieces, text[done:]])).replace(" ()", "")
