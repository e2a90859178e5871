"""Whether a passage tells something as a fact, or only forecasts or supposes it."""

import re
from bisect import bisect_right
from functools import lru_cache

from receipts.text.sentences import Span, sentence_spans

_REACH = 400
"""No more of a sentence than this is read on either side, so that an endless one stays cheap."""

_BREAK = re.compile(
    r"[;:](?!\d)|[—()]| [–-] |,(?!\d)|\b(?:but|because|since(?! \d)|although|though|whereas|while|which|"
    r"where|so|"
    r"given|yet|after(?! \d)|as(?= (?:it|the|this|we)\b)|now that|"
    r"and(?= (?:it|the|this|indeed|in fact|then|was|did)\b))\b",
    re.I,
)
# These sound like forecasts, but report that one came true.
_FULFILLED = re.compile(
    r"\b(?:as|than) (?:\w+ ){0,3}?(?:expected|predicted|forecast|anticipated|planned|feared|hoped|"
    r"scheduled)\b|"
    r"\bwould (?:later|eventually|ultimately|go on)\b|\bcould not\b|\b(?:should|must) be (?:noted|said)\b|"
    r"\bI (?:\w+ )?(?:note|add|mention|say|admit|recall|remember)\b",
    re.I,
)
_FORECAST = re.compile(
    r"\b(?:will|won['’]t|shall|would|should|could|might|(?-i:may)|must|\w+['’]ll|going to|(?:un)?likely|"
    r"expect\w*|anticipat\w+|predict(?:s|ion|ed)?|forecasts?|project(?:s|ed|ion)|plan(?:s|ned|ning)?|"
    r"schedul\w+|"
    r"due(?! to)|slated|intend\w*|aim(?:s|ed|ing)?|hop(?:es?|ed|ing)|propos\w+|upcoming|forthcoming|pending|"
    r"await\w*|deadline|guid(?:es|ed|ance)|target(?:s|ed|ing)? (?:date|for|an?|completion)|"
    r"(?:set|designed|powered|sized|meant|on track|poised) (?:to|for)|"
    r"estimated (?:\w+ )?(?:completion|end|to)|"
    r"needs?|requires?|assum\w+|suppos\w+|plausibl[ey])\b",
    re.I,
)
_CONDITION = re.compile(
    r"\b(?:if|unless|whether|suppose|supposing|assuming|imagine|in case|in the event|even a|"
    r"(?:chances?|probability|odds|risk|possibility|likelihood) that|"
    r"(?:not|never|cannot|n['’]t) (?:yet )?(?:know|say|tell|show|mean|imply|claim|state|report)|"
    r"no (?:source|evidence|sign|indication|report)|nothing (?:\w+ ){0,3}?(?:shows|says|suggests))\b|"
    r"^\W*(?:had|were|should) (?:the|it|this)\b",
    re.I,
)
PAST_VERB = re.compile(
    r"\b(?:was|were|had|did|has been|have been|met|won|lost|fell|rose|grew|came|went|gave|got|led|ran|saw|"
    r"took|"
    r"began|became|found|beat|made|held|struck|shown|read out|"
    r"(?!(?:need|exceed|proceed|succeed|indeed|speed|hundred)\b)"
    r"[a-z]{2,}ed)\b"
)
_REPORTING = re.compile(
    r"\b(?:showed|shown|shows|found|reported|observed|seen|achieved|had|was|were|gave|produced|demonstrated|"
    r"responded|enrolled|reduced|improved|fell|rose)\b|(?<=likely) with\b"
)


_sentence_spans = lru_cache(maxsize=16)(sentence_spans)


def sentence_at(text: str, place: int) -> Span:
    spans = _sentence_spans(text)
    index = bisect_right(spans, place, key=lambda span: span[1])
    start, end = spans[index] if index < len(spans) else (0, len(text))
    return max(start, place - _REACH), min(end, place + _REACH)


def clause_at(text: str, place: int) -> Span:
    start, end = sentence_at(text, place)
    for gap in _BREAK.finditer(text, start, end):
        if gap.end() <= place:
            start = gap.end()
        elif gap.start() > place:
            return start, gap.start()
    return start, end


def forecast_words(passage: str) -> list[re.Match[str]]:
    return list(_FORECAST.finditer(_FULFILLED.sub(lambda found: " " * len(found[0]), passage)))


def is_conditional(text: str, place: int) -> bool:
    """Whether the clause, up to this place, supposes something or denies knowing it."""
    return _CONDITION.search(text[clause_at(text, place)[0] : place]) is not None


def is_supposed(text: str, place: int) -> bool:
    """Whether what stands here is forecast or supposed, and not reported."""
    start, end = clause_at(text, place)
    before, after = text[start:place], text[place:end]
    if re.search(r"\b(?:the|its|their|that) $", before, re.I):
        return False
    if _CONDITION.search(before):
        return True
    if cues := forecast_words(before):
        return not _REPORTING.search(before, cues[-1].end()) and not _REPORTING.search(after)
    would = re.search(r"\b(?:would|is (?:more )?(?:plausible|realistic|likely|needed|required))\b", after)
    return would is not None and not _REPORTING.search(before + after[: would.start()])


def excerpt(text: str, start: int, end: int, reach: int = 70) -> str:
    """The passage with some of its sentence on either side."""
    first, last = sentence_at(text, start)
    last = max(last, end)
    left = first if start - first <= reach else text.find(" ", start - reach, start) + 1 or start
    right = last if last - end <= reach else max(text.rfind(" ", end, end + reach), end)
    return "…" * (left > first) + " ".join(text[left:right].split()) + "…" * (right < last)
