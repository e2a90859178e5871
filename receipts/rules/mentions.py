"""Find the dates and named studies that a sentence mentions."""

import re
from contextlib import suppress
from typing import NamedTuple

from receipts.domain.dates import MONTHS, DateInterval
from receipts.domain.ids import mentions_of
from receipts.rules.clauses import after_forecast, clause_at, is_conditional, is_past
from receipts.rules.vocabulary import Lexicon, lowered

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
    counts = (following and lexicon.people.search(following[0])) or (
        _PLURAL.match(text, end) and not _TIME_HEAD.search(text, near, start)
    )
    if counts or _NUMBER_HEAD.search(text, near, start) or lexicon.unit.match(text, end):
        return None
    return DateMention(DateInterval.of(number), start, end)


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
    rest = after_forecast(text[: date.start])
    if rest is not None or is_conditional(text[:start]):
        return _REPORTS.match(after.lstrip(", ")) is not None or (
            _REPORTS.search(rest or before) is not None and before.endswith((" in ", " on "))
        )
    if after_forecast(after) is not None:
        return is_past(before) and before.endswith((" in ", " on "))
    if _AHEAD.search(before) and not re.search(
        r"^\W*(?:by|as of) $|\b(?:between|from) [\w ]*\d{4} to $", before
    ):
        return False
    return is_past(_PRESENT.split(before)[-1] + " " + after) or _REPORTS.search(after) is not None


_CITED_ID = mentions_of("pmid", "doi", "nct", "isrctn", "actrn")
_STUDY = r"(?:[Tt]rial|[Ss]tudy|programme|program|[Cc]ohort|[Rr]egistry|[Ss]urvey|poll)"
_ACRONYM = re.compile(
    r"(?<![\w\-])(?:[a-z]{2,4}-)?(?:\d?[A-Z][a-z]*[A-Z]|\d[A-Z])[A-Za-z\d]*(?:[\-‐‑–][A-Z\d][A-Za-z\d]*)*"
    r"(?: [A-Z]{2,}[A-Z\d\-]*\b)*(?: \d{1,4}\b(?![.,]\d|%|-))?"
)
_USED_AS_A_STUDY = re.compile(
    rf"(?: phase \w+| outcomes?| pivotal)? {_STUDY}\b|(?:['’]s)? (?:also |already |had |has )?"
    r"(?:show(?:ed|s|n)|found|demonstrated|reported|failed|missed|met|succeeded|enrolled|randomi[sz]ed)\b"
)
_CITED = re.compile(
    r"\b(?P<author>[A-Z][^\W\d_]+)(?: et al\b| and colleagues\b)|\b(?P<parties>[A-Z][a-z]+ v\.? [A-Z][a-z]+)"
    r"|\b[Tt]he (?!Phase)(?P<title>(?:[A-Z][a-z’']+ ){1,5})(?:Study|Trial|Survey|Cohort|Registry)\b"
)


class StudyMention(NamedTuple):
    """The name of a study, paper or ruling, and its place in a sentence."""

    name: str
    start: int
    end: int


def studies_in(sentence: str) -> list[StudyMention]:
    """Return the studies, papers and rulings that a sentence cites by name or identifier."""
    found = [StudyMention(each[0], *each.span()) for each in _ACRONYM.finditer(sentence) if _is_a_study(each)]
    found += [StudyMention(each[0], *each.span()) for each in _CITED_ID.finditer(sentence)]
    cited = _CITED.finditer(sentence)
    return found + [StudyMention(each[each.lastgroup or 0].strip(), *each.span()) for each in cited]


def _is_a_study(found: re.Match[str]) -> bool:
    """Studies are named to be said aloud, which most other abbreviations cannot be."""
    letters = max(re.findall("[A-Za-z]+", found[0]), key=len)
    numbered = re.search(r"[\- ](?:\d+|[IV]+)$", found[0]) is not None
    vowels = sum(letter in "AEIOUY" for letter in letters.upper())
    if len(letters) < 5 - numbered or vowels < max(2 - numbered, len(letters) / 4) or letters == "COVID":
        return False
    placed = numbered and re.search(r"\b(?:[Ii]n|[Ll]ike|[Uu]nlike) $", found.string[: found.start()])
    return bool(placed or _USED_AS_A_STUDY.match(found.string, found.end()))
