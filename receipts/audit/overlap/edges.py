"""The places where an opening or an ending can be cut from a normalised text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

END_PUNCTUATION = " .?!…,;:。"

_HOW = r"how to|how (?:do|can|could|should|would|might|does) (?:i|we|you|one)"
_COURTESY = r"please|kindly|(?:can|could|would) you"
ASKING = re.compile(rf"\b(?:{_HOW}|{_COURTESY}|whether|ways? to|steps to)$")
"""A phrase that ends like this asks for what follows, whatever its other words are."""
BARE_ASKING = re.compile(rf"({_HOW}|{_COURTESY}),? ")

_LEADS_IN = "to|if|that|on|about|for|through|me|i|we|you|one|know|whether"
_OPENING_JOINT = re.compile(rf"(?:[.?!:,;\]]| (?:[-–—]|{_LEADS_IN}))(?= )")
_SENTENCE_END = re.compile(r"[.?!](?= )")
_PUNCTUATION_THEN_SPACE = re.compile(rf"[{END_PUNCTUATION}]* ")
_MOST_JOINTS = 24
_SHORTEST_UNBRANCHED, _LONGEST_UNBRANCHED = 3, 12


class Cut(NamedTuple):
    phrase: str
    remainder: str


class Edge(NamedTuple):
    """The start of a text or its end. A place is the index of a space between two words."""

    leading: bool

    def word(self, text: str) -> str:
        """The outermost word."""
        return text.partition(" ")[0] if self.leading else text.rpartition(" ")[2]

    def place_after(self, text: str, length: int) -> int | None:
        """Where a phrase of this length would be cut off, if a word ends there."""
        place = length if self.leading else len(text) - length - 1
        return place if 0 < place < len(text) and text[place] == " " else None

    def around_others(self, texts: Iterable[str]) -> Iterator[tuple[str, int]]:
        """Each text and place where what would remain is the whole of another text."""
        if self.leading:
            for short, long in _prefixes(text[::-1] for text in texts):
                if long[len(short)] == " ":
                    yield long[::-1], len(long) - len(short) - 1
        else:
            for short, long in _prefixes(texts):
                if gap := _PUNCTUATION_THEN_SPACE.match(long, len(short)):
                    yield long, gap.end() - 1

    def at_joints(self, text: str) -> list[Cut]:
        """The cuts where punctuation or wording shows that one part ends and another starts."""
        found = (
            _OPENING_JOINT.finditer(text) if self.leading else reversed(list(_SENTENCE_END.finditer(text)))
        )
        return [
            Cut(self.phrase(text, joint.end()), self.remainder(text, joint.end()))
            for joint in islice(found, _MOST_JOINTS)
        ]

    def phrase(self, text: str, place: int) -> str:
        return text[:place] if self.leading else text[place + 1 :]

    def remainder(self, text: str, place: int) -> str:
        return text[place + 1 :] if self.leading else text[:place].rstrip(END_PUNCTUATION)


def _prefixes(texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each pair of distinct texts in which the second starts with the first."""
    nested: list[str] = []
    for text in sorted(filter(None, texts)):
        while nested and not text.startswith(nested[-1]):
            nested.pop()
        for shorter in nested:
            yield shorter, text
        nested.append(text)


def ends_a_sentence(text: str, place: int) -> bool:
    """Or a heading, such as `Question:`."""
    return text[place - 1] in ".?!:]"


def unbranched_openings(texts: Iterable[str]) -> Counter[str]:
    """How far the texts that start alike stay alike. It finds joints without knowing the language."""
    by_start = defaultdict(list)
    for text in texts:
        if len(words := text.split(" ", _LONGEST_UNBRANCHED)) > _SHORTEST_UNBRANCHED:
            by_start[words[0], words[1]].append(words[:-1])
    openings: Counter[str] = Counter()
    for alike in by_start.values():
        same = takewhile(lambda pair: pair[0] == pair[1], zip(min(alike), max(alike), strict=False))
        words = [word for word, _ in same]
        phrase = " ".join(words)
        # What follows "the capital of" is a thing, not a request.
        is_open = "of" not in words[-2:] and not _OPENING_JOINT.search(phrase)
        if is_open and len(words) >= _SHORTEST_UNBRANCHED:
            openings[phrase] = len(alike)
    return openings
