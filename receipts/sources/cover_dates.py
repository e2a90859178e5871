"""Read the dates that journals print on their covers, such as `1998 Dec-1999 Jan` or `Summer 2011`."""

import re
from collections.abc import Sequence
from contextlib import suppress

from receipts.domain.dates import MONTHS, DateInterval
from receipts.sources.dating import covering

_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")
_SHORT_SPAN = re.compile(r"(\d\d)(\d\d)\s*[-–/]\s*(\d\d)")
_TWO_MONTHS = re.compile(r"(\d{4})([\s/-])(\d\d?)(?!\2)[-–/](\d\d?)")
# First and last month, counted from January of the year named. They are wide, since publishers differ.
_SEASONS = {"spring": (2, 6), "summer": (5, 9), "fall": (8, 12), "autumn": (8, 12), "winter": (0, 15)}


def cover_date(text: str) -> DateInterval | None:
    """Return every day that a cover date may mean. None if it names no year."""
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text.strip().lower())
    years = [int(year) for year in _YEAR.findall(text)]
    if not years:
        return None
    if (span := _SHORT_SPAN.fullmatch(text)) and int(span[3]) > max(12, int(span[2])):
        years.append(int(span[1] + span[3]))
    with suppress(ValueError):
        if (months := _TWO_MONTHS.fullmatch(text)) and int(months[4]) <= 12:
            return covering(*(DateInterval.of(years[0], int(month)) for month in months.group(3, 4)))
    with suppress(ValueError):
        if not re.search(r"[a-z].*[-–/]|[-–/].*[a-z]", text):
            return DateInterval.parse(text)
    with suppress(ValueError):
        return _between_ends(_YEAR.sub(" ", text), min(years), max(years))
    return covering(*map(DateInterval.of, years))


def names_months(text: str) -> bool:
    """Return whether a text names a month or a season."""
    return any(word in MONTHS or word in _SEASONS for word in re.findall("[a-z]+", text.lower()))


def unpadded(when: DateInterval) -> DateInterval:
    """Widen the 1st of a month to that month, and 1 January to that year, since exporters pad dates so."""
    day = when.earliest
    is_padded = day == when.latest and day.day == 1
    return DateInterval.of(day.year, day.month if day.month > 1 else None) if is_padded else when


def agreed(dates: Sequence[DateInterval]) -> DateInterval | None:
    """Return the interval that covers the dates. A bare year or month yields to a date within it."""

    def is_refined(one: DateInterval) -> bool:
        year, month = one.earliest.year, one.earliest.month
        is_bare = one in (DateInterval.of(year), DateInterval.of(year, month))
        return is_bare and any(other != one == covering(one, other) for other in dates)

    return covering(*(one for one in dates if not is_refined(one))) if dates else None


def _between_ends(rest: str, first_year: int, last_year: int) -> DateInterval:
    """Return the days between two ends. `rest` is the date without its years: `nov- feb`, `dec 23-30`."""
    ends = [re.findall(r"[a-z]+|\d+", end) for end in re.split(r"[-–/]", rest)]
    ends = [end for end in ends if end]
    if not ends:
        raise ValueError("no month")
    start, end = ends[0], ends[-1]
    if len(end) == 1 and end[0].isdigit() and start[-1].isdigit():
        end = [start[0], *end]
    first, last = _days(start, first_year), _days(end, last_year)
    if last.latest < first.earliest:
        # `1998 Dec-Jan` does not say which of its months the year belongs to.
        first, last = _days(start, first_year - 1), _days(end, last_year + 1)
    return DateInterval(first.earliest, last.latest)


def _days(words: list[str], year: int) -> DateInterval:
    name, *day = words
    if name in _SEASONS:
        first, last = (DateInterval.of(year + (n - 1) // 12, (n - 1) % 12 + 1) for n in _SEASONS[name])
        return DateInterval(first.earliest, last.latest)
    if name not in MONTHS or len(day) > 1:
        raise ValueError("no month")
    return DateInterval.of(year, MONTHS[name], int(day[0]) if day else None)
