"""Decide whether cutting a passage out of a text changes its meaning."""

import re
from bisect import bisect_right
from functools import lru_cache

from receipts.text.sentences import sentence_spans
from receipts.text.tokens import NEGATIONS

LINE_END_HYPHEN = re.compile(
    r"(?<=[^\W\d_])(?:[-‐\xad][^\S\n]*\n\s*|[-‐\xad] (?!(?:and|or|to)\b))(?=[^\W\d_])"
)
"""Where a word is split over two lines, or was before the line break became a space."""
NEGATION = re.compile(
    rf"\b(?:{'|'.join(sorted(NEGATIONS))})\b|n['’]t\b|\b(?:fail(?:s|ed|ing)?|unable)\sto\b", re.I
)

_RAISED = "[⁰¹²³⁴⁵⁶⁷⁸⁹]+"
_MORE = r"(?:\s?[,;–-]\s?\d{1,3})*"
_NUMBERED_NOUNS = "phase week month year grade type stage cycle dose group class level visit part"
_NOT_A_LABEL = "".join(rf"(?<!\b[{noun[0]}{noun[0].upper()}]{noun[1:]})" for noun in _NUMBERED_NOUNS.split())
REFERENCE_NUMBERS = re.compile(
    rf"""(?=[\[(\d⁰¹²³⁴⁵⁶⁷⁸⁹])(?:
    \[\d{{1,3}}\] | (?<![\d%]\s)(?<![\d%])[\[(]\d{{1,3}}{_MORE}[\])]
    | (?:(?<=[^\W\d]{{3}})|(?<=[.,;:)%])|(?<=\d\d)(?<!\b10)){_RAISED}(?:[,⁻]\s?{_RAISED})*
    | (?:(?<=[a-z]{{4}}){_NOT_A_LABEL}|(?<=[a-z)%][.,;]))\d{{1,3}}(?:[,–-]\d{{1,3}})*+(?![\w%]|\.\d)
    )""",
    re.X,
)
"""The marks by which a paper cites others: `[13, 14]`, `(9)`, `trials¹²` and `trials12,13`.

A range after a figure, as in `12 [8, 15]`, a power, as in `m²` or `10⁶`, and `phase2` are not such marks.
"""

_ASIDE = re.compile(
    r"\([^()]*\)|\b(?:but|although|though|whereas|while|which|who)\b[^,;]{0,300}(?:[,;]|[.!?]\s*$)", re.I
)
_STOP_BEFORE = re.compile(r"[.,;:] ")
_DASH = r"[\-‐‑‒–−]"
_NEGATION_BEFORE = re.compile(
    rf"(?:{NEGATION.pattern}|\bnon)"
    rf"(?:\s+(?:(?!only)\w+ly|yet|be|been|an?|any|significant|clear))*(?:\s|{_DASH})*\Z"
    r"|(?:\b(?:not|never|cannot)|n['’]t)(?:\s+\w+ly|\s+been|\s+be)*\s+(?:appear|seem|show|find|found|prove|"
    r"mean)\w*\s+(?:to|that)\s+\Z"
    r"|\bno\s+(?:\w+\s+)?(?:evidence|sign|indication|proof)\s+(?:that|of)\s+(?:an?\s+|the\s+)?\Z",
    re.I,
)
_NEGATION_AFTER = re.compile(
    r"\b(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would)\s+(?:not?|never)\b(?! only)", re.I
)
# These two read the text around a cut, which is marked with a NUL.
_NUMBER_CUT = re.compile(
    rf"(?:(?<!\w){_DASH}|[<>≤≥]\s?)\0\.?\d|\w\0\s(?:hundred|thousand|[mb]illion)\b"
    rf"|\w\0(?:{_RAISED}|[⁺⁻₀-₉]|\^)|\d\0\s?[x×]\s?10|\d\s?[x×]\s?\0(?:10)",
    re.I,
)
_JOINT = rf"(?:{_DASH}|[/\xad])"
_WORD_CUT = re.compile(
    rf"[^\W_]\0{_JOINT}(?:[^\W_]|[^\S\n]*\n\s*\w| (?!(?:and|or|to)\b)[a-z])"
    rf"|[^\W_]{_JOINT}(?:[^\S\n]*\n\s*| (?=\0(?!(?:and|or|to)\b)[a-z]))?\0[^\W_]"
    r"|[A-Za-z]\0\d|[A-Za-z\d]\0[A-Za-z]"
)

_sentence_spans = lru_cache(maxsize=4)(sentence_spans)


def cut_problem(text: str, start: int, end: int, kept_until: int = 0) -> str | None:
    """Say how quoting `text[start:end]` parts a negation, a number or a word. None if it does not.

    `kept_until` is where the quote's previous piece ends, if it has one.
    """
    before = _rejoined(text[max(kept_until, start - 60) : start])
    negations_after = _NEGATION_AFTER.finditer(text, max(0, end - 6), end + 16)
    if (not _STOP_BEFORE.search(before[-2:]) and _NEGATION_BEFORE.search(before)) or any(
        found.start() < end < found.end() and not LINE_END_HYPHEN.match(text, found.end())
        for found in negations_after
    ):
        return "leaves out a negation"
    for cut in (start,) if REFERENCE_NUMBERS.match(text, end) else (start, end):
        around = f"{text[max(0, cut - 12) : cut]}\0{text[cut : cut + 12]}"
        if _NUMBER_CUT.search(around):
            return "leaves out a sign or part of a number"
        if _WORD_CUT.search(around):
            return "is cut inside a word, a compound or a number"
    return None


def omits_negation(text: str, start: int, end: int) -> bool:
    """Return whether omitting `text[start:end]` takes a negation out of a sentence that is partly kept.

    A negation may go with a whole sentence, or with an aside.
    """
    spans = _sentence_spans(text)
    for cut in (start, end):
        first, last = spans[min(bisect_right(spans, cut, key=lambda span: span[1]), len(spans) - 1)]
        omitted = _rejoined(text[max(first, start) : min(last, end)])
        if (first < start or end < last) and NEGATION.search(_ASIDE.sub(" ", omitted)):
            return True
    return False


def _rejoined(text: str) -> str:
    """Join the words that a line end splits, so that `nor-mal` holds no negation and `with-out` does."""
    return LINE_END_HYPHEN.sub("", text)
