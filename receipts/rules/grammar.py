"""Read one sentence: its clauses, whether they report or forecast, and the dates and studies that it names.

The functions on clauses take `lowered` text.
"""

import re
from contextlib import suppress
from typing import NamedTuple

from receipts.domain.dates import MONTHS, DateInterval
from receipts.domain.ids import mentions_of
from receipts.rules.vocabulary import Lexicon, any_of, lowered
from receipts.text.words import Span

_BREAK = re.compile(
    r"[;:](?!\d)|[—()]| [–-] |,(?!\d)|\b(?:but|because|since(?! \d| [a-z]+ed\b)|although|though|whereas|"
    r"while|which|where|so(?! far)|given|yet|after(?! \d)|as(?= (?:it|the|this|we)\b)|now that|"
    r"and(?= (?:it|the|this|indeed|in fact|in the end|then|was|did|should|will)\b))\b"
)
# These sound like forecasts, but report that one came true.
_FULFILLED = any_of(r"""as (?:\w+ ){0,3}?(?:expected|predicted|forecast|anticipated|planned|feared|hoped),
    than (?:\w+ ){0,3}?(?:expected|predicted|forecast|anticipated|planned|feared|hoped), could not,
    would (?:later|eventually|ultimately|go on), should be (?:noted|said), must be (?:noted|said)""")
_FORECAST = any_of(r"""will, won't, shall, would, should, could, might, may(?!,? \d), must, going to, likely,
    unlikely, expect\w*, anticipat\w+, predict(?:s|ion|ed)?, forecasts?, project(?:s|ed|ion),
    plan(?:s|ned|ning)?, schedul\w+, due(?! to), slated, intend\w*, aim(?:s|ed|ing)?, hop(?:es?|ed|ing),
    propos\w+, upcoming, forthcoming, pending, await\w*, deadline, guid(?:es|ed|ance), set (?:to|for),
    designed, powered, on track, poised, estimated (?:\w+ )?(?:completion|end|to), needs?, requires?,
    assum\w+, suppos\w+, plausibl[ey], probabl[ey], target(?:s|ed|ing)? (?:date|for|an?|completion)""")
_CONDITION = re.compile(
    r"\b(?:if|unless|whether|suppos\w+|assuming|imagine|in case|in the event|even a|until|once|when|defined|"
    r"(?:chances?|probability|odds|risk|possibility|likelihood|requires?) that|means(?= that| the| it)|"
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


def clause(sentence: str, place: int) -> str:
    """Return the words of the clause that holds a place."""
    return sentence[slice(*clause_at(sentence, place))]


def lead_to(sentence: str, place: int) -> str:
    """Return the words of a clause up to a place."""
    return sentence[clause_at(sentence, place)[0] : place]


def after_forecast(words: str) -> str | None:
    """Return what follows the last word of forecast or plan, or None if there is no such word."""
    *earlier, rest = _FORECAST.split(_FULFILLED.sub("", words))
    return rest if earlier else None


def forecasts(words: str) -> bool:
    """Return whether the words forecast or plan something."""
    return after_forecast(words) is not None


def is_conditional(words: str) -> bool:
    """Return whether the words suppose something, define it, or deny knowing it."""
    return _CONDITION.search(words) is not None


def is_past(words: str) -> bool:
    """Return whether the words have a verb in the past tense."""
    return _PAST.search(words) is not None


YEAR = re.compile(r"(?:19|20)\d\d(?![^\W_]|[.,·]\d|\s?%)")
_MONTH = rf"(?:{'|'.join(sorted((name.title() for name in MONTHS), key=len, reverse=True))})\b\.?"
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
_ISO_TAIL = re.compile(r"-(0[1-9]|1[0-2])(?:-([0-3]\d))?(?!\d)")
_WRITTEN_HEAD = re.compile(rf"\b(?:{_DAY} (?:of )?{_MONTH}|{_MONTH}(?: {_DAY})?),? (?:of )?$")
_PART_HEAD = re.compile(r"\b(?:Q([1-4])|H([12]))[ \-](?:of )?$")
_NUMBER_HEAD = re.compile(
    r"(?:[\w.$€£#=<>≤≥~]|[=<>≤≥] |\d,|(?<!mid)(?<!pre)(?<!post)(?<!late)(?<!early)(?<=[a-z])[\-‐‑]|"
    r"\b(?:nearly|almost|over|than|some|least|enrolled|randomi[sz]ed|recruited|(?:n|size|total) of) )$",
    re.I,
)
_TIME_HEAD = re.compile(r"\b(?:in|since|until|during|early|late|mid|the|an?|(?:end|start|as) of)[ \-]$", re.I)
_PLURAL = re.compile(r" (?!(?:results|was|has|is|as|its|this|shows|says)\b)[a-z]+s\b")
_AHEAD = re.compile(r"\b(?:for|until|till|through|to|before|ahead of|beyond|by|than|of)(?: the| \w+)?[ \-]$")
_NOT_AHEAD = re.compile(r"^\W*(?:by|as of) $|\b(?:between|from) [\w ]*\d{4} to $")
_PRESENT = re.compile(r"\b(?:is|are|(?:expire|end|run|begin|start|come|open|close|take|vote)s?|reads)\b")
_REPORTS = re.compile(r"\b(?:was|were|had|failed|missed|met|show(?:s|ed)?|found|confirm(?:s|ed))\b")


class DateMention(NamedTuple):
    """A date and its place in a sentence."""

    when: DateInterval
    start: int
    end: int


def dates_in(sentence: str, lexicon: Lexicon) -> list[DateMention]:
    """Return the dates that carry a year. `2000 mg`, `2015 patients` and `AB-2019` are not dates."""
    return [mention for year in YEAR.finditer(sentence) if (mention := _date_around(year, lexicon))]


def _date_around(year: re.Match[str], lexicon: Lexicon) -> DateMention | None:
    text, (start, end), number = year.string, year.span(), int(year[0])
    near = max(0, start - 24)
    with suppress(ValueError):
        if head := _WRITTEN_HEAD.search(text, near, start):
            written = text[head.start() : end].replace(" of ", " ")
            return DateMention(DateInterval.parse(written), head.start(), end)
        if (tail := _ISO_TAIL.match(text, end)) and not text[start - 1 : start].isalnum():
            return DateMention(DateInterval.parse(text[start : tail.end()]), start, tail.end())
    if part := _PART_HEAD.search(text, near, start):
        length, last = (3, 3 * int(part[1])) if part[1] else (6, 6 * int(part[2]))
        ends = DateInterval.of(number, last - length + 1).earliest, DateInterval.of(number, last).latest
        return DateMention(DateInterval(*ends), part.start(), end)
    following = re.match(r" (?:(?!the|when|and|that)[a-z\-]+ )?[a-z]+", text[end : end + 40])
    counts_people = following and lexicon.people.search(following[0])
    counts_things = _PLURAL.match(text, end) and not _TIME_HEAD.search(text, near, start)
    if counts_people or counts_things or _NUMBER_HEAD.search(text, near, start):
        return None
    return None if lexicon.unit.match(text, end) else DateMention(DateInterval.of(number), start, end)


def is_told_as_past(date: DateMention, sentence: str) -> bool:
    """Return whether a sentence tells of a date as past, and not as planned or supposed."""
    text = lowered(sentence)
    if re.search(r"et al\.?,? \(?$", text[: date.start]):
        return True
    start, end = clause_at(text, date.start)[0], clause_at(text, date.end - 1)[1]
    # In "In 2014, it failed" and "It failed (2014)" the verb is in the next clause or the last.
    if len((text[start : date.start] + text[date.end : end]).split()) <= 2:
        start, end = (0, len(text)) if start == 0 else (clause_at(text, max(0, start - 2))[0], end)
    before, after = text[start : date.start], text[date.end : end]
    if is_conditional(before) or text[end - 1] == "?" or re.search(r"\bbe \w+ \w+ $", before):
        return False
    # A plan or a condition governs the dates that follow it, unless the sentence goes on to report.
    rest, says_when = after_forecast(text[: date.start]), before.endswith((" in ", " on "))
    if rest is not None or is_conditional(text[:start]):
        return bool(_REPORTS.match(after.lstrip(", ")) or (says_when and _REPORTS.search(rest or before)))
    if forecasts(after):
        return says_when and is_past(before)
    if _AHEAD.search(before) and not _NOT_AHEAD.search(before):
        return False
    return is_past(_PRESENT.split(before)[-1] + " " + after) or _REPORTS.search(after) is not None


_CITED_ID = mentions_of("pmid", "doi", "nct", "isrctn", "actrn")
_ACRONYM = re.compile(
    r"(?<![\w\-])(?:[a-z]{2,4}-)?(?:\d?[A-Z][a-z]*[A-Z]|\d[A-Z])[A-Za-z\d]*(?:[\-‐‑–][A-Z\d][A-Za-z\d]*)*"
    r"(?: [A-Z]{2,}[A-Z\d\-]*\b)*(?: \d{1,4}\b(?![.,]\d|%|-))?"
)
_USED_AS_A_STUDY = re.compile(
    r"(?: phase \w+| outcomes?| pivotal)? (?:[Tt]rial|[Ss]tudy|programme|program|[Cc]ohort|[Rr]egistry|"
    r"[Ss]urvey|poll)\b|(?:['’]s)? (?:also |already |had |has )?"
    r"(?:show(?:ed|s|n)|found|demonstrated|reported|failed|missed|met|succeeded|enrolled|randomi[sz]ed)\b"
)
_CITED = re.compile(
    r"\b(?P<author>[A-Z][^\W\d_]+)(?: et al\b| and colleagues\b)|\b(?P<parties>[A-Z][a-z]+ v\.? [A-Z][a-z]+)"
    r"|\b[Tt]he (?!Phase)(?P<title>(?:[A-Z][a-z’']+ ){1,5})(?:Study|Trial|Survey|Cohort|Registry)\b"
)


def studies_in(sentence: str) -> list[tuple[str, int, int]]:
    """Return the name, start and end of each study, paper or ruling that is cited by name or identifier."""
    found = *filter(_is_a_study, _ACRONYM.finditer(sentence)), *_CITED_ID.finditer(sentence)
    cited = [(each[each.lastgroup or 0].strip(), *each.span()) for each in _CITED.finditer(sentence)]
    return [(each[0], *each.span()) for each in found] + cited


def _is_a_study(found: re.Match[str]) -> bool:
    """Return whether an acronym is used as a study's name, and can be said aloud as such names can."""
    letters = max(re.findall("[A-Za-z]+", found[0]), key=len)
    numbered = re.search(r"[\- ](?:\d+|[IV]+)$", found[0]) is not None
    vowels = sum(letter in "AEIOUY" for letter in letters.upper())
    if len(letters) < 5 - numbered or vowels < max(2 - numbered, len(letters) / 4) or letters == "COVID":
        return False
    lead = found.string[max(0, found.start() - 8) : found.start()]
    placed = numbered and re.search(r"\b(?:[Ii]n|[Ll]ike|[Uu]nlike) $", lead)
    return bool(placed or _USED_AS_A_STUDY.match(found.string, found.end()))
