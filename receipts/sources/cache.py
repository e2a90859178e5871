"""What the services have answered, kept across runs. A failure is never kept."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path
from sqlite_utils import Database

from receipts.domain.base import digest_of
from receipts.domain.errors import UnavailableError

# Records are kept as read, so a change to the dating rules needs a new number here.
_FILE = "sources-1.db"
_NOT_FOUND_SECONDS = 7 * 24 * 3600
_SCHEMA = "CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, value TEXT NOT NULL, at REAL NOT NULL)"


class Cache:
    """Lists of JSON values by address and question. Questions are kept only as digests."""

    def __init__(self) -> None:
        folder = os.environ.get("RECEIPTS_SOURCE_CACHE") or os.environ.get("RECEIPTS_CACHE")
        self.path = Path(folder or user_cache_path("receipts")) / _FILE
        self._lock = threading.Lock()

    def get(self, address: str, questions: Sequence[str], *, fresh: bool) -> dict[str, list[Any]]:
        """With `fresh`, an old "not found" is left out, since the record may have been added since."""
        if not self.path.exists():
            return {}
        found = {}
        with self._database() as db:
            for question in questions:
                rows = db.execute(
                    "SELECT value, at FROM answers WHERE key = ?", [digest_of(address, question)]
                )
                for value, at in rows.fetchall():
                    if not (fresh and value == "[]" and time.time() - at > _NOT_FOUND_SECONDS):
                        found[question] = json.loads(value)
        return found

    def put(self, address: str, answers: Mapping[str, list[Any]]) -> None:
        rows = (
            {"key": digest_of(address, question), "value": json.dumps(value), "at": time.time()}
            for question, value in answers.items()
        )
        with self._database() as db:
            db.table("answers").insert_all(rows, replace=True)

    @contextmanager
    def _database(self) -> Iterator[Database]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._lock, closing(sqlite3.connect(self.path, timeout=60)) as connection, connection:
                db = Database(connection, execute_plugins=False)
                db.execute(_SCHEMA)
                yield db
        except (OSError, sqlite3.Error) as error:
            raise UnavailableError(
                f"cannot use the cache {self.path} ({error}); delete it, or name another folder "
                "in RECEIPTS_SOURCE_CACHE"
            ) from error
