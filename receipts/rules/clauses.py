"""Tell whether a clause reports a fact, or only forecasts or supposes it. All read one lowered sentence."""

import re

from receipts.rules.vocabulary import any_of, listed
from receipts.text.sentences import Span

_BREAK = re.compile(
    r"[;:](?!\d)|[—()]| [–-] |,(?!\d)|\b(?:but|because|since(?! \d| [a-z]+ed\b)|although|though|whereas|"
    r"while|which|where|so(?! far)|given|yet|after(?! \d)|as(?= (?:it|the|this|we)\b)|now that|"
    r"and(?= (?:it|the|this|indeed|in fact|in the end|then|was|did|should|will)\b))\b"
)
# These sound like forecasts, but report that one came true.
_FULFILLED = re.compile(
    r"\b(?:as|than) (?:\w+ ){0,3}?(?:expected|predicted|forecast|anticipated|planned|feared|hoped)\b|"
    r"\bwould (?:later|eventually|ultimately|go on)\b|\bcould not\b|\b(?:should|must) be (?:noted|said)\b"
)
_FORECAST = any_of(
    *listed(r"""will, won't, shall, would, should, could, might, may(?!,? \d), must, going to, likely,
        unlikely, expect\w*, anticipat\w+, predict(?:s|ion|ed)?, forecasts?, project(?:s|ed|ion),
        plan(?:s|ned|ning)?, schedul\w+, due(?! to), slated, intend\w*, aim(?:s|ed|ing)?, hop(?:es?|ed|ing),
        propos\w+, upcoming, forthcoming, pending, await\w*, deadline, guid(?:es|ed|ance), set (?:to|for),
        designed, powered, on track, poised, estimated (?:\w+ )?(?:completion|end|to), needs?, requires?,
        assum\w+, suppos\w+, plausibl[ey], probabl[ey], target(?:s|ed|ing)? (?:date|for|an?|completion)""")
)
_CONDITION = re.compile(
    r"\b(?:if|unless|whether|suppos\w+|assuming|imagine|in case|in the event|even a|until|once|when|"
    r"(?:chances?|probability|odds|risk|possibility|likelihood) that|means(?= that| the| it)|"
    r"requires? that|defined|"
    r"counts? as|(?:not|never|cannot|\w+n't) (?:yet )?(?:know|say|tell|show|mean|imply|claim|state|report)|"
    r"no (?:source|evidence|sign|indication|report)|nothing (?:\w+ ){0,3}?(?:shows|says|suggests))\b|"
    r"^\W*(?:had|were|should) (?:the|it|this)\b"
)
_PAST = re.compile(
    r"\b(?:was|were|had|did|ha(?:s|ve) been|met|won|lost|fell|rose|grew|came|went|gave|got|led|ran|saw|took|"
    r"began|became|found|beat|cut|made|held|struck|shown|said|read out|"
    r"(?<!\ba )(?<!\ban )(?<!the )(?<!\bis )(?<!are )(?<!\bbe )(?<!\bof )(?<!with )(?<!-)"
    r"(?!hundred\b)[a-z]+[^e\W]ed)\b"
)


def clause_at(sentence: str, place: int) -> Span:
    """Return the start and end of the clause that holds a place."""
    start = 0
    for gap in _BREAK.finditer(sentence):
        if gap.end() <= place:
            start = gap.end()
        elif gap.start() > place:
            return start, gap.start()
    return start, len(sentence)


def lead_to(sentence: str, place: int) -> str:
    """Return the words of a clause up to a place."""
    return sentence[clause_at(sentence, place)[0] : place]


def after_forecast(words: str) -> str | None:
    """Return what follows the last word of forecast or plan, or None if there is no such word."""
    words = _FULFILLED.sub("", words)
    cues = list(_FORECAST.finditer(words))
    return words[cues[-1].end() :] if cues else None


def forecasts(words: str) -> bool:
    """Return whether the words forecast or plan something."""
    return after_forecast(words) is not None


def is_conditional(words: str) -> bool:
    """Return whether the words suppose something, define it, or deny knowing it."""
    return _CONDITION.search(words) is not None


def is_past(words: str) -> bool:
    """Return whether the words have a verb in the past tense."""
    return _PAST.search(words) is not None


def excerpt(text: str, start: int, end: int, reach: int = 70) -> str:
    """Return part of a text with a few words on either side, marking what is cut."""
    left = 0 if start <= reach else text.find(" ", start - reach, start) + 1 or start
    right = len(text) if len(text) - end <= reach else max(text.rfind(" ", end, end + reach), end)
    return "…" * (left > 0) + " ".join(text[left:right].split()) + "…" * (right < len(text))
