"""Open the database safely, and bring it up to the present format."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlite_utils import Database
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_random

from receipts.domain.errors import InputError, ReceiptsError

_APPLICATION_ID = int.from_bytes(b"RCPT")


def _first_format(db: Database) -> None:
    # Cases, sources and corpus listings, each under the digest of its JSON.
    db.table("documents").create({"digest": str, "body": str}, pk="digest")
    # Every paid reply, raw. `payer` is the run or probe whose budget it counts against.
    call = {"key": str, "payer": str, "role": str, "cost": float, "at": str, "reply": str, "messages": str}
    db.table("calls").create(call, pk="key").create_index(["payer", "role", "cost"])
    # Requests that were exported for a batch service, to meet their replies again.
    db.table("requests").create({"key": str, "run": str, "messages": str}, pk=("key", "run"))
    db.table("leases").create({"key": str, "owner": str}, pk="key")
    db.table("runs").create({"id": str, "touched_at": str, "body": str}, pk="id")
    slot = {"run": str, "case_id": str, "repeat": int}
    db.table("attempts").create(slot | {"is_error": int, "body": str, "dossier": str}, pk=tuple(slot))
    grade = {"grader": str, "status": str, "body": str, "sources": str}
    db.table("grades").create(slot | grade, pk=("run", "grader", "case_id", "repeat"))
    db.table("judgements").create({"key": str, "body": str}, pk="key")
    note = {"digest": str, "subject": str, "kind": str, "at": str, "body": str}
    db.table("notes").create(note, pk="digest").create_index(["subject", "kind"])


MIGRATIONS = (_first_format,)
"""A database's `user_version` is the number of these that it has had. A released one never changes."""


class Connection:
    """An SQLite file. `Store` turns the errors that its methods raise into ones that a user can act on."""

    def __init__(self, path: Path, *, create: bool) -> None:
        self.path = path
        if path.is_dir():
            raise InputError(f"{path} is a folder; --db takes the name of a file")
        if not (create or path.exists()):
            raise InputError(f"there is no database at {path}; name one with --db, or use `receipts run`")
        path.parent.mkdir(parents=True, exist_ok=True)
        self.db = Database(sqlite3.connect(path, timeout=60), execute_plugins=False)
        try:
            self._prepare()
        except BaseException:
            self.db.close()
            raise

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        """Return all the rows of a query."""
        return self.db.execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Sequence[object] = ()) -> Any:
        """Return the first column of a query's first row, or None if it has no row."""
        return next((row[0] for row in self.rows(sql, parameters)), None)

    def write(self, sql: str, parameters: Sequence[object] = ()) -> int:
        """Return the number of rows changed. The change is committed at once, unless in a `transaction`."""
        return self.db.execute(sql, parameters).rowcount

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit the block's changes together or not at all. A block inside another joins it."""
        if self.db.conn.in_transaction:
            yield
            return
        # Taking the write lock first lets a second process wait, where upgrading a read lock would fail.
        self.db.conn.execute("BEGIN IMMEDIATE")
        with self.db.conn:
            yield

    def _prepare(self) -> None:
        version = self._version()
        # Changing the journal does not wait for a lock, and two runs may start at the same moment.
        busy = retry_if_exception(lambda error: "locked" in str(error))
        retrying = Retrying(retry=busy, wait=wait_random(0, 0.1), stop=stop_after_delay(60), reraise=True)
        retrying(self.db.enable_wal)
        # With a write-ahead log, NORMAL loses nothing to a killed process, and stays sound in a power cut.
        self.db.execute("PRAGMA synchronous = NORMAL")
        # 16 MiB holds the indexes of tens of thousands of answers, whose keys fall anywhere in them.
        self.db.execute("PRAGMA cache_size = -16384")
        if version < len(MIGRATIONS):
            with self.transaction():
                for migration in MIGRATIONS[self._version() :]:
                    migration(self.db)
                self.db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                self.db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self) -> int:
        sql = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        [(application, version, tables)] = self.rows(sql)
        if application != _APPLICATION_ID and (tables or version):
            raise InputError(f"{self.path} is not a Receipts database, and was left untouched")
        if version > len(MIGRATIONS):
            raise InputError(
                f"{self.path} was written by a newer version of Receipts (format {version}; this one reads "
                f"up to {len(MIGRATIONS)}) and was left untouched. Upgrade Receipts to open it."
            )
        return int(version)


def explained(error: sqlite3.DatabaseError, path: Path) -> ReceiptsError:
    """Return an SQLite error as one that says what to do."""
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return ReceiptsError(
            f"cannot write to {path}: the disk is full or failing ({error}). What was stored is safe. "
            "Free some space, then run the same command to resume."
        )
    if name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
        return InputError(f"{path} is damaged or is not a database ({error})")
    return ReceiptsError(f"cannot use the database {path}: {error}")
