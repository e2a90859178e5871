"""Split text into the words, numbers and signs that carry its meaning, free of case and typography."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

NEGATIONS = frozenset(
    {"no", "not", "never", "none", "nor", "neither", "without", "cannot", "nothing", "nobody"}
)

_DASH = r"\-‐‑‒–−"
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉"
_FRACTIONS = "¼-¾⅐-⅞"
_HAN = "\u3040-\u30ff\u3400-\u9fff"
# A word's first alternative and the space after it are there only for speed.
_TOKEN = re.compile(
    rf"""(?P<word>[A-Za-z]++(?=[ ,.])|[{_HAN}×]
        |(?:[^\W\d_{_RAISED}{_FRACTIONS}{_HAN}]++[\u0300-\u036f\u00ad]*+)++(?:['’]t\b)?)[ ]?
    |(?P<number>(?:\d+(?:[,\u2009\u202f]\d{{3}}(?!\d))*|(?<![\w.)%])(?=\.\d))(?:[.·]\d+)*|[{_RAISED}]+|[{_FRACTIONS}])
    |(?P<sign>\+/?[{_DASH}]|[<>]\s?/?=|[%‰<>≤≥⩽⩾=≠±+$€£⁻⁺％＜＞]
        |(?<=[\d%])\s?[{_DASH}/:](?=\s?[{_DASH}]?\.?\d)|(?<![\w{_DASH}])[{_DASH}](?=\.?\d)|(?<=\d[{_DASH}])[{_DASH}](?=\.?\d))""",
    re.X,
)
_SAME_SIGN = {"+-": "±", "+/-": "±", "<=": "≤", "</=": "≤", "⩽": "≤", ">=": "≥", ">/=": "≥", "⩾": "≥"}
_PLAIN = str.maketrans(
    dict.fromkeys("‐‑‒–−", "-") | {"’": "'", "·": ".", "×": "x"} | dict.fromkeys(", \u00ad")
)
# Several checks in a row read the same claim and quote.
_pieces = lru_cache(maxsize=64)(_TOKEN.findall)


class Token(NamedTuple):
    kind: str
    """`word`, `number` or `sign`."""
    text: str
    start: int
    end: int

    @property
    def negates(self) -> bool:
        return self.text in NEGATIONS or self.text.endswith("n't")


def tokenise(text: str) -> list[Token]:
    """Return the tokens of a text. Punctuation is dropped unless it is part of a figure: `-2.5`, `<`."""
    found = ((each.lastgroup or "", each) for each in _TOKEN.finditer(text))
    return [Token(kind, _spelt(each[kind]), *each.span(kind)) for kind, each in found]


def spellings(text: str) -> list[str]:
    """Return the text of each token."""
    return [_spelt(word or number or sign) for word, number, sign in _pieces(text)]


def words(text: str) -> list[str]:
    """Return the words and numbers of a text, in order."""
    return [_spelt(word or number) for word, number, sign in _pieces(text) if not sign]


@lru_cache(maxsize=16_384)
def _spelt(piece: str) -> str:
    piece = unicodedata.normalize("NFKC", piece).casefold().translate(_PLAIN)
    return "0" + piece if piece.startswith(".") else _SAME_SIGN.get(piece, piece)
