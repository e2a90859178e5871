"""One open database."""

from pathlib import Path
from typing import Self

from receipts.domain.notes import Note
from receipts.store.calls import Calls
from receipts.store.connection import Connection
from receipts.store.documents import Documents
from receipts.store.runs import Runs


class Store:
    """Use it from the thread that opened it."""

    def __init__(self, path: str | Path, *, create: bool = False) -> None:
        self.connection = Connection(Path(path).expanduser(), create=create)
        self.documents = Documents(self.connection)
        self.calls = Calls(self.connection)
        self.runs = Runs(self.connection, self.documents)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.calls.close()
        self.connection.db.close()

    def add_note(self, note: Note) -> None:
        row = [note.digest(), note.subject, note.kind, note.at, note.canonical()]
        self.connection.write("INSERT OR IGNORE INTO notes VALUES (?, ?, ?, ?, ?)", row)

    def notes(self, subject: str, kind: str | None = None) -> list[Note]:
        """Oldest first."""
        sql = "SELECT body FROM notes WHERE subject = ? AND kind = coalesce(?, kind) ORDER BY at, rowid"
        return [Note.model_validate_json(body) for (body,) in self.connection.rows(sql, [subject, kind])]

    def judgement(self, key: str) -> str | None:
        """A cached result of a local check."""
        rows = self.connection.rows("SELECT body FROM judgements WHERE key = ?", [key])
        return rows[0][0] if rows else None

    def put_judgement(self, key: str, body: str) -> None:
        self.connection.write("INSERT OR REPLACE INTO judgements VALUES (?, ?)", [key, body])
