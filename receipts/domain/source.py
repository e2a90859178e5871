"""A dated document."""

from typing import Literal

from pydantic import ConfigDict

from receipts.domain.base import Name, Record
from receipts.domain.dates import DateInterval


class Source(Record):
    """A document that a model may cite, with the days on which it may have become available."""

    model_config = ConfigDict(extra="allow")

    id: Name
    title: str
    text: str
    published: DateInterval | None
    """When the text as shown became available to the decision-maker. None if unknown."""
    text_kind: Literal["verbatim", "digest"] = "verbatim"
    """A digest retells the document in other words."""
    date_basis: str | None = None
    url: str | None = None
    licence: str | None = None
    page_starts: tuple[int, ...] = ()
    """For a source read from a PDF: the place in `text` at which each page starts."""
