"""The base class of what commands and public functions return."""

from typing import Any

from rich.console import RenderableType

from receipts.domain.base import Record
from receipts.domain.notes import Section
from receipts.render.console import as_text, render_section


class Presented(Record):
    """A result that prints as text and as JSON. A subclass defines `section`, or overrides `__rich__`."""

    @property
    def section(self) -> Section:
        """The result as sentences and tables."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """Return the result as `--json` prints it."""
        return self.model_dump(mode="json")

    def __rich__(self) -> RenderableType:
        return render_section(self.section)

    def __str__(self) -> str:
        return as_text(self)

    def __repr__(self) -> str:
        return str(self)
