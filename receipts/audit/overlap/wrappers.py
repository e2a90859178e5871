"""Find the phrases that prompts are wrapped in, and take them off.

A wrapper is an opening or an ending that several different remainders share. So is "in asthma" among
questions about several drugs, and to strip that would make different questions one. Hence the tests below.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

from receipts.audit.overlap.edges import ASKING, BARE_ASKING, Cut, Edge, ends_a_sentence, unbranched_openings
from receipts.text.tokens import NEGATIONS

SEVERAL = 3

_LAYERS = 4
_WORD = re.compile(r"[\w'-]+")


class Stripped(NamedTuple):
    requests: dict[str, str]
    """What is left of each text."""
    wrappers: int


def strip_wrappers(texts: Iterable[str], names: Collection[str], several: int = SEVERAL) -> Stripped:
    """`texts` are normalised. `names` are the words that are written as proper names."""
    given = set(texts)
    pool = set(given)
    peelers = [_Peeler(Edge(leading), names, several) for leading in (True, False)]
    inside: dict[str, str] = {}
    idle = 0
    for turn, peeler in enumerate(peelers * _LAYERS):
        peeled = peeler.peel(pool, first=turn == 0)
        inside |= peeled
        pool.difference_update(peeled)
        pool.update(peeled.values())
        idle = 0 if peeled else idle + 1
        if idle == len(peelers):
            break
    requests = {text: _innermost(text, inside.get) for text in given}
    return Stripped(requests, sum(len(peeler.used) for peeler in peelers))


def _innermost(text: str, unwrap: Callable[[str], str | None]) -> str:
    while (shorter := unwrap(text)) is not None:
        text = shorter
    return text


class _Peeler:
    """Works at one edge, and remembers its wrappers, since one may turn up again inside another."""

    def __init__(self, edge: Edge, names: Collection[str], several: int) -> None:
        self.used: set[str] = set()
        self._edge, self._names, self._several = edge, names, several
        self._cuts = cache(edge.at_joints)
        self._wrappers: set[str] = set()
        self._lengths: dict[str, set[int]] = defaultdict(set)
        """Of the wrappers, by their outermost word."""

    def peel(self, pool: set[str], *, first: bool) -> dict[str, str]:
        """What is left of each text that has a wrapper at this edge."""
        for wrapper in self._find(pool, first):
            self._wrappers.add(wrapper)
            self._lengths[self._edge.word(wrapper)].add(len(wrapper))
        return {
            text: _innermost(shorter, self._without_one)
            for text in pool
            if (shorter := self._without_one(text))
        }

    def _without_one(self, text: str) -> str | None:
        edge = self._edge
        if edge.leading and (asking := BARE_ASKING.match(text)):
            self.used.add(asking[1])
            return text[asking.end() :]
        for length in sorted(self._lengths.get(edge.word(text), ())):
            if (place := edge.place_after(text, length)) and edge.phrase(text, place) in self._wrappers:
                self.used.add(edge.phrase(text, place))
                return edge.remainder(text, place) or None
        return None

    def _find(self, pool: set[str], first: bool) -> Iterator[str]:
        edge = self._edge
        # The surest sign: what is left is the whole of another prompt.
        around_whole = [
            (edge.phrase(text, place), ends_a_sentence(text, place))
            for text, place in edge.around_others(pool)
        ]
        sentences = Counter(phrase for phrase, is_sentence in around_whole if is_sentence)
        yield from (phrase for phrase, n in sentences.items() if n >= SEVERAL)
        counts = Counter(phrase for phrase, _ in around_whole) | _up_to_a_joint(map(self._cuts, pool))
        if first:
            counts |= unbranched_openings(pool)
        asking = {phrase for phrase, n in counts.items() if n > 1 and ASKING.search(phrase)}
        others = {phrase for phrase, n in counts.items() if n >= SEVERAL} - asking
        common = {phrase for phrase in others - _fillers(others) if counts[phrase] >= self._several}
        yield from (phrase for phrase in asking | common if not _is_specific(phrase, self._names))


def _up_to_a_joint(texts: Iterable[list[Cut]]) -> Counter[str]:
    """A request in several wrappers is a shared phrase too, but the wrapper is the commoner of the two."""
    cuts = list(chain.from_iterable(texts))
    phrases, remainders = Counter(cut.phrase for cut in cuts), Counter(cut.remainder for cut in cuts)
    return Counter(
        phrase
        for phrase, remainder in cuts
        if phrases[phrase] > 1
        and (
            (" " in remainder and (phrases[phrase], len(remainder)) > (remainders[remainder], len(phrase)))
            or ASKING.search(phrase)
        )
    )


def _fillers(phrases: Iterable[str]) -> set[str]:
    """Phrases that differ only in what fills a slot: "in asthma" and "in gout"."""
    by_frame = defaultdict(list)
    for phrase in phrases:
        words = _WORD.findall(phrase)
        if (size := min(2, len(words) - 1)) > 0:
            by_frame["starts", *words[:size]].append(phrase)
            by_frame["ends", *words[-size:]].append(phrase)
    fillers = set()
    for alike in by_frame.values():
        shortest = min(alike, key=len)
        if not all(shortest in phrase for phrase in alike):
            fillers.update(alike)
    return fillers


def _is_specific(phrase: str, names: Collection[str]) -> bool:
    return any(
        word in names or word in NEGATIONS or word.endswith("n't") or any(map(str.isdigit, word))
        for word in _WORD.findall(phrase)
    )
