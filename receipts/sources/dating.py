"""Decide when a text became public, from date fields of which none means exactly that.

Fields that disagree give the interval that covers them all, so a decision between them finds the
source undated, not early and not late.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from receipts.domain.corpus import Source
from receipts.domain.dates import MONTHS, DateInterval

# A record made this long after its cover date tells when the paper was catalogued, not published.
_BACK_FILE = timedelta(days=366)
_USUAL_ENTRY_DELAY = timedelta(days=31)
# Until December 2008 PubMed did not keep the day of entry apart from a padded cover date.
_FIRST_YEAR_OF_TRUE_ENTRY_DATES = 2009

_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")
_SHORT_SPAN = re.compile(r"(\d\d)(\d\d)\s*[-–/]\s*(\d\d)")
_TWO_MONTHS = re.compile(r"(\d{4})([\s/-])(\d\d?)(?!\2)[-–/](\d\d?)")
# First and last month, counted from January of the year named. They are wide, since publishers differ.
_SEASONS = {"spring": (2, 6), "summer": (5, 9), "fall": (8, 12), "autumn": (8, 12), "winter": (0, 15)}

_RETRACTION_MARK = re.compile(
    r"^\W*(?:retracted(?: article| chapter)?|withdrawn|temporary removal|removed)\s*[:\]]\s*"
    r"|\s*[(\[]retracted(?: article)?\b[^)\]]*[)\]]\.?$",
    re.I,
)
_WORK = r"(?:article|paper|manuscript|preprint|submission)"
_RETRACTION_NOTICE = re.compile(
    rf"\b(?:this {_WORK}|the above {_WORK}.{{0,300}}?) has been (?:retracted|withdrawn|removed)\b"
    rf"|\bha(?:s|ve) (?:retracted|withdrawn) (?:this|their) {_WORK}",
    re.I,
)


class Dated(NamedTuple):
    """An interval, and the fields that it comes from."""

    when: DateInterval | None
    basis: str


class Field(NamedTuple):
    """One date in a record."""

    name: str
    when: DateInterval

    def __str__(self) -> str:
        return self.name


def field(name: str, when: DateInterval | None, written: str = "") -> Field | None:
    """Return a field whose name ends in its value, as `written` if that is given."""
    return Field(f"{name} {written or when}", when) if when else None


def paper(source_id: str, title: str, abstract: str, dated: Dated, url: str, **extras: object) -> Source:
    """Return a paper as a source. A retraction is later: its mark is cut, and its notice undates the text."""
    if _RETRACTION_NOTICE.search(abstract):
        dated = Dated(None, f"{dated.basis}, but the abstract holds a notice of withdrawal of unknown date")
    fields = {"id": source_id, "title": _RETRACTION_MARK.sub("", title), "text": abstract, "url": url}
    known = {name: value for name, value in extras.items() if value}
    return Source.model_validate(fields | {"published": dated.when, "date_basis": dated.basis} | known)


def covering(*intervals: DateInterval) -> DateInterval:
    return DateInterval(min(one.earliest for one in intervals), max(one.latest for one in intervals))


def pubmed_date(cover: Field | None, online: Field | None, entered: Field | None) -> Dated:
    """Date a paper from its cover date, its electronic date and the day on which PubMed made the record."""
    if entered and cover and _is_padded(entered.when, cover.when):
        entered = None
    if online and entered and entered.when.is_before(online.when):
        # Either a print issue came first, or the abstract was in PubMed before the paper was online.
        return pubmed_date(cover, None, entered) if cover else _between(entered, online)
    if online and cover and cover.when.is_before(online.when):
        confirmed = entered and entered.when.latest - online.when.latest <= _USUAL_ENTRY_DELAY
        if not confirmed or _is_back_file(online, cover):
            return _between(cover, online)
    if online:
        return _between(online)
    if not cover:
        return Dated(None, "no publication date")
    if not entered or _is_back_file(entered, cover):
        return _between(cover)
    if entered.when.is_before(cover.when):
        return Dated(entered.when, f"{entered}, ahead of {cover}")
    return Dated(DateInterval(cover.when.earliest, entered.when.latest), f"from {cover} to {entered}")


def crossref_date(issued: Field | None, online: Field | None, created: Field | None) -> Dated:
    """Date a work from its earliest publication date, its online date and its DOI's registration."""
    if not (first := issued or online):
        return Dated(None, "no publication date")
    fields = [first]
    if online and not _is_back_file(online, first):
        fields = [first, online] if first.when.is_before(online.when) else [online]
        # A DOI is often registered some days before its paper appears.
        if created and created.when.latest <= online.when.latest:
            created = None
    if created and not _is_back_file(created, first):
        fields.append(created)
    return _between(*fields)


def agreed_date(pubmed: Source, crossref: Source) -> Dated:
    """Date a paper that both services have: by the narrower interval, or by both if they conflict."""
    first, second = pubmed.published, crossref.published
    if first and second and (first.is_before(second) or second.is_before(first)):
        return Dated(covering(first, second), f"conflict: {pubmed.date_basis}; but {crossref.date_basis}")
    is_narrower = first and (not second or first.latest - first.earliest <= second.latest - second.earliest)
    best = pubmed if is_narrower else crossref
    return Dated(best.published, best.date_basis or "")


def _is_padded(entered: DateInterval, cover: DateInterval) -> bool:
    day = entered.earliest
    is_old_padding = day.year < _FIRST_YEAR_OF_TRUE_ENTRY_DATES and day.day == 1 and day <= cover.latest
    return is_old_padding or day == cover.earliest


def _is_back_file(made: Field, published: Field) -> bool:
    return made.when.earliest - published.when.latest > _BACK_FILE


def _between(*fields: Field) -> Dated:
    whole = covering(*(one.when for one in fields))
    if widest := next((one for one in fields if one.when == whole), None):
        return Dated(whole, widest.name)
    return Dated(whole, "between " + " and ".join(map(str, sorted(fields, key=lambda one: one.when))))


def cover_date(text: str) -> DateInterval | None:
    """Return the days that a cover date such as `1998 Dec-1999 Jan` may mean, or None if it has no year."""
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
