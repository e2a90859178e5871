"""Read the figures in a text, each with its unit and precision, and work out what they imply.

Among fifty numbers some pair gives almost any two-digit figure. So only figures that stand together are
combined, only in ways that fit their units, and only for a figure that is worded as that kind of sum.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

PERCENT, POINTS, FOLD = "%", "points", "fold"
DAYS_IN = {"hour": 1 / 24, "day": 1.0, "week": 7.0, "month": 30.44, "year": 365.25}

_NUMBER_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"""
_VALUES = dict(zip(_NUMBER_WORDS.split(), [*range(20), *range(20, 100, 10)], strict=True))
_SCALES = {"thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9, "trillion": 1e12}
_UNITS = dict.fromkeys(["time", "x", "×"], FOLD) | dict.fromkeys(["percentagepoint", "point", "pp"], POINTS)
_UNITS["percent"] = PERCENT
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
    r"(?P<ceiling>\b(?:under|below|less than|fewer than)|[<≤])|\b(?:about|around|roughly|approximately|"
    r"nearly|almost|some|close to|near)|[~≈])\s?[+\-−$€£]?(?:an? |[\d.,]+%?(?:[\-–]| to ))?$",
    re.I,
)
_NEAR = 60
_ASIDE = re.compile(
    r"± ?[\d.]+|(?<=\d )[(\[][\-−+]?[\d.]+%?(?: to ?|, |[\-–])[\-−+]?[\d.]+%?[)\]]|"
    r"\b9\d% (?:CI|confidence|credible|interval)[^;)\]]{0,40}|\b[Pp] ?[=<>≤≥] ?[\d.]+|\b(?:19|20)\d\d\b"
)
"""Errors, ranges, P values and years, which would otherwise stand between an estimate and its counterpart."""
_CHANGE = r"improv|benefit|advantage|relative|effect|better|worse|change|differ"
_DOWN = r"reduc|lower|less|fewer|shorter|decreas|\bcut|drop|\bf[ae]ll|slow|down|declin|shr[iau]nk|below|loss"
_UP = r"more\b|higher|greater|longer|increas|gain|\br[io]se|rais|fast|exten|excess|extra|\bup\b|gr[eo]w|above"
_GAP = r"gap|margin|absolute|adjusted|\bnet\b|\bover\b|\bby\b|lead|ahead|point"
_WORDED_AS = {
    "fall": f"{_DOWN}|halv|{_CHANGE}",
    "rise": f"{_UP}|{_CHANGE}",
    "difference": f"{_DOWN}|halv|{_UP}|{_CHANGE}|{_GAP}",
    "ratio": r"ratio|\b[HOR]R\b|relative|fold|times|twice|doubl|tr[ie][pb]l|quadr|\dx|×|factor",
    "rest": r"\bno[tn]?\b|n['’]t|never|without|remain|\brest\b|other|\bso\b|leav|free|stay",
}
_LOOSENESS = 0.15
"""How far off a figure of speech, such as `a third` or `doubled`, may be, as a share of its value."""


class Value(NamedTuple):
    """An amount that a text gives or implies."""

    amount: float
    unit: str
    operation: str = "stated"
    """`stated`, `share`, `total`, or one of `_WORDED_AS`."""
    slack: float = 0.0


class Figure(NamedTuple):
    """A number in a text."""

    value: float
    """Without its sign: a fall of 3 and a change of -3 are one figure."""
    unit: str
    """`%`, `points`, `fold`, a key of `DAYS_IN`, or empty."""
    step: float
    """The place of its last digit: 0.1 for 5.7."""
    text: str
    start: int
    end: int
    spelled: bool = False

    @property
    def is_count(self) -> bool:
        return not self.unit and self.step >= 1

    @property
    def is_time(self) -> bool:
        return self.unit in DAYS_IN

    @property
    def digits(self) -> int:
        """How many of its digits are significant."""
        return len(str(round(self.value / self.step)).rstrip("0"))

    @property
    def written(self) -> str:
        return self.text[self.start : self.end]

    @property
    def qualifier(self) -> re.Match[str] | None:
        """The word before it that makes it rough, such as `about` or `over`."""
        return _BOUND.search(self.text, max(0, self.start - 24), self.start)

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest value that a writer might fairly have put in this way."""
        value, step, slack, qualifier = self.value, self.step, self.step / 2 + 1e-9, self.qualifier
        place = step * 10 ** (len(str(round(value / step))) - self.digits)
        if qualifier is None:
            slack = max(slack, min(place / 2, value / 20) if self.is_count and value >= 100 else 0)
        elif qualifier["floor"]:
            return value - slack, value + min(place, max(value / 2, step))
        elif qualifier["ceiling"]:
            return value - min(place, max(value / 4, step)), value + slack
        else:
            slack = max(slack, min(place / 2, value / 8), value / 25 if value % 5 == 0 else 0)
        return value - slack, value + slack

    def is_probability(self, probability: float | None) -> bool:
        """Return whether it could stand for a probability, or for its complement."""
        if probability is None or not (self.unit == PERCENT or (not self.unit and self.value < 1)):
            return False
        (low, high), scale = self.bounds, 100 if self.unit else 1
        return any(low <= scale * chance <= high for chance in (probability, 1 - probability))

    def fits(self, values: Iterable[Value]) -> bool:
        """Return whether it could stand for one of the values."""
        low, high = self.bounds
        if self.spelled and self.unit in (PERCENT, FOLD):
            low, high = min(low, self.value * (1 - _LOOSENESS)), max(high, self.value * (1 + _LOOSENESS))
        first, last = max(0, self.start - _NEAR), self.end + _NEAR // 2
        return any(
            low - value.slack <= value.amount <= high + value.slack
            and self._has_like_unit(value)
            and re.compile(_WORDED_AS.get(value.operation, ""), re.I).search(self.text, first, last)
            for value in values
        )

    def _has_like_unit(self, value: Value) -> bool:
        units = self.unit, value.unit
        if value.unit == self.unit or units in ((POINTS, ""), (POINTS, PERCENT)):
            return True
        if units == ("", FOLD):
            return self.step < 1
        if value.slack or "" not in units or value.operation not in ("stated", "difference"):
            return False
        # Writers and tables often leave a unit out, but a count is no percentage.
        if value.amount % 1:
            return self.step < 1 or value.unit != PERCENT
        return value.amount == self.value and PERCENT not in units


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


def every_figure(text: str) -> list[Figure]:
    """Return the numbers, and the figures of speech: `a third` is 33%, `doubled` 2-fold, `a year` 1 year."""
    spoken = [
        (100 * _VALUES.get((each[1] or "").lower(), 1) / _SHARES[(each[2] or each[3]).lower()], PERCENT, each)
        for each in _SHARE.finditer(text)
    ]
    spoken += [(_MULTIPLES[(each[1] or each[2]).lower()], FOLD, each) for each in _MULTIPLE.finditer(text)]
    spoken += [(1, each[1], each) for each in _ONE_PERIOD.finditer(text)]
    return figures_in(text) + [Figure(value, unit, 1, text, *at.span(), True) for value, unit, at in spoken]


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
    unit = re.sub(r"[ \-]|s$", "", (found["unit"] or "").lower())
    unit = _UNITS.get(unit, unit)
    is_ordinal = re.match(r"(?:s|st|nd|rd|th)\b", text[found.end() : found.end() + 3])
    if is_ordinal or (not unit and step == 1 and value < 100 and _LABELLED.search(text, near, start)):
        return None
    if not unit and step == 1 and value < 1000 and (period := _PERIOD_BEFORE.search(text, near, start)):
        unit = period[1].lower()
    return Figure(value * scale, unit, step * scale, text, start, found.end(), spelled=not digits)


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


@lru_cache(maxsize=512)
def stated_values(text: str) -> tuple[Value, ...]:
    """Return the figures of a text, with each length of time in the other units too."""
    values = []
    for figure in every_figure(text):
        values.append(Value(figure.value, figure.unit))
        for unit, days in DAYS_IN.items() if figure.is_time else ():
            if unit != figure.unit and (amount := figure.value * DAYS_IN[figure.unit] / days) >= 1:
                values.append(Value(amount, unit, slack=amount / 12))
    return tuple(values)


@lru_cache(maxsize=512)
def worked_values(passage: str, neighbours: int = 2) -> tuple[Value, ...]:
    """Return what one step of arithmetic gives from the figures of a passage."""
    return tuple(combined(figures_in(_ASIDE.sub(" ", passage)), neighbours))


def combined(figures: Sequence[Figure], neighbours: int = 2) -> Iterator[Value]:
    """Yield the complements of figures, and the differences, ratios, shares and totals of like neighbours."""
    groups: dict[tuple[str, bool], list[float]] = {}
    for figure in figures:
        groups.setdefault((figure.unit, figure.is_count), []).append(figure.value)
        if figure.is_time:
            yield Value(figure.value * DAYS_IN[figure.unit], "day", "total")
        elif figure.unit == PERCENT:
            yield Value(100 - figure.value, PERCENT, "rest")
            yield Value(1 - figure.value / 100, FOLD, "ratio")
        elif figure.unit == FOLD or (not figure.unit and figure.step < 1 and figure.value < 3):
            yield Value(abs(1 - figure.value) * 100, PERCENT, "fall" if figure.value < 1 else "rise")
    for (unit, are_counts), amounts in groups.items():
        for index, first in enumerate(amounts):
            for second in amounts[index + 1 : index + 1 + neighbours]:
                yield from _from_two(min(first, second), max(first, second), unit, are_counts)
            if are_counts:
                yield from (Value(sum(amounts[index:end]), "", "total") for end in (index + 3, index + 4))


def _from_two(low: float, high: float, unit: str, are_counts: bool) -> Iterator[Value]:
    # Figures have no sign, so the gap between a fall and a rise is their sum.
    yield from (Value(gap, unit, "difference") for gap in (high - low, high + low))
    if low == 0:
        return
    yield Value(100 * low / high, PERCENT, "share" if are_counts else "fall")
    if are_counts:
        yield Value(100 - 100 * low / high, PERCENT, "rest")
        yield Value(high - low, "", "rest")
        yield Value(high + low, "", "total")
    yield from (Value(ratio, FOLD, "ratio") for ratio in (high / low, low / high))
    yield Value(100 * (high - low) / high, PERCENT, "fall")
    yield Value(100 * (high - low) / low, PERCENT, "rise")
