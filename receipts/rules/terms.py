"""The words that carry a passage's content, cut to rough stems so that rewordings still match."""

import re
from functools import lru_cache

_PLAIN_WORDS = """
    about after against also although among and any are because been before being between both but can could
    did does during each either end first for from had has have here how into its itself least less more
    most neither nor not now once one only other out over own per rather same several should since some such
    than that the their them then there these they this those through two under until upon versus very was
    were what when where whether which while who whose will with within without would yet
"""
_PLAIN = frozenset(_PLAIN_WORDS.split())
_SPELLING = re.compile(r"(?<=\w)[ao]e(?=\w)|(?<=\w)our$|(?<=i)z")
_RESPELLED = {"ae": "e", "oe": "e", "our": "or", "z": "s"}
_STEM_LENGTH = 6


def terms(text: str) -> set[str]:
    words = set(re.findall(r"[^\W\d_]{3,}", text.lower())) - _PLAIN
    return {stem(word) for word in words}


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    singular = word if word.endswith("ss") else word.removesuffix("s")
    word = _SPELLING.sub(lambda found: _RESPELLED[found[0]], singular)
    return (word[:3] + re.sub(r"(?:ing|ed|e|ly)$", "", word[3:]))[:_STEM_LENGTH]


def share_found(wanted: set[str], found: set[str]) -> float:
    return len(wanted & found) / len(wanted) if wanted else 0.0


def numbers(text: str) -> set[str]:
    """Those of two digits or more: smaller ones agree by chance."""
    return {number.replace(",", "") for number in re.findall(r"(?<![\w.])\d[\d,.]*\d", text)}


def quantities(text: str) -> set[str]:
    """Doses and lengths of time, such as `60 mg` and `48 week`."""
    return {" ".join(found) for found in re.findall(r"(\d[\d.]*)[ \-]?(mg|g|week|month|year)s?\b", text)}
