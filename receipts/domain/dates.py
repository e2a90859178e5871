"""Read and compare dates. A date is an interval of days, and is never padded or defaulted."""

import calendar
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum
from functools import lru_cache
from typing import Any, Self

from pydantic_core import core_schema

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name: number for number, name in enumerate(_MONTH_NAMES.split(), 1)}
MONTHS = _MONTHS | {name[:3]: number for name, number in _MONTHS.items()} | {"sept": 9}

_CLOCK = re.compile(r"[T ]\d{1,2}:\d\d(:\d\d(\.\d+)?)?\s?([AP]M)?\s?(Z|UTC|[+-]\d\d(:?\d\d)?)?$", re.I)
_RANGE = re.compile(r"(\d{4}(?:-\d\d){0,2})/(\d{4}(?:-\d\d){0,2})")
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b", re.I)
_YEAR_LAST = re.compile(r"(\d\d?)[\s./\-–]+(\d\d?)[\s./\-–]+\d{4}\b")
_SHORT_YEAR = re.compile(r"(\d\d?[\s./-]+)?(\d\d?|[A-Za-z]{3,9})[\s./'’-]+\d\d")
_PART_OF_YEAR = re.compile(r"(?:(\d{4})[\s/-]*)?(?:([QH])([1-4])|([1-4])([QH]))(?:[\s/-]*(\d{4}))?", re.I)
# Excel counts days. Five figures cover 1927 to 2099, and cannot be taken for a year.
_SERIAL = re.compile(r"([1-6]\d{4}|7[0-2]\d{3})([.,]\d+)?")


class AmbiguousDateError(ValueError):
    """The day and the month could be read either way round."""


class Timing(StrEnum):
    """How a source's date stands to a decision date."""

    BEFORE = "before"
    TOO_LATE = "too_late"
    UNDATED = "undated"


@dataclass(frozen=True, order=True)
class DateInterval:
    """The days on which something may have happened: `2004` is all of 2004."""

    earliest: date
    latest: date

    def __post_init__(self) -> None:
        if self.earliest > self.latest:
            raise ValueError(f"the interval ends ({self.latest}) before it starts ({self.earliest})")

    @classmethod
    def of(cls, year: int, month: int | None = None, day: int | None = None) -> Self:
        """Return a whole year, a whole month or one day."""
        if month is None:
            return cls(date(year, 1, 1), date(year, 12, 31))
        if day is None:
            return cls(date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1]))
        return cls(date(year, month, day), date(year, month, day))

    @classmethod
    def parse(cls, value: object, *, day_first: bool | None = None) -> "DateInterval":
        """Read `2015`, `2015-03`, `2015-03-04`, `Mar 2015`, `4 March 2015` or `2014-11/2015-02`.

        `03/04/2015` needs `day_first`. A time of day is dropped. Anything else is a ValueError.
        """
        return value if isinstance(value, DateInterval) else _read(str(value), day_first)

    def __str__(self) -> str:
        first = self.earliest
        if first == self.latest:
            return first.isoformat()
        if self == self.of(first.year):
            return str(first.year)
        if self == self.of(first.year, first.month):
            return f"{first:%Y-%m}"
        return f"{first}/{self.latest}"

    def is_before(self, other: "DateInterval") -> bool:
        """Return whether this is before `other` whichever days the two intervals stand for."""
        return self.latest < other.earliest

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: Any, _handler: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(
            cls.parse,
            json_schema_input_schema=core_schema.str_schema(),
            serialization=core_schema.to_string_ser_schema(when_used="always"),
        )


def timing(published: DateInterval | None, decision: DateInterval) -> Timing:
    """Return whether a source is before a decision, too late for it, or not provably either."""
    if published is None:
        return Timing.UNDATED
    if published.is_before(decision):
        return Timing.BEFORE
    return Timing.TOO_LATE if published.earliest >= decision.latest else Timing.UNDATED


@lru_cache(maxsize=16_384)
def _read(written: str, day_first: bool | None) -> DateInterval:
    text = " ".join(written.split())
    if ends := _RANGE.fullmatch(text):
        return DateInterval(_read(ends[1], None).earliest, _read(ends[2], None).latest)
    if (parts := _year_month_day(text, day_first)) and 1000 <= parts[0] < 3000:
        with suppress(ValueError):
            return DateInterval.of(*parts)
    raise ValueError(f"{text!r} is not a date; write it as 2015, 2015-03 or 2015-03-04")


def _year_month_day(text: str, day_first: bool | None) -> list[int] | None:
    words = re.split(r"[\s,./\-–]+", _ORDINAL.sub("", _CLOCK.sub("", text)).lower().rstrip(". ,"))
    if len(words) == 1 and re.fullmatch(r"\d{8}", words[0]):
        words = [words[0][:4], words[0][4:6], words[0][6:]]
    years = [word for word in words if re.fullmatch(r"\d{4}", word)]
    months = [MONTHS[word] for word in words if word in MONTHS]
    small = [int(word) for word in words if re.fullmatch(r"\d\d?", word)]
    if len(years) != 1 or len(months) > 1 or not len(words) == 1 + len(months) + len(small) <= 3:
        return None
    year = int(years[0])
    if len(small) < 2 or words[0] == years[0]:
        return [year, *months, *small]
    first, second = small
    if day_first is None:
        if first != second and max(small) <= 12:
            raise AmbiguousDateError(f"{text!r} could be day first or month first; write it as YYYY-MM-DD")
        day_first = first > 12
    return [year, second, first] if day_first else [year, first, second]


class DateColumn:
    """A reader of dates as people write them, in the light of the others in their column.

    `25/11/2014` settles how to read `03/04/2015`, unless another date has it the other way. `remedy` is what
    to tell the user when nothing does. If `day_first` is stated, a date that contradicts it is a fault.
    """

    def __init__(self, values: Iterable[str], remedy: str, day_first: bool | None = None) -> None:
        pairs = [(int(found[1]), int(found[2])) for found in map(_YEAR_LAST.match, values) if found]
        orders = {first > 12 for first, second in pairs if (first > 12) != (second > 12)}
        self.remedy, self.stated = remedy, day_first is not None
        self.day_first = orders.pop() if len(orders) == 1 and not self.stated else day_first

    def read(self, text: str) -> DateInterval:
        """Return a cell's date. Raises ValueError, naming the cause, unless it is certainly one date."""
        if len(text) > 60:
            raise ValueError(f"{text[:60]!r}… is not a date")
        if serial := _SERIAL.fullmatch(text):
            return DateInterval.parse(date(1899, 12, 30) + timedelta(days=int(serial[1])))
        if part := _part_of_year(text):
            return part
        if _SHORT_YEAR.fullmatch(text):
            raise ValueError(f"{text!r} has no four-figure year; write the year in full, as in 2015-03-04")
        try:
            return DateInterval.parse(text.removesuffix(".0"), day_first=self.day_first)
        except AmbiguousDateError as error:
            cause = "it could be day first or month first, and its column does not settle which"
            raise ValueError(f"{text!r} is ambiguous: {cause}; {self.remedy}") from error
        except ValueError as error:
            if self.stated and _YEAR_LAST.match(text):
                order = "day" if self.day_first else "month"
                raise ValueError(f"{text!r} is not a date with the {order} first") from error
            raise


def _part_of_year(text: str) -> DateInterval | None:
    """Read a calendar quarter or half: `Q3 2015`, `2015-Q3`, `1H 2016`."""
    found = _PART_OF_YEAR.fullmatch(text)
    if found is None or bool(found[1]) == bool(found[6]):
        return None
    year, number = int(found[1] or found[6]), int(found[3] or found[4])
    months = 3 if (found[2] or found[5]).upper() == "Q" else 6
    if number * months > 12:
        return None
    first, last = DateInterval.of(year, (number - 1) * months + 1), DateInterval.of(year, number * months)
    return DateInterval(first.earliest, last.latest)
