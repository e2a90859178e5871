"""Dates and named studies, as prose mentions them."""

import re
from typing import NamedTuple

from receipts.domain.dates import MONTHS, DateInterval

_MONTH = rf"(?:{'|'.join(sorted((name.title() for name in MONTHS), key=len, reverse=True))})\b\.?"
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
_YEAR = re.compile(r"(?:19|20)\d\d(?![^\W_]|[.,·]\d|\s?%)")
_ISO_TAIL = re.compile(r"-(0[1-9]|1[0-2])(?:-([0-3]\d))?(?!\d)")
_WRITTEN_HEAD = re.compile(rf"\b(?:{_DAY} (?:of )?{_MONTH}|{_MONTH}(?: {_DAY})?),? (?:of )?$")
_PART_HEAD = re.compile(r"\b(?:Q([1-4])|H([12]))[ \-](?:of )?$")
_TIME_HEAD = re.compile(
    r"\b(?:in|since|until|till|during|early|late|mid|year|spring|summer|autumn|fall|winter|"
    r"(?:end|start|half|quarter|as) of|al\.?,?)[ \-]\(?$",
    re.I,
)
_NOT_A_YEAR_HEAD = re.compile(
    r"(?:[\w.$€£#=<>≤≥~]|[=<>≤≥] |\d,|(?<!mid)(?<!pre)(?<!post)(?<!late)(?<!early)(?<=[A-Za-z])[\-‐‑]|"
    r"\b(?:(?<!in )(?<!by )(?<!until )(?:about|roughly)|nearly|almost|over|than|some|least|enrolled|"
    r"randomi[sz]ed|recruited|"
    r"n of|size of|total of|sample of) )$",
    re.I,
)
_UNITS = (
    r"[mµμunk]?g|[md]?l|iu|units?|ppm|k?cal|k?m|mm|ms|[pnµμm]mol|people|persons?|men|women|children|"
    r"staff|patients?|participants?|subjects?|days?|weeks?|months?|hours?|points?"
)
_MEASURE = re.compile(rf"[ \-]?(?:{_UNITS})\b", re.I)
_DATED_PLURALS = (
    "results|data|findings|elections|midterms|primaries|guidelines|reports|trials|studies|was|has|is|as"
)
_COUNTED = re.compile(
    rf" (?!(?:{_DATED_PLURALS}|shows|says|suggests|confirms|its|this)\b)[a-z]+s\b"
    r"| (?:[a-z\-]+ ){1,2}(?:patients|people|participants|adults|women|men|subjects|voters)\b"
)
_COUNTED_AFTER_IN = re.compile(
    r" (?:(?!the|when|and|that|most|many)[a-z\-]+ )?"
    r"(?:adults|patients|people|participants|women|men|subjects|voters|volunteers|cases|respondents|firms)\b"
)


class DateMention(NamedTuple):
    when: DateInterval
    start: int
    end: int


def dates_in(text: str) -> list[DateMention]:
    """Dates that carry a year. `2000 mg`, `2015 patients` and `AB-2019` are not dates."""
    return [mention for year in _YEAR.finditer(text) if (mention := _date_around(year))]


def _date_around(year: re.Match[str]) -> DateMention | None:
    text, (start, end), number = year.string, year.span(), int(year[0])
    near = max(0, start - 24)
    try:
        if head := _WRITTEN_HEAD.search(text, near, start):
            written = text[head.start() : end].replace(" of ", " ")
            return DateMention(DateInterval.parse(written), head.start(), end)
        if (tail := _ISO_TAIL.match(text, end)) and not text[start - 1 : start].isalnum():
            return DateMention(DateInterval.parse(text[start : tail.end()]), start, tail.end())
    except ValueError:
        pass
    if part := _PART_HEAD.search(text, near, start):
        length, last = (3, 3 * int(part[1])) if part[1] else (6, 6 * int(part[2]))
        ends = DateInterval.of(number, last - length + 1).earliest, DateInterval.of(number, last).latest
        return DateMention(DateInterval(*ends), part.start(), end)
    if _NOT_A_YEAR_HEAD.search(text, near, start) or _MEASURE.match(text, end):
        return None
    counted = _COUNTED_AFTER_IN if _TIME_HEAD.search(text, near, start) else _COUNTED
    return None if counted.match(text, end) else DateMention(DateInterval.of(number), start, end)


_SUSPECT = re.compile(r"[A-Z](?:[a-z]*+[A-Z]|(?<=\d.)|(?<= v .)|(?<= v\. .)|(?<=[a-z] .)[a-z]++ [A-Za-z])")
"""It starts at a capital, which the search can skip to."""
_DOI_START = re.compile(r"\b10\.\d{4}")
_ACRONYM = re.compile(
    r"(?<![\w\-])(?:[a-z]{2,4}-)?(?:\d?[A-Z][a-z]*[A-Z]|\d[A-Z])[A-Za-z\d]*(?:[\-‐‑–][A-Z\d][A-Za-z\d]*)*"
    r"(?: [A-Z]{2,}[A-Z\d\-]*\b)*(?: \d{1,4}\b(?![.,]\d|%|-))?"
)
_STUDY = r"(?:trial|study|programme|program|cohort|registry|survey|poll)"
_STUDY_AFTER = re.compile(rf"(?: phase \w+| outcomes?| pivotal)? {_STUDY}(s?)\b", re.I)
_STUDY_BEFORE = re.compile(rf"\b(?:{_STUDY}s?|studies)(?: called| named| such as| like|,)? \(?$", re.I)
_REPORTS = re.compile(
    r"(?:['’]s)? (?:also |already |had |has |both )?(?:show(?:ed|s|n)|found|demonstrated|reported|failed|"
    r"missed|met|proved|confirmed|established|succeeded|enrolled|was (?:positive|negative|stopped|halted)|"
    r"results?|data|failure|success)\b"
)
_PLACE_BEFORE = re.compile(r"\b(?:in|like|unlike|from|after|see|cf\.) $", re.I)
_PLACE_AFTER = re.compile(r"\s*(?:[,.;:)]|$)| (?:and|or|the|with|where|which|was|were|is|it|a)\b")
_CITED = re.compile(
    r"\b(?P<name>[A-Z][^\W\d_]+)(?: et al\b| and colleagues\b| (?:and|&) [A-Z][a-z]+,? \(?(?:19|20)\d\d\b)"
    r"|\b(?P<parties>[A-Z][a-z]+ v\.? [A-Z][a-z]+)"
    r"|\b(?:NCT ?|PMID:? ?|ISRCTN ?)(?P<number>\d{5,})|\b(?P<doi>10\.\d{4,9}/[^\s,;)]*\w)"
    r"|\b[Tt]he (?!Phase)(?P<title>(?:[A-Z][a-z’']+ ){1,5})(?:Study|Trial|Survey|Cohort|Registry)\b"
    rf"|\b[Tt]he (?!Phase)(?P<place>[A-Z][a-z]+(?<!an)(?<!ese)(?<!ish)(?<!ch)(?<!ic)) {_STUDY}\b"
)
_EVERYDAY = frozenset(
    {"RCT", "US", "USA", "UK", "EU", "UN", "FDA", "EMA", "NIH", "WHO", "COVID", "PK", "POC"}
)


class StudyMention(NamedTuple):
    name: str
    start: int
    end: int


def studies_in(text: str) -> list[StudyMention]:
    """Studies, papers and rulings cited by name. An abbreviation counts only where it is used as one."""
    if not (_SUSPECT.search(text) or " et al" in text or ("10." in text and _DOI_START.search(text))):
        return []
    found = [StudyMention(each[0], *each.span()) for each in _ACRONYM.finditer(text) if _names_a_study(each)]
    found += [StudyMention(each[each.lastgroup or 0].strip(), *each.span()) for each in _CITED.finditer(text)]
    return sorted(found, key=lambda mention: mention.start)


def _names_a_study(found: re.Match[str]) -> bool:
    text, name, (start, end) = found.string, found[0], found.span()
    stem = max(re.findall("[A-Za-z]+", name), key=len)
    if stem.upper() in _EVERYDAY or re.fullmatch(r"[IVX]+[ab]?|[A-Z]+s", stem):
        return False
    vowels = sum(letter in "AEIOUY" for letter in stem.upper())
    numbered = re.search(r"[\- ](?:\d+|[IV]+)$", name) is not None
    # Studies are named to be said aloud, which most abbreviations cannot be.
    sayable = len(stem) >= 5 - numbered and vowels >= max(2 - numbered, len(stem) / 4)
    near = max(0, start - 24)
    if noun := _STUDY_AFTER.match(text, end):
        definite = re.search(r"\bthe (?:[\w\-]+ ){0,2}$", text[near:start], re.I) is not None
        return sayable or (definite and not noun[1] and len(name) >= 3 - name[0].isdigit())
    if not sayable:
        return False
    if _REPORTS.match(text, end) or _STUDY_BEFORE.search(text, near, start):
        return True
    return bool(_PLACE_BEFORE.search(text, near, start) and _PLACE_AFTER.match(text, end))
