"""RIS, as reference managers and literature databases export it."""

import re
from collections.abc import Iterator
from typing import Any

import rispy

from receipts.authoring.importing.found import Found, Reference
from receipts.authoring.importing.plan import Log
from receipts.domain.dates import DateInterval
from receipts.domain.errors import Fault
from receipts.sources.cover_dates import cover_date
from receipts.sources.dating import Dated, covering

_START = re.compile(r"^[\ufeff \t]*TY[ \t\xa0]+[-–—]", re.M | re.I)
_TAG = re.compile(r"^\ufeff?([A-Z][A-Z0-9]|(?i:[a-z][a-z0-9])(?=  -))[ \t\xa0]+[-–—](?:[ \t\xa0]+|$)", re.M)
_SLASHED = re.compile(r"(\d{4})/(\d\d?)?/(\d\d?)?(?:/.*)?")


def is_ris(text: str) -> bool:
    return _START.search(text) is not None


def read_ris(text: str, file: str, log: Log) -> Iterator[Found]:
    starts = [found.start() for found in _START.finditer(text)]
    line = text.count("\n", 0, starts[0]) + 1
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        # Some exporters pad their tags differently, and rispy reads by position.
        record = _TAG.sub(lambda tag: f"{tag[1].upper()}  - ", text[start:end].lstrip("\ufeff \t"))
        entries = rispy.loads(record)
        if len(entries) != 1 or len(re.findall("^ER  - ", record, re.M)) != 1:
            message = "a record must run from one `TY  -` line to one `ER  -` line; is the file cut off?"
            log.faults.append(Fault(file, line, "", message))
        else:
            yield _reference(entries[0]).found(file, line)
        line += text.count("\n", start, end)


def _reference(entry: dict[str, Any]) -> Reference:
    def first(*names: str) -> str:
        return next((str(entry[name]) for name in names if entry.get(name)), "")

    database = first("name_of_database", "database_provider").casefold()
    pmid = first("custom2") if database == "scopus" else ""
    if "pubmed" in database or database == "nlm":
        pmid = first("accession_number")
    urls = entry.get("urls") or [""]
    return Reference(
        title=first("title", "primary_title"),
        abstract=first("abstract", "notes_abstract"),
        dated=_dated(first("date"), first("year", "publication_year")),
        doi=first("doi"),
        pmid=pmid or next(iter(entry.get("unknown_tag", {}).get("PM", [])), ""),
        url=urls[0],
        key=first("id"),
    )


def _dated(day: str, year: str) -> Dated:
    """From `DA` and `PY`. `Y2` is the day on which somebody looked at the page, so it is not read."""
    if day and not re.search(r"\d{4}", day):
        day = f"{year[:4]} {day}"  # Web of Science writes `DEC 26`.
    dates = [when for when in map(_interval, (day, year)) if when]
    if not dates:
        return Dated(None, "RIS: no publication date")
    agree = not (dates[0].is_before(dates[-1]) or dates[-1].is_before(dates[0]))
    when = min(dates, key=lambda one: one.latest - one.earliest) if agree else covering(*dates)
    basis = f"RIS: cover date {day or year}" if agree else f"RIS: DA {day} disagrees with PY {year}"
    first = when.earliest
    if first != when.latest or first.day != 1:
        return Dated(when, basis)
    # OpenAlex and others pad a month or a year to its first day.
    return Dated(
        DateInterval.of(first.year, first.month if first.month > 1 else None), f"{basis}, perhaps padded"
    )


def _interval(text: str) -> DateInterval | None:
    slashed = _SLASHED.fullmatch(text)
    if slashed and not slashed[2]:
        return cover_date(slashed[1])
    return cover_date("-".join(filter(None, slashed.groups())) if slashed else text)
