"""A result that prints as one section."""

from abc import abstractmethod
from typing import Any

from receipts.domain.base import Record
from receipts.domain.notes import Section
from receipts.render.console import as_text
from receipts.render.terminal import render_section


class Presented(Record):
    @property
    @abstractmethod
    def section(self) -> Section: ...

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        return self.model_dump(mode="json")

    def __rich__(self) -> Any:
        return render_section(self.section)

    def __str__(self) -> str:
        return as_text(self)
