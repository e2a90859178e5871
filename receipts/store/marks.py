"""A run can be marked as contaminated or superseded. It stays, and is labelled wherever it appears."""

from collections.abc import Sequence
from typing import Literal

from receipts.domain.base import Record
from receipts.domain.call import now
from receipts.domain.notes import Note
from receipts.domain.run import Run
from receipts.store import Store

KIND = "mark"

Label = Literal["contaminated", "superseded", "cleared"]


class Mark(Record):
    """A label on a run, with its reason."""

    label: Label
    reason: str
    at: str

    def __str__(self) -> str:
        return f"Marked {self.label} on {self.at[:10]}: {self.reason}"


def put_mark(store: Store, run: Run, label: Label, reason: str) -> None:
    """Mark a run."""
    store.add_note(Note(kind=KIND, subject=run.id, at=now(), data={"label": label, "reason": reason}))


def marks_of(store: Store, run: Run) -> tuple[Mark, ...]:
    """Return the marks in force. Superseding a run leaves it contaminated; only `cleared` lifts a mark."""
    marks: dict[Label, Mark] = {}
    for note in store.notes(run.id, KIND):
        mark = Mark.model_validate({**note.data, "at": note.at})
        marks = {} if mark.label == "cleared" else marks | {mark.label: mark}
    return tuple(marks.values())


def labelled(name: str, marks: Sequence[Mark]) -> str:
    """Return a name followed by its marks, such as `gpt [contaminated]`."""
    return f"{name} [{', '.join(mark.label for mark in marks)}]" if marks else name
