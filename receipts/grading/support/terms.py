"""The words of a text that carry its content, cut to stems so that inflections match."""

import re
from functools import lru_cache

from receipts.text.tokens import tokenise

_FUNCTION_WORDS = """a about above across after again against all almost already also although among an and
    another any are around as at be because been before being below between both but by can could despite did
    do does during each either even ever every few for from further had has have he her here him his how
    however i if in into is it its itself just least less many may me might more most much must my nearly
    neither never no none nor not now of off on once one only onto or other our out over own per rather
    roughly s same several shall she should since so some still such than that the their them then there
    these they this those though through thus to too under until up upon us versus very via vs was we well
    were what when where whereas whether which while who whom whose why will with within without would yet
    you your"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())

_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ies|ied|ings?|ed|es|ly|(?<!s)s|e|y)$")
_STEM_LENGTH = 6


def stem(word: str) -> str:
    return _ENDING.sub("", word.replace("z", "s"))[:_STEM_LENGTH]


def content_words(text: str) -> list[str]:
    """In order, in lower case, each once."""
    found = (token.text for token in tokenise(text) if token.kind == "word")
    return list(dict.fromkeys(word for word in found if word not in FUNCTION_WORDS))


@lru_cache(maxsize=8192)
def terms(text: str) -> frozenset[str]:
    """The stems of the content words, and the numbers."""
    numbers = (token.text for token in tokenise(text) if token.kind == "number")
    return frozenset([*map(stem, content_words(text)), *numbers])
