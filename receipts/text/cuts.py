"""Whether cutting a passage out of a text changes what it says."""

import re
from bisect import bisect_right
from functools import lru_cache

from receipts.text.sentences import sentence_spans
from receipts.text.tokens import NEGATIONS

_ASIDE = re.compile(
    r"\([^()]*\)|\b(?:but|although|though|whereas|while|which|who)\b[^,;]{0,300}(?:[,;]|[.!?]\s*$)", re.I
)

_FAILED_TO = re.compile(r"\b(?:fail(?:s|ed|ing)?|unable) to\b", re.I)
_NEGATION = re.compile(rf"\b(?:{'|'.join(sorted(NEGATIONS))})\b|n['’]t\b|{_FAILED_TO.pattern}", re.I)
_STOP_BEFORE = re.compile(r"[.,;:] ")
_DASH = r"[\-‐‑‒–−]"
_TENS = r"\b(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
_NEGATION_BEFORE = re.compile(
    rf"(?:{_NEGATION.pattern}|\bnon)"
    rf"(?:\s+(?:(?!only)\w+ly|yet|be|been|an?|any|significant|clear))*(?:\s|{_DASH})*\Z"
    r"|(?:\b(?:not|never|cannot)|n['’]t)(?:\s+\w+ly|\s+been|\s+be)*\s+(?:appear|seem|show|find|found|prove|"
    r"mean)\w*\s+(?:to|that)\s+\Z"
    r"|\bno\s+(?:\w+\s+)?(?:evidence|sign|indication|proof)\s+(?:that|of)\s+(?:an?\s+|the\s+)?\Z",
    re.I,
)
_NEGATION_AFTER = re.compile(
    r"\b(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would)\s+(?:not?|never)\b(?! only)", re.I
)
# This reads the text around a cut, which is marked with a bar.
_NUMBER_CUT = re.compile(
    rf"\d(?:\|(?:/|{_DASH})|(?:/|{_DASH})\|)\d|(?:(?<!\w){_DASH}|[<>≤≥]\s?)\|\.?\d|"
    rf"\w\|\s(?:hundred|thousand|[mb]illion)\b|{_TENS}(?:\|{_DASH}|{_DASH}\|)",
    re.I,
)

_sentence_spans = lru_cache(maxsize=4)(sentence_spans)


def is_cut_badly(text: str, start: int, end: int, kept_until: int = 0) -> bool:
    """Whether either end parts a negation from what it governs, or a number from its sign or its rest."""
    if not _STOP_BEFORE.search(text, max(0, start - 2), start) and _NEGATION_BEFORE.search(
        text, max(kept_until, start - 60), start
    ):
        return True
    if any(
        found.start() < end < found.end()
        for found in _NEGATION_AFTER.finditer(text, max(0, end - 6), end + 16)
    ):
        return True
    return any(
        _NUMBER_CUT.search(f"{text[max(0, cut - 9) : cut]}|{text[cut : cut + 10]}") for cut in (start, end)
    )


def omits_negation(text: str, start: int, end: int) -> bool:
    """A negation may go with a whole sentence or an aside, but not out of a sentence that is partly kept."""
    spans = _sentence_spans(text)
    for cut in (start, end):
        first, last = spans[min(bisect_right(spans, cut, key=lambda span: span[1]), len(spans) - 1)]
        partly_kept = first < start or end < last
        if partly_kept and _NEGATION.search(_ASIDE.sub(" ", text[max(first, start) : min(last, end)])):
            return True
    return False
