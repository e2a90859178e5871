"""Open the database safely, and turn SQLite's failures into ones that a user can act on."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlite_utils import Database
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_random

from receipts.domain.errors import InputError, ReceiptsError
from receipts.store.migrations import MIGRATIONS

APPLICATION_ID = int.from_bytes(b"RCPT")
_BUSY_SECONDS = 60
_CACHE_KIB = 16_384
"""Enough for the indexes of tens of thousands of answers, whose keys fall anywhere in them."""


class Connection:
    def __init__(self, path: Path, *, create: bool) -> None:
        self.path = path
        self._explained = _Explained(path)
        if path.is_dir():
            raise InputError(f"{path} is a folder; --db takes the name of a file")
        if not path.exists():
            if not create:
                raise InputError(
                    f"there is no database at {path}; name one with --db, or make one with `receipts run`"
                )
            path.parent.mkdir(parents=True, exist_ok=True)
        with self._explained:
            self.db = Database(sqlite3.connect(path, timeout=_BUSY_SECONDS), execute_plugins=False)
        try:
            with self._explained:
                self._prepare()
        except BaseException:
            self.db.close()
            raise

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._explained:
            return self.db.execute(sql, parameters).fetchall()

    def each(self, sql: str, parameters: Sequence[object] = ()) -> Iterator[Any]:
        """Rows that are too many to hold together."""
        with self._explained:
            yield from self.db.execute(sql, parameters)

    def write(self, sql: str, parameters: Sequence[object] = ()) -> int:
        """Committed at once, unless inside `transaction`. Gives the number of rows changed."""
        with self._explained:
            return self.db.execute(sql, parameters).rowcount

    def write_each(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction():
            self.db.conn.executemany(sql, rows)

    def transaction(self) -> AbstractContextManager[None]:
        return self._explained if self.db.conn.in_transaction else self._new_transaction()

    @contextmanager
    def _new_transaction(self) -> Iterator[None]:
        with self._explained:
            # Taking the write lock first lets a second process wait, where upgrading a read lock would fail.
            self.db.conn.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.db.commit()
            except BaseException:
                self.db.rollback()
                raise

    def _prepare(self) -> None:
        version = self._version()
        # Changing the journal does not wait for a lock, and two runs may start at the same moment.
        busy = retry_if_exception(lambda error: "locked" in str(error))
        Retrying(retry=busy, wait=wait_random(0.01, 0.1), stop=stop_after_delay(_BUSY_SECONDS), reraise=True)(
            self.db.enable_wal
        )
        # With a write-ahead log, NORMAL loses nothing to a killed process, and stays sound in a power cut.
        self.db.execute("PRAGMA synchronous = NORMAL")
        self.db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        if version < len(MIGRATIONS):
            with self.transaction():
                for migration in MIGRATIONS[self._version() :]:
                    migration(self.db)
                self.db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                self.db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self) -> int:
        [(application, version, tables)] = self.rows(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        if application != APPLICATION_ID and (tables or version):
            raise InputError(f"{self.path} is not a Receipts database, and was left untouched")
        if version > len(MIGRATIONS):
            raise InputError(
                f"{self.path} was written by a newer version of Receipts (format {version}; this one reads "
                f"up to {len(MIGRATIONS)}) and was left untouched. Upgrade Receipts to open it."
            )
        return int(version)


@dataclass(frozen=True)
class _Explained:
    """Around any use of SQLite."""

    path: Path

    def __enter__(self) -> None:
        return None

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if not isinstance(error, sqlite3.DatabaseError):
            return
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise ReceiptsError(
                f"cannot write to {self.path}: the disk is full or failing ({error}). What was stored is "
                "safe. Free some space, then run the same command to resume."
            ) from error
        if name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            raise InputError(f"{self.path} is damaged or is not a database ({error})") from error
        raise ReceiptsError(f"cannot use the database {self.path}: {error}") from error
