"""A date is an interval of days. It is never padded or defaulted."""

import calendar
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import lru_cache
from typing import Any, Self

from pydantic_core import core_schema

_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {
    spelling: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for spelling in (name, name[:3])
} | {"sept": 9}

_CLOCK = re.compile(r"[T ]\d{1,2}:\d\d(:\d\d(\.\d+)?)?\s?([AP]M)?\s?(Z|UTC|[+-]\d\d(:?\d\d)?)?$", re.I)
_RANGE = re.compile(r"(\d{4}(?:-\d\d){0,2})/(\d{4}(?:-\d\d){0,2})")
_ISO_DAY = re.compile(r"[12]\d{3}-\d\d-\d\d")
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b", re.I)


class AmbiguousDateError(ValueError):
    """The day and the month could be read either way round."""


class Timing(StrEnum):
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
        if isinstance(value, DateInterval):
            return value
        if isinstance(value, date):
            return cls.of(value.year, value.month, value.day)
        return cls._read(str(value), day_first)

    @classmethod
    @lru_cache(maxsize=16_384)
    def _read(cls, written: str, day_first: bool | None) -> "DateInterval":
        if _ISO_DAY.fullmatch(written):
            with suppress(ValueError):
                return cls(day := date.fromisoformat(written), day)
        text = " ".join(written.split())
        if ends := _RANGE.fullmatch(text):
            return cls(cls.parse(ends[1]).earliest, cls.parse(ends[2]).latest)
        parts = _year_month_day(text, day_first)
        try:
            if parts and 1000 <= parts[0] < 3000:
                return cls.of(*parts)
        except ValueError:
            pass
        raise ValueError(f"{text!r} is not a date; write it as 2015, 2015-03 or 2015-03-04")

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
