"""Look for many names in one pass, and give each thing that has several names one spelling."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate

from receipts.domain.corpus import Entity

Spelling = tuple[str, ...]

_PART = re.compile(r"([^\W\d_]+|\d+)")
_GLOSS = re.compile(r"(⟨\d+⟩) \((?:\1(?:,|;| or)? ?)+")


def spelling(name: str) -> Spelling:
    """Return a name's words and numbers, which are the same for `BSI-201`, `BSI 201` and `bsi201`."""
    return tuple(_PART.findall(name.casefold()))


class NameIndex:
    """Finds any number of names or phrases in one pass over a text."""

    def __init__(self, names: Iterable[Spelling]) -> None:
        self._names = set(filter(None, names))
        self._lengths: dict[str, set[int]] = {}
        for name in self._names:
            self._lengths.setdefault(name[0], set()).add(len(name))

    def find(self, text: str) -> Iterator[tuple[Spelling, int, int]]:
        """Yield each name that stands as whole words, with its start and end. The longest at a place wins."""
        pieces = _PART.split(text) if self._names else []
        words, ends, done = tuple(map(str.casefold, pieces[1::2])), list(accumulate(map(len, pieces))), 0
        for index in [index for index, word in enumerate(words) if word in self._lengths]:
            for length in sorted(self._lengths[words[index]], reverse=True):
                if (name := words[index : index + length]) not in self._names:
                    continue
                start, end = ends[2 * index], ends[2 * (index + len(name)) - 1]
                if start >= done and not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
                    done = end
                    yield name, start, end


class Aliases:
    """The names that entities list for one thing."""

    def __init__(self, entities: Iterable[Entity]) -> None:
        from scipy.cluster.hierarchy import DisjointSet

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
        self._index = NameIndex(self._marks)

    def key(self, name: Spelling) -> str:
        """Return a key that is the same for all names of one thing."""
        return self._marks.get(name) or " ".join(name)

    def unify(self, text: str) -> str:
        """Return a text in which `iniparib (BSI-201, a drug)` and `BSI 201 (a drug)` read the same."""
        pieces, done = [], 0
        for name, start, end in self._index.find(text):
            pieces += [text[done:start], self._marks[name]]
            done = end
        return _GLOSS.sub(r"\1 (", "".join([*pieces, text[done:]])).replace(" ()", "") if done else text
