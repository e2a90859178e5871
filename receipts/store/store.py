"""One open database: its notes, marks and cached judgements, and the merging of another into it."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from receipts.domain.base import Record
from receipts.domain.call import now
from receipts.domain.errors import InputError
from receipts.domain.notes import Note
from receipts.domain.run import Run
from receipts.store.calls import Calls
from receipts.store.connection import Connection, explained
from receipts.store.runs import Documents, Runs


class Store:
    """An open database. Use it in a `with` block, from the thread that opened it."""

    def __init__(self, path: str | Path, *, create: bool = False) -> None:
        try:
            self.connection = Connection(Path(path).expanduser(), create=create)
        except sqlite3.DatabaseError as error:
            raise explained(error, Path(path)) from error
        self.documents, self.calls = Documents(self.connection), Calls(self.connection)
        self.runs = Runs(self.connection, self.documents)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self.calls.close()
        self.connection.db.close()
        if isinstance(error, sqlite3.DatabaseError):
            raise explained(error, self.connection.path) from error

    def add_note(self, note: Note) -> None:
        """Store a note, unless the very same one is there."""
        row = [note.digest(), note.subject, note.kind, note.at, note.canonical()]
        self.connection.write("INSERT OR IGNORE INTO notes VALUES (?, ?, ?, ?, ?)", row)

    def notes(self, subject: str, kind: str | None = None) -> list[Note]:
        """Return the notes on a subject, oldest first."""
        sql = "SELECT body FROM notes WHERE subject = ? AND kind = coalesce(?, kind) ORDER BY at, rowid"
        return [Note.model_validate_json(body) for (body,) in self.connection.rows(sql, [subject, kind])]

    def judgement(self, key: str) -> str | None:
        """Return a cached result of the local judge."""
        return self.connection.value("SELECT body FROM judgements WHERE key = ?", [key]) or None

    def put_judgement(self, key: str, body: str) -> None:
        """Cache a result of the local judge."""
        self.connection.write("INSERT OR REPLACE INTO judgements VALUES (?, ?)", [key, body])

    def merge(self, other: Path) -> tuple[int, int]:
        """Add all of another database or none of it. It is only read, and adding it twice changes nothing.

        Returns the number of answers that were new or replaced an error, and the number that were left out
        because they differ from one already held.
        """
        write, slot, times = self.connection.write, "run, case_id, repeat", "'$.at', '$.usage.seconds'"
        if other.samefile(self.connection.path):
            raise InputError(f"{other} is the database being merged into; name another with --db")
        pairs = f"FROM main.attempts AS ours JOIN other.attempts AS theirs USING ({slot})"
        write("ATTACH DATABASE ? AS other", [str(other)])
        with self.connection.transaction():
            for table in ("documents", "calls", "requests", "judgements", "notes", "runs"):
                write(f"INSERT OR IGNORE INTO {table} SELECT * FROM other.{table}")
            mended = f"SELECT {slot} {pairs} WHERE ours.is_error AND NOT theirs.is_error"
            for table in ("grades", "attempts"):
                write(f"DELETE FROM main.{table} WHERE ({slot}) IN ({mended})")
            added = write("INSERT OR IGNORE INTO attempts SELECT * FROM other.attempts")
            # A grade comes along only with the very answer that it grades.
            same = f"SELECT {slot} {pairs} WHERE ours.body = theirs.body"
            write(f"INSERT OR IGNORE INTO grades SELECT * FROM other.grades WHERE ({slot}) IN ({same})")
        differ = f"json_remove(ours.body, {times}) != json_remove(theirs.body, {times})"
        clashes = self.connection.value(f"SELECT count(*) {pairs} WHERE NOT theirs.is_error AND {differ}")
        write("DETACH DATABASE other")
        return added, clashes


Label = Literal["contaminated", "superseded", "cleared"]


class Mark(Record):
    """A label that is shown wherever its run appears, with the reason."""

    label: Label
    reason: str
    at: str

    def __str__(self) -> str:
        return f"Marked {self.label} on {self.at[:10]}: {self.reason}"


def put_mark(store: Store, run: Run, label: Label, reason: str) -> None:
    """Mark a run."""
    store.add_note(Note(kind="mark", subject=run.id, at=now(), data={"label": label, "reason": reason}))


def marks_of(store: Store, run: Run) -> tuple[Mark, ...]:
    """Return the marks in force. Superseding a run leaves it contaminated; only `cleared` lifts a mark."""
    marks: dict[Label, Mark] = {}
    for note in store.notes(run.id, "mark"):
        mark = Mark.model_validate({**note.data, "at": note.at})
        marks = {} if mark.label == "cleared" else marks | {mark.label: mark}
    return tuple(marks.values())


def labelled(name: str, marks: Sequence[Mark]) -> str:
    """Return a name followed by its marks, such as `gpt [contaminated]`."""
    return f"{name} [{', '.join(mark.label for mark in marks)}]" if marks else name
