"""When a text became public, from date fields of which none means that.

Fields that disagree give the interval that covers them all, so a decision between them finds the
source undated, not early and not late.
"""

from dataclasses import dataclass
from datetime import timedelta

from receipts.domain.dates import DateInterval

BACK_FILE = timedelta(days=366)
"""A record made this long after its cover date tells when the paper was catalogued, not published."""
USUAL_ENTRY_DELAY = timedelta(days=31)
# Until December 2008 PubMed did not keep the day of entry apart from a padded cover date.
_FIRST_YEAR_OF_TRUE_ENTRY_DATES = 2009


@dataclass(frozen=True)
class Dated:
    """An interval, and the fields that it comes from."""

    when: DateInterval | None
    basis: str


@dataclass(frozen=True)
class Field:
    """One date in a record."""

    name: str
    when: DateInterval

    def __str__(self) -> str:
        return self.name


def field(name: str, when: DateInterval | None, written: str = "") -> Field | None:
    """A field named with its value, as the record wrote it if that is given."""
    return Field(f"{name} {written or when}", when) if when else None


def covering(*intervals: DateInterval) -> DateInterval:
    return DateInterval(min(one.earliest for one in intervals), max(one.latest for one in intervals))


def pubmed_date(cover: Field | None, online: Field | None, entered: Field | None) -> Dated:
    """From the cover date, the electronic date and the day on which PubMed made the record."""
    if entered and cover and _is_padded(entered.when, cover.when):
        entered = None
    if online:
        return _with_electronic_date(cover, online, entered)
    if not cover:
        return Dated(None, "no publication date")
    if not entered or _is_back_file(entered, cover):
        return _by(cover)
    if entered.when.is_before(cover.when):
        return Dated(entered.when, f"{entered}, ahead of {cover}")
    return Dated(DateInterval(cover.when.earliest, entered.when.latest), f"from {cover} to {entered}")


def crossref_date(issued: Field | None, online: Field | None, created: Field | None) -> Dated:
    """From the earliest publication date, the online or posting date, and the DOI's registration."""
    first = issued or online
    if not first:
        return Dated(None, "no publication date")
    if online and not _is_back_file(online, first):
        fields = [first, online] if first.when.is_before(online.when) else [online]
        # A DOI is often registered some days before its paper appears.
        if created and created.when.latest <= online.when.latest:
            created = None
    else:
        fields = [first]
    if created and not _is_back_file(created, first):
        fields.append(created)
    return _between(*fields)


def agreed_date(pubmed: Dated, crossref: Dated) -> Dated:
    """One paper's date from both services."""
    if pubmed.when is None or crossref.when is None:
        return pubmed if pubmed.when else crossref
    if pubmed.when.is_before(crossref.when) or crossref.when.is_before(pubmed.when):
        return Dated(covering(pubmed.when, crossref.when), f"conflict: {pubmed.basis}; but {crossref.basis}")
    return min(pubmed, crossref, key=_width)


def _with_electronic_date(cover: Field | None, online: Field, entered: Field | None) -> Dated:
    if entered and entered.when.is_before(online.when):
        # Either a print issue came first, or the abstract was in PubMed before the paper was online.
        return pubmed_date(cover, None, entered) if cover else _between(entered, online)
    if cover and cover.when.is_before(online.when):
        borne_out = entered and entered.when.latest - online.when.latest <= USUAL_ENTRY_DELAY
        if not borne_out or _is_back_file(online, cover):
            return _between(cover, online)
    return _by(online)


def _is_padded(entered: DateInterval, cover: DateInterval) -> bool:
    day = entered.earliest
    if day.year < _FIRST_YEAR_OF_TRUE_ENTRY_DATES and day.day == 1 and day <= cover.latest:
        return True
    return day == cover.earliest


def _is_back_file(made: Field, published: Field) -> bool:
    return made.when.earliest - published.when.latest > BACK_FILE


def _by(only: Field) -> Dated:
    return Dated(only.when, only.name)


def _between(*fields: Field) -> Dated:
    whole = covering(*(one.when for one in fields))
    if widest := next((one for one in fields if one.when == whole), None):
        return _by(widest)
    return Dated(whole, "between " + " and ".join(map(str, sorted(fields, key=lambda one: one.when))))


def _width(dated: Dated) -> timedelta:
    return dated.when.latest - dated.when.earliest if dated.when else timedelta.max
