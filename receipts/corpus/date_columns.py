"""Read dates as people write them, in the light of the others in their column."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

from receipts.domain.dates import AmbiguousDateError, DateInterval

_YEAR_LAST = re.compile(r"(\d\d?)[\s./\-–]+(\d\d?)[\s./\-–]+\d{4}\b")
_SHORT_YEAR = re.compile(r"(\d\d?[\s./-]+)?(\d\d?|[A-Za-z]{3,9})[\s./'’-]+\d\d")
_PART_OF_YEAR = re.compile(r"(?:(\d{4})[\s/-]*)?(?:([QH])([1-4])|([1-4])([QH]))(?:[\s/-]*(\d{4}))?", re.I)
# Five figures cover 1927 to 2099, and cannot be taken for a year.
_SERIAL = re.compile(r"([1-6]\d{4}|7[0-2]\d{3})([.,]\d+)?")
_SERIAL_ZERO = date(1899, 12, 30)
_LONGEST = 60


@dataclass(frozen=True)
class DateColumn:
    day_first: bool | None
    """How to read `03/04/2015`. None if nothing settles it."""
    remedy: str
    """What to tell the user when nothing does."""
    stated: bool = False
    """The user gave the order, so a date that contradicts it is a fault."""

    @classmethod
    def of(cls, values: Iterable[str], remedy: str, day_first: bool | None = None) -> Self:
        """Study a column. `25/11/2014` settles its order, unless another date has it the other way."""
        if day_first is not None:
            return cls(day_first, remedy, stated=True)
        pairs = [(int(found[1]), int(found[2])) for found in map(_YEAR_LAST.match, values) if found]
        orders = {first > 12 for first, second in pairs if (first > 12) != (second > 12)}
        return cls(orders.pop() if len(orders) == 1 else None, remedy)

    def read(self, text: str) -> DateInterval:
        """Return a cell's date. Raises ValueError, naming the cause, unless it is certainly one date."""
        if len(text) > _LONGEST:
            raise ValueError(f"{text[:_LONGEST]!r}… is not a date")
        if serial := _SERIAL.fullmatch(text):
            return DateInterval.parse(_SERIAL_ZERO + timedelta(days=int(serial[1])))
        if part := _part_of_year(text):
            return part
        if _SHORT_YEAR.fullmatch(text):
            raise ValueError(f"{text!r} has no four-figure year; write the year in full, as in 2015-03-04")
        try:
            return DateInterval.parse(text.removesuffix(".0"), day_first=self.day_first)
        except AmbiguousDateError as error:
            raise ValueError(
                f"{text!r} is ambiguous: it could be day first or month first, and its column does not "
                f"settle which; {self.remedy}"
            ) from error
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
