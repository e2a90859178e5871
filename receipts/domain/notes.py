"""Findings in a form that any report can show: sentences, tables and charts."""

from pydantic import Field, JsonValue

from receipts.domain.base import Record


class Table(Record):
    caption: str = ""
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    confidential: bool = False
    """It holds words of a prompt, source or answer, so a summary-only report leaves it out."""


class Point(Record):
    label: str
    value: float
    low: float | None = None
    high: float | None = None
    n: int | None = None


class Chart(Record):
    """Rates from 0 to 1, over categories in the order given."""

    title: str
    x_label: str
    y_label: str
    points: tuple[Point, ...]
    divider: int | None = None
    """A line is drawn before the point at this index."""
    divider_label: str = ""


class Section(Record):
    """A titled part of a report. Only its tables may hold words of a prompt, source or answer."""

    title: str
    lines: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()
    tables: tuple[Table, ...] = ()
    charts: tuple[Chart, ...] = ()
    alert: bool = False
    """It reports a leak or a sign of memory, which a page should make stand out."""


class Note(Record):
    """An entry in the database's log. Notes are added, never changed; the latest of a kind counts."""

    kind: str
    """Such as `mark`, `ruling`, `seal`, `audit` or `probe`."""
    subject: str
    """A run's id, a corpus's hash, or `about_model(...)`."""
    at: str
    data: dict[str, JsonValue] = Field(default_factory=dict)
    section: Section | None = None
    """What reports show of it."""


def about_model(corpus_hash: str, model: str) -> str:
    """Return the subject of a note that is about every run of a model on a corpus."""
    return f"{corpus_hash}/{model}"
