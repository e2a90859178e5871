"""Paid replies, and the leases that stop two processes paying for the same one."""

import json
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from receipts.domain.call import Call, Message, Reply, Usage
from receipts.store.connection import Connection

_LEASE = "INSERT OR IGNORE INTO leases SELECT ?, ? WHERE NOT EXISTS (SELECT 1 FROM calls WHERE key = ?)"


class Exported(NamedTuple):
    runs: list[str]
    messages: tuple[Message, ...]


class Calls:
    """A lease lasts while its owner holds a file lock, which the system frees even after `kill -9`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._owner = uuid.uuid4().hex
        self._lock = FileLock(self._lock_path(self._owner))

    def get(self, key: str) -> Call | None:
        for at, reply, messages in self._connection.rows(
            "SELECT at, reply, messages FROM calls WHERE key = ?", [key]
        ):
            return Call(key=key, at=at, reply=Reply.model_validate_json(reply), messages=json.loads(messages))
        return None

    def put(self, call: Call, budget_id: str, role: str) -> None:
        """`role` is `answer`, `judge`, `reader` or the like."""
        row = [
            call.key,
            budget_id,
            role,
            call.reply.cost,
            call.at,
            call.reply.canonical(),
            json.dumps(call.messages),
        ]
        with self._connection.transaction():
            self._connection.write("INSERT OR IGNORE INTO calls VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            self.release(call.key)

    def has(self, key: str) -> bool:
        return bool(self._connection.rows("SELECT 1 FROM calls WHERE key = ?", [key]))

    def export(self, run: str, requests: Mapping[str, Sequence[Message]]) -> None:
        """Keep requests that leave in a batch file, by key, to meet their replies later."""
        with self._connection.transaction():
            for key, messages in requests.items():
                row = [key, run, json.dumps(messages)]
                self._connection.write("INSERT OR IGNORE INTO requests VALUES (?, ?, ?)", row)

    def exported(self, key: str) -> Exported | None:
        rows = self._connection.rows("SELECT run, messages FROM requests WHERE key = ? ORDER BY rowid", [key])
        return Exported([run for run, _ in rows], tuple(json.loads(rows[0][1]))) if rows else None

    def spent(self, budget_ids: Sequence[str]) -> float:
        sql = "SELECT total(cost) FROM calls WHERE payer IN (SELECT value FROM json_each(?))"
        return float(self._connection.rows(sql, [json.dumps(list(budget_ids))])[0][0])

    def usage_beside_answers(self, budget_id: str) -> Usage:
        """What judges, readers and the like used on a run's behalf."""
        rows = self._connection.rows(
            "SELECT reply FROM calls WHERE payer = ? AND role != 'answer'", [budget_id]
        )
        return Usage.total(Usage.of(Reply.model_validate_json(reply)) for (reply,) in rows)

    def lease(self, key: str) -> bool:
        """True if the call is now this process's to make: it is not stored, and nobody alive is making it."""
        if not self._lock.is_locked:
            self._lock.acquire()
        if self._connection.write(_LEASE, [key, self._owner, key]):
            return True
        for (owner,) in self._connection.rows("SELECT owner FROM leases WHERE key = ?", [key]):
            if owner != self._owner and not self._is_alive(owner):
                self._forget(owner)
                return bool(self._connection.write(_LEASE, [key, self._owner, key]))
        return False

    def release(self, key: str) -> None:
        self._connection.write("DELETE FROM leases WHERE key = ? AND owner = ?", [key, self._owner])

    def close(self) -> None:
        if self._lock.is_locked:
            self._lock.release()
            with suppress(OSError):
                self._lock_path(self._owner).unlink()

    def _forget(self, owner: str) -> None:
        self._connection.write("DELETE FROM leases WHERE owner = ?", [owner])
        with suppress(OSError):
            self._lock_path(owner).unlink()

    def _is_alive(self, owner: str) -> bool:
        try:
            with FileLock(self._lock_path(owner), timeout=0):
                return False
        except Timeout:
            return True

    def _lock_path(self, owner: str) -> Path:
        database = self._connection.path.resolve()
        return database.with_name(f"{database.name}-lock-{uuid.UUID(owner).hex}")
