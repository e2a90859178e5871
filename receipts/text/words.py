"""Split text into sentences, tokens and stemmed words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Set
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeVar

import snowballstemmer

Span = tuple[int, int]

_END = re.compile(r"""[.!?]["'”’)\]]*+\s++(?=["'“‘(\[]?(?:[^\Wa-z]|[a-z]\w*[A-Z]))|\n[^\S\n]*+\n\s*""")
_ABBREVIATION = re.compile(
    r"\b(?:(?:vs?|e\.g|i\.e|et al|approx|ca|cf|U\.[SKN]|Dr|Prof|Mrs?|Ms|St|Sen|Gov|Rep|Gen|Lt|Col|Rev|Hon|"
    r"Pres|Inc|Figs?)\.\s|(?:Jan|Feb|Mar|Apr|Ju[nl]|Aug|Sept?|Oct|Nov|Dec|[Nn]os?|[Vv]ol|pp?|Art|Sec)\.\s\d)"
)
_LONGEST_ABBREVIATION = 6
# A record's fields and a list's items have no full stops between them.
_NEW_ITEM = re.compile(r"(?:\n[ \t]*+| \| )(?=[\-*•] |\"?[A-Za-z][\w ]{1,40}\"?:\s)")
_PIECE = re.compile(r"\S(?:.{0,600}(?<=\S)(?=\s|$)|\S{0,600})", re.S)


def sentence_spans(text: str) -> list[Span]:
    """Return the start and end of each sentence, without the white space around it."""
    spans = []
    start = len(text) - len(text.lstrip())
    for gap in _END.finditer(text, start):
        stop = gap.start()
        found = _ABBREVIATION.search(text, max(start, stop - _LONGEST_ABBREVIATION), stop + 3)
        if found and found.end() > stop + 1 and gap[0].count("\n") < 2:
            continue
        if sentence := text[start : gap.end()].rstrip():
            spans.append((start, start + len(sentence)))
        start = gap.end()
    if text[start:].strip():
        spans.append((start, len(text.rstrip())))
    return spans


def sentences(text: str) -> list[str]:
    """Return the sentences of a text."""
    return [text[start:end] for start, end in sentence_spans(text)]


def passage_spans(text: str) -> list[Span]:
    """Return the sentences, cut further at list items and fields, and into about 600 characters at most."""
    spans = []
    for start, end in sentence_spans(text):
        gaps = [edge for gap in _NEW_ITEM.finditer(text, start, end) for edge in gap.span()]
        spans += list(pairwise([start, *gaps, end]))[::2]
    return [piece.span() for start, end in spans for piece in _PIECE.finditer(text, start, end)]


def passages(text: str) -> list[str]:
    """Return the text of each of `passage_spans`."""
    return [text[start:end] for start, end in passage_spans(text)]


K = TypeVar("K")
NEGATIONS = {"no", "not", "never", "none", "nor", "neither", "without", "cannot", "nothing", "nobody"}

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
_PLAIN = str.maketrans("‐‑‒–−’·×", "-----'.x", ", \u00ad")
_STOP_WORDS = """a about above across after again against all almost already also although among an and
    another any are around as at be because been before being below between both but by can could despite did
    do does during each either even ever every few for from further had has have he her here him his how
    however i if in into is it its itself just least less many may me might more most much must my nearly
    neither never no none nor not now of off on once one only onto or other our out over own per rather
    roughly s same several shall she should since so some still such than that the their them then there
    these they this those though through thus to too under until up upon us versus very via vs was we well
    were what when where whereas whether which while who whom whose why will with within without would yet
    you your"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
_WORD = re.compile(r"[^\W\d_]{2,}")
_NUMBER = re.compile(r"(?<![\w.])\d[\d,.]*\d")
_BRITISH = re.compile(r"(?<!^)[ao](?=e\w\w)|^o(?=e\w\w)|(?<=\w\wo)u(?=r)")
_ISE = re.compile(r"(?<=\w\w[iy])s(?=e|ing|at)")


class Token(NamedTuple):
    kind: str
    """`word`, `number` or `sign`."""
    text: str
    start: int
    end: int


def tokenise(text: str) -> list[Token]:
    """Return the tokens of a text. Punctuation is dropped unless it is part of a figure: `-2.5`, `<`."""
    found = ((each.lastgroup or "", each) for each in _TOKEN.finditer(text))
    return [Token(kind, _spelt(each[kind]), *each.span(kind)) for kind, each in found]


def words(text: str) -> list[str]:
    """Return the words and numbers of a text, in order."""
    return [_spelt(word or number) for word, number, sign in _TOKEN.findall(text) if not sign]


@lru_cache(maxsize=16_384)
def _spelt(piece: str) -> str:
    piece = unicodedata.normalize("NFKC", piece).casefold().translate(_PLAIN)
    return "0" + piece if piece.startswith(".") else _SAME_SIGN.get(piece, piece)


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """Return the Snowball stem of a lower-case word, the same for British and American spellings."""
    american = _ISE.sub("z", _BRITISH.sub("", word))
    # A stemmer keeps state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(american))


def content_words(text: str) -> list[str]:
    """Return the words that are not stop words: in order, in lower case, each once."""
    return [word for word in dict.fromkeys(_WORD.findall(text.lower())) if word not in STOP_WORDS]


def terms(text: str) -> set[str]:
    """Return the stems of the content words."""
    return set(map(stem, content_words(text)))


def numbers(text: str) -> set[str]:
    """Return the numbers of two digits or more, without commas. Smaller ones agree by chance."""
    return {number.replace(",", "") for number in _NUMBER.findall(text)}


def keywords(text: str) -> set[str]:
    """Return the stems of the content words, and the numbers."""
    return terms(text) | numbers(text)


def share_found(wanted: Set[str], found: Set[str]) -> float:
    """Return the share of `wanted` that is in `found`, or 0 if nothing is wanted."""
    return len(wanted & found) / len(wanted) if wanted else 0.0


@lru_cache(maxsize=32)
def passage_keywords(text: str) -> dict[Span, set[str]]:
    """Return the place of each passage of a text, in order, with its keywords."""
    return {(start, end): keywords(text[start:end]) for start, end in passage_spans(text)}


def most_alike(wanted: Set[str], passages: Mapping[K, Set[str]]) -> list[K]:
    """Return the passages that have any wanted keyword, best first. Rare keywords weigh most."""
    shared = {key: found for key, words in passages.items() if (found := wanted & words)}
    spread = Counter(term for found in shared.values() for term in found)
    return sorted(shared, key=lambda key: -sum(spread[term] ** -0.5 for term in sorted(shared[key])))
