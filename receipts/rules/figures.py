"""Read the figures in a text, each with its unit and the precision to which it is stated."""

import re
from typing import NamedTuple

PERCENT, POINTS, FOLD = "%", "points", "fold"
DAYS_IN = {"hour": 1 / 24, "day": 1.0, "week": 7.0, "month": 30.44, "year": 365.25}

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(_ONES.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), 2)
}
_SCALES = {"thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9, "trillion": 1e12}
_SHARES = {"half": 2, "halv": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_MULTIPLES = {"doubl": 2, "twice": 2, "tripl": 3, "trebl": 3, "quadrupl": 4}
_SPELLED = "|".join(sorted(_VALUES, key=len, reverse=True))

_DIGITS = r"(?:\d{1,3}(?:[,\u2009\u202f]\d{3})+(?!\d)|\d+|(?=\.\d))(?:[.·]\d+)?"
_FIGURE = re.compile(
    rf"(?<![\w.·])(?:(?P<digits>(?=[\d.]\d|\d){_DIGITS})(?:(?P<k>k|bn)\b)?"
    rf"|(?P<spelled>(?:{_SPELLED}|a(?= hundred| thousand))"
    rf"(?:(?:[ \-]|(?<=hundred) and )(?:{_SPELLED}|hundred|thousand)\b)*)\b)"
    r"(?: (?P<scale>thousand|million|billion|trillion)\b)?"
    r"(?:[ \-‐‑\u00a0\u2009\u202f]?(?:(?:more|fewer|extra|additional) )?"
    r"(?P<unit>%|(?:percentage[ \-]points?|per ?cent|pp|points?|fold|times|x|hours?|days?|weeks?|months?|"
    r"years?)\b|×))?",
    re.I,
)
_SHARE = re.compile(
    r"\b(?:(one|two|three|four|a)[ \-](third|quarter|fifth|tenth)s?|(half|halv)(?:e[ds]?|ing)?)\b(?! a |-)",
    re.I | re.A,
)
_MULTIPLE = re.compile(
    r"\b(doubl|tripl|trebl|quadrupl)(?:e[ds]?|ing)\b(?![ \-](?:blind|neg|dig))|\b(twice)(?= as| the| that)",
    re.I | re.A,
)
_LABELLED = re.compile(
    r"(?:\b(?:phase|stage|type|grade|class|part|table|figure|version|tier|round|source|claim|study|trial)s? |"
    r"\[|\bS\d+[\-–])$",
    re.I,
)
_ONE_PERIOD = re.compile(r"\b(?:a|per|first) (day|week|month|year)\b")
_IN_A_NAME = re.compile(r"(?:[A-Z]\w*[A-Z]\w*|\b[A-Z]|[a-z]{5}in|[a-z]ase)[\-‐‑]$|\b[A-Z]{2,}[a-z]*\($")
_PERIOD_BEFORE = re.compile(r"\b(hour|day|week|month|year)s? $", re.I)
_LEVEL = re.compile(r"\s?(?:CI|confidence|credible|interval)\b")
_LINK = re.compile(r"\s?(?:[\-–—/,]|to|and|or|vs\.?|versus|against|compared (?:with|to))\s?")
_BOUND = re.compile(
    r"(?:(?P<floor>\b(?:over|above|more than|at least|exceed\w*)|[>≥])|"
    r"(?P<ceiling>\b(?:under|below|less than|"
    r"fewer than)|[<≤])|\b(?:about|around|roughly|approximately|nearly|almost|some|close to|near)|"
    r"[~≈])\s?[+\-−$€£]?(?:an? |[\d.,]+%?(?:[\-–]| to ))?$",
    re.I,
)


class Figure(NamedTuple):
    """A number in a text."""

    value: float
    """Without its sign: a fall of 3 and a change of -3 are one figure."""
    unit: str
    """`%`, `points`, `fold`, a key of `DAYS_IN`, or empty."""
    step: float
    """The place of its last digit: 0.1 for 5.7."""
    start: int
    end: int
    spelled: bool = False

    @property
    def is_count(self) -> bool:
        return not self.unit and self.step >= 1

    @property
    def digits(self) -> int:
        """How many of its digits are significant."""
        return len(str(round(self.value / self.step)).rstrip("0"))


def figures_in(text: str) -> list[Figure]:
    """Return the numbers in digits or words, but not those of `AB-201`, `S2`, `phase 3` or `95% CI`."""
    figures = [figure for found in _FIGURE.finditer(text) if (figure := _read(found))]
    for index in range(len(figures) - 2, -1, -1):
        figure, following = figures[index : index + 2]
        if not figure.unit and following.unit and _LINK.fullmatch(text, figure.end, following.start):
            is_year = figure.is_count and 1900 <= figure.value < 2100
            # In `100 of 171, 58%` the whole is a count.
            is_whole = text.endswith((" of ", "/"), 0, figure.start) and text[figure.end] == "," and index > 0
            if not (is_year or is_whole or _LEVEL.match(text, following.end)):
                figures[index] = figure._replace(unit=following.unit)
    return [figure for figure in figures if not _LEVEL.match(text, figure.end)]


def figures_of_speech(text: str) -> list[Figure]:
    """Return the figures given without a number: `a third` is 33%, `doubled` 2-fold and `a year` 1 year."""
    spoken = [
        (100 * _VALUES.get((each[1] or "").lower(), 1) / _SHARES[(each[2] or each[3]).lower()], PERCENT, each)
        for each in _SHARE.finditer(text)
    ]
    spoken += [(_MULTIPLES[(each[1] or each[2]).lower()], FOLD, each) for each in _MULTIPLE.finditer(text)]
    spoken += [(1, each[1], each) for each in _ONE_PERIOD.finditer(text)]
    return [Figure(value, unit, 1, *each.span(), spelled=True) for value, unit, each in spoken]


def is_rough(figure: Figure, text: str) -> bool:
    """Return whether a figure follows a word such as `about` or `over`."""
    return _BOUND.search(text, max(0, figure.start - 24), figure.start) is not None


def stands_for(figure: Figure, text: str) -> tuple[float, float]:
    """Return the least and the greatest value that a writer might fairly have put in this way."""
    value = figure.value
    slack = figure.step / 2 + 1e-9
    place = figure.step * 10 ** (len(str(round(value / figure.step))) - figure.digits)
    bound = _BOUND.search(text, max(0, figure.start - 24), figure.start)
    if bound is None:
        slack = max(slack, min(place / 2, value / 20) if figure.is_count and value >= 100 else 0)
        return value - slack, value + slack
    if bound["floor"]:
        return value - slack, value + min(place, max(value / 2, figure.step))
    if bound["ceiling"]:
        return value - min(place, max(value / 4, figure.step)), value + slack
    slack = max(slack, min(place / 2, value / 8), value / 25 if value % 5 == 0 else 0)
    return value - slack, value + slack


def _read(found: re.Match[str]) -> Figure | None:
    text, start = found.string, found.start()
    near = max(0, start - 14)
    if digits := found["digits"]:
        if text[start - 1 : start] in ("-", "‐", "‑", "(") and _IN_A_NAME.search(text, near, start):
            return None
        if len(digits) > 20 or (not found["unit"] and text[found.end() : found.end() + 1].isupper()):
            return None
        whole, _, decimals = re.sub(r"[^\d.]", "", digits.replace("·", ".")).partition(".")
        value, step = float(f"{whole or 0}.{decimals}"), 10.0 ** -len(decimals)
    else:
        value, step = _spelled_value(found["spelled"]), 1.0
    scale = _SCALES.get((found["scale"] or found["k"] or "").lower(), 1)
    unit = _unit(found["unit"] or "")
    is_ordinal = re.match(r"(?:s|st|nd|rd|th)\b", text[found.end() : found.end() + 3])
    if is_ordinal or (not unit and step == 1 and value < 100 and _LABELLED.search(text, near, start)):
        return None
    if not unit and step == 1 and value < 1000 and (period := _PERIOD_BEFORE.search(text, near, start)):
        unit = period[1].lower()
    return Figure(value * scale, unit, step * scale, start, found.end(), spelled=not digits)


def _spelled_value(words: str) -> float:
    total = group = 0.0
    for word in re.findall("[a-z]+", words.lower())[:12]:
        if word == "hundred":
            group = max(group, 1) * 100
        elif word == "thousand":
            total, group = total + max(group, 1) * 1000, 0
        else:
            group += _VALUES.get(word, 0)
    return total + group


def _unit(written: str) -> str:
    written = written.lower()
    if written in ("fold", "times", "x", "×"):
        return FOLD
    if "point" in written or written == "pp":
        return POINTS
    return PERCENT if written in ("%", "percent", "per cent") else written.removesuffix("s")
