"""Whether a date is told of as past, or as still to come."""

import re

from receipts.rules.clauses import PAST_VERB, clause_at, forecast_words, is_conditional, sentence_at
from receipts.rules.mentions import DateMention

_TELLS = re.compile(
    r"\b(?:shows?|confirms?|reveals?|reports?|finds?|proves?|demonstrates?|fails|misses|meets)\b"
)
_AT = re.compile(r"\b(?:in|on|during) (?:(?:early|late|mid|the \w+ of)[ \-])?$", re.I)
_AHEAD = re.compile(
    r"\b(?:for|until|till|through|to|before|ahead of|beyond|by|than|date of)"
    r"(?: the| early| late| mid| the end of)?[ \-]$",
    re.I,
)
_PRESENT = re.compile(
    r"\b(?:is|are|(?:expire|end|run|begin|start|come|open|close|mature|take|meet|vote|fall)s?|reads? out)\b"
)
_NUMBER = re.compile(r"\d[\d,.]*\d%?")
_COPIED_WORDS = 9


def is_told_as_past(mention: DateMention, text: str, *, foreseen: bool) -> bool:
    """A date that was `foreseen`, and so may be a plan retold, needs plainer signs."""
    start, end = clause_at(text, mention.start)
    first, last = sentence_at(text, mention.start)
    end = max(end, clause_at(text, mention.end - 1)[1])
    if re.search(r"et al\.?,? \(?$", text[max(0, mention.start - 10) : mention.start]):
        return True
    # "In 2014, it failed" and "It failed (2014)": the verb is in the next clause or the last.
    if len((text[start : mention.start] + text[mention.end : end]).split()) <= 2:
        start, end = (start, last) if start == first else (clause_at(text, max(first, start - 2))[0], end)
    before, after = text[start : mention.start], text[mention.end : end]
    if is_conditional(text, mention.start):
        return False
    if cues := forecast_words(before):
        return bool(
            re.match(
                r",? (?:showed|found|confirmed|revealed|failed|missed|met|(?:was|were) (?:neg|pos)\w+)\b",
                after,
            )
        ) or (
            bool(re.search(r"\b(?:was|were|failed|missed|met|showed)\b", before[cues[-1].end() :]))
            and _AT.search(before) is not None
        )
    verbs = [each for each in PAST_VERB.finditer(before + " " + after) if not _is_attribute(each)]
    if cues := forecast_words(after):
        verbs = [
            each
            for each in verbs
            if each.end() <= len(before) + cues[0].start() - 1 and each[0] not in ("was", "were")
        ]
    if (present := list(_PRESENT.finditer(before))) and not any(
        each.start() > present[-1].end() + 1 for each in verbs
    ):
        return False
    if _AHEAD.search(before):
        return bool(
            re.search(r"\bby\b", before[-16:], re.I) and re.search(r"\b(?:had|was|were)\b", before + after)
        )
    if foreseen:
        planned = re.search(
            r"\b(?:said|announced|stated|told|agreed|promised|pledged|set|listed|gave)\b", before
        )
        return (
            bool(verbs)
            and not planned
            and bool(_AT.search(before) or re.match(r" (?:\w+ ){0,3}(?:showed|found|confirmed)", after))
        )
    return bool(verbs) or (not cues and _TELLS.search(before + after) is not None)


def _is_attribute(verb: re.Match[str]) -> bool:
    """`a randomised trial`, `is published`"""
    lead = verb.string[max(0, verb.start() - 8) : verb.start()]
    return (
        verb[0].endswith("ed")
        and re.search(r"(?:\b(?:an?|the|is|are|be|of|with) |-)$", lead, re.I) is not None
    )
