"""Look for very many names at once, in time that does not grow with their number."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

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
