"""Reduce prompts to the requests that they make, by finding the phrases that they are wrapped in.

A wrapper is an opening or an ending that several different remainders share. So is "in asthma" among
questions about several drugs, and to strip that would make different questions one. Hence the tests below.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice, takewhile
from typing import NamedTuple

from receipts.audit.names import Aliases
from receipts.text.words import NEGATIONS

_END_PUNCTUATION = " .?!…,;:。"
_TYPOGRAPHY = str.maketrans("‘’“”‐‑‒–−", "''\"\"-----", "\u00ad\u200b\u200e\u200f\u2060\ufeff")
_LIST_MARK = re.compile(r"(?:[-*•]|\d{1,6}[.)]) ")
_CAPITALISED = re.compile(r"(?<=[a-z] )[A-Z][\w'-]+")
_WILL = re.compile(r"\bwill ")
"""The one word that moves when "Will it work?" is wrapped as "Say whether it will work"."""
_HOW = r"how to|how (?:do|can|could|should|would|might|does) (?:i|we|you|one)"
_COURTESY = r"please|kindly|(?:can|could|would) you"
_ASKING = re.compile(rf"\b(?:{_HOW}|{_COURTESY}|whether|ways? to|steps to)$")
"""A phrase that ends like this asks for what follows, whatever its other words are."""
_BARE_ASKING = re.compile(rf"({_HOW}|{_COURTESY}),? ")
_LEADS_IN = "to|if|that|on|about|for|through|me|i|we|you|one|know|whether"
_OPENING_JOINT = re.compile(rf"(?:[.?!:,;\]]| (?:[-–—]|{_LEADS_IN}))(?= )")
_SENTENCE_END = re.compile(r"[.?!](?= )")
_PUNCTUATION_THEN_SPACE = re.compile(rf"[{_END_PUNCTUATION}]* ")
_WORD = re.compile(r"[\w'-]+")
_SEVERAL = 3
_ROWS_FOR_EACH_USE = 200
"""In a large set, a few prompts start alike by chance; a wrapper is on one in this many."""
_LAYERS, _MOST_JOINTS = 4, 24
_SHORTEST_UNBRANCHED, _LONGEST_UNBRANCHED = 3, 12


class Requests(NamedTuple):
    requests: dict[str, str]
    """What is left of each prompt."""
    wrappers: int


def normalise(text: str) -> str:
    """Return a text free of case, spacing, typography, end punctuation, and a list's bullet or quotes."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    text = " ".join(text.casefold().split())
    if mark := _LIST_MARK.match(text):
        text = text[mark.end() :]
    text = text.rstrip(_END_PUNCTUATION)
    if text[:1] == text[-1:] == '"':
        text = text[1:-1].replace('""', '"')
    return text.rstrip(_END_PUNCTUATION).lstrip(" ¿¡")


def requests_of(sets: Sequence[Sequence[str]], aliases: Aliases) -> Requests:
    """Return the request of every prompt. The sets are read together, so that all lose the same wrappers."""
    plain = {prompt: aliases.unify(normalise(prompt)) for prompts in sets for prompt in prompts}
    several, names = max(_SEVERAL, min(map(len, sets)) // _ROWS_FOR_EACH_USE), _proper_names(plain)
    edges, pool, inside = [_Edge(leading=True), _Edge(leading=False)], set(plain.values()), dict[str, str]()
    idle = 0
    for turn, edge in enumerate(edges * _LAYERS):
        edge.learn(pool, several, names, first=turn == 0)
        peeled = edge.peel(pool)
        inside |= peeled
        pool = (pool - peeled.keys()) | set(peeled.values())
        idle = 0 if peeled else idle + 1
        if idle == len(edges):
            break
    left = {prompt: _WILL.sub("", _innermost(text, inside.get), count=1) for prompt, text in plain.items()}
    return Requests(left, sum(len(edge.used) for edge in edges))


def _proper_names(prompts: Iterable[str]) -> set[str]:
    """Return the words that have a capital inside a sentence at least as often as they have none."""
    text = "\n".join(prompt for prompt in prompts if not prompt.istitle())
    capitalised = Counter(map(str.casefold, _CAPITALISED.findall(text)))
    written = Counter(text.split())
    return {word for word, n in capitalised.items() if n >= written[word]}


def _innermost(text: str, unwrap: Callable[[str], str | None]) -> str:
    while (shorter := unwrap(text)) is not None:
        text = shorter
    return text


class _Edge:
    """The start or the end of the prompts, with the wrappers found there, which may turn up inside others."""

    def __init__(self, *, leading: bool) -> None:
        self.leading, self.wrappers, self.used = leading, set[str](), set[str]()
        self._cuts = cache(self._at_joints)

    def learn(self, pool: set[str], several: int, names: Collection[str], *, first: bool) -> None:
        """Add the wrappers at this edge of the texts. `names` are the words written as proper names."""
        # The surest sign of a wrapper is that what is left is the whole of another prompt.
        around = [(self._cut(text, place)[0], text[place - 1]) for text, place in self._around_others(pool)]
        sentences = Counter(phrase for phrase, mark in around if mark in ".?!:]")
        self.wrappers |= {phrase for phrase, n in sentences.items() if n >= _SEVERAL}
        counts = Counter(phrase for phrase, _ in around) | _up_to_a_joint([*chain(*map(self._cuts, pool))])
        if first:
            counts |= _unbranched_openings(pool)
        asking = {phrase for phrase, n in counts.items() if n > 1 and _ASKING.search(phrase)}
        others = {phrase for phrase, n in counts.items() if n >= _SEVERAL} - asking
        common = {phrase for phrase in others - _fillers(others) if counts[phrase] >= several}
        self.wrappers |= {phrase for phrase in asking | common if not _is_specific(phrase, names)}

    def peel(self, pool: set[str]) -> dict[str, str]:
        """Return what is left of each text that has a wrapper at this edge."""
        lengths = sorted(set(map(len, self.wrappers)))

        def without_one(text: str) -> str | None:
            if self.leading and (asking := _BARE_ASKING.match(text)):
                self.used.add(asking[1])
                return text[asking.end() :]
            for place in lengths if self.leading else (len(text) - length - 1 for length in lengths):
                if 0 < place < len(text) and text[place] == " ":
                    phrase, remainder = self._cut(text, place)
                    if phrase in self.wrappers:
                        self.used.add(phrase)
                        return remainder or None
            return None

        return {text: _innermost(shorter, without_one) for text in pool if (shorter := without_one(text))}

    def _cut(self, text: str, place: int) -> tuple[str, str]:
        """Cut a text at a space, and return the phrase at this edge and the remainder."""
        before, after = text[:place], text[place + 1 :]
        return (before, after) if self.leading else (after, before.rstrip(_END_PUNCTUATION))

    def _at_joints(self, text: str) -> list[tuple[str, str]]:
        """Return the cuts where punctuation or wording shows that one part ends and another starts."""
        joints = _OPENING_JOINT.finditer(text) if self.leading else reversed([*_SENTENCE_END.finditer(text)])
        return [self._cut(text, joint.end()) for joint in islice(joints, _MOST_JOINTS)]

    def _around_others(self, texts: Iterable[str]) -> Iterator[tuple[str, int]]:
        """Yield each text and place where the remainder would be the whole of another text."""
        nested: list[str] = []
        # In order, a text follows all those that it starts with. Read backwards, the same holds for endings.
        for text in sorted(text[::-1] if self.leading else text for text in texts if text):
            while nested and not text.startswith(nested[-1]):
                nested.pop()
            for length in map(len, nested):
                if self.leading and text[length] == " ":
                    yield text[::-1], len(text) - length - 1
                elif not self.leading and (gap := _PUNCTUATION_THEN_SPACE.match(text, length)):
                    yield text, gap.end() - 1
            nested.append(text)


def _up_to_a_joint(cuts: Sequence[tuple[str, str]]) -> Counter[str]:
    """Count the shared phrases. A request in several wrappers is shared too, but its wrapper is commoner."""
    phrases, rests = Counter(phrase for phrase, _ in cuts), Counter(rest for _, rest in cuts)

    def wraps(phrase: str, rest: str) -> bool:
        is_commoner = (phrases[phrase], len(rest)) > (rests[rest], len(phrase))
        return (" " in rest and is_commoner) or bool(_ASKING.search(phrase))

    return Counter(phrase for phrase, rest in cuts if phrases[phrase] > 1 and wraps(phrase, rest))


def _unbranched_openings(texts: Iterable[str]) -> Counter[str]:
    """Count how far the texts that start alike stay alike, which finds joints in any language."""
    by_start = defaultdict(list)
    for text in texts:
        if len(words := text.split(" ", _LONGEST_UNBRANCHED)) > _SHORTEST_UNBRANCHED:
            by_start[words[0], words[1]].append(words[:-1])
    openings: Counter[str] = Counter()
    for alike in by_start.values():
        same = takewhile(lambda pair: pair[0] == pair[1], zip(min(alike), max(alike), strict=False))
        phrase = " ".join(words := [word for word, _ in same])
        # What follows "the capital of" is a thing, not a request.
        is_open = "of" not in words[-2:] and not _OPENING_JOINT.search(phrase)
        if is_open and len(words) >= _SHORTEST_UNBRANCHED:
            openings[phrase] = len(alike)
    return openings


def _fillers(phrases: Iterable[str]) -> set[str]:
    """Return the phrases that differ only in what fills a slot, such as "in asthma" and "in gout"."""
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
