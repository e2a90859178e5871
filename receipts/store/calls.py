"""Paid replies, what they cost, and the leases that stop two processes paying for the same one."""

import json
import uuid
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from receipts.domain.call import Call, Message, Reply, Usage, now
from receipts.store.connection import Connection

_LEASE = "INSERT OR IGNORE INTO leases SELECT ?, ? WHERE NOT EXISTS (SELECT 1 FROM calls WHERE key = ?)"
_PAID_BY = "payer IN (SELECT value FROM json_each(?))"
_UNANSWERED = "unanswered"
"""The role of a row that records only a cost: of a call in flight, or one that gave no usable reply."""


class Calls:
    """The stored calls. A lease lasts while its owner holds a file lock, which even `kill -9` frees."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._owner = connection, uuid.uuid4().hex
        self._lock = FileLock(self._lock_path(self._owner))
        self._payers: dict[str, str] = {}
        self._holds: dict[str, str] = {}
        self.transaction = connection.transaction

    def get(self, key: str) -> Call | None:
        """Return the stored call with this key."""
        sql = "SELECT at, reply, messages FROM calls WHERE key = ?"
        for at, reply, sent in self._connection.rows(sql, [key]):
            return Call(key=key, at=at, reply=Reply.model_validate_json(reply), messages=json.loads(sent))
        return None

    def put(self, call: Call, budget_id: str, role: str) -> None:
        """Store a reply, and end its lease and its hold. `role` is `answer`, `judge` or the like."""
        with self.transaction():
            self._insert(call, budget_id, role)
            self.settle(call.key, None)
            self.release(call.key)

    def has(self, key: str) -> bool:
        """Return whether the reply to a request is stored."""
        return bool(self._connection.value("SELECT 1 FROM calls WHERE key = ?", [key]))

    def export(self, run: str, key: str, messages: Sequence[Message]) -> None:
        """Keep a request that leaves in a batch file, to meet its reply later."""
        row = [key, run, json.dumps(messages)]
        self._connection.write("INSERT OR IGNORE INTO requests VALUES (?, ?, ?)", row)

    def exported(self, key: str) -> dict[str, list[Message]]:
        """Return the messages of an exported request, by the id of each run that needs it."""
        rows = self._connection.rows("SELECT run, messages FROM requests WHERE key = ? ORDER BY rowid", [key])
        return {run: json.loads(messages) for run, messages in rows}

    def exported_for(self, run: str) -> dict[str, list[Message]]:
        """Return the messages of every request exported for a run, by key and oldest first."""
        rows = self._connection.rows("SELECT key, messages FROM requests WHERE run = ? ORDER BY rowid", [run])
        return {key: json.loads(messages) for key, messages in rows}

    def usage_beside_answers(self, budget_id: str) -> Usage:
        """Return what judges, readers and the like used on a run's behalf."""
        sql = "SELECT reply FROM calls WHERE payer = ? AND role NOT IN ('answer', ?)"
        rows = self._connection.rows(sql, [budget_id, _UNANSWERED])
        return Usage.total(Usage.of(Reply.model_validate_json(reply)) for (reply,) in rows)

    def unanswered_cost(self, *budget_ids: str) -> float:
        """Return the most that these runs may have paid for calls that no stored reply accounts for."""
        sql = f"SELECT total(cost) FROM calls WHERE {_PAID_BY} AND role = ?"
        return float(self._connection.value(sql, [json.dumps(budget_ids), _UNANSWERED]))

    def balance(self, budget_ids: Collection[str]) -> tuple[float, float]:
        """Return what these runs have spent, and what living processes hold for calls in flight."""
        payers = [json.dumps(list(budget_ids))]
        total = self._connection.value(f"SELECT total(cost) FROM calls WHERE {_PAID_BY}", payers)
        sql = f"SELECT owner, sum(cost) FROM leases CROSS JOIN calls USING (key) WHERE {_PAID_BY} GROUP BY 1"
        held = sum(cost for owner, cost in self._connection.rows(sql, payers) if self._is_alive(owner))
        return total - held, held

    def hold(self, key: str, amount: float) -> None:
        """Set money aside for a leased request. If the process dies, it stays as a possible charge."""
        self._holds[key] = self._add_charge(key, Reply(finish_reason="in flight", cost=amount))
        self._connection.write("INSERT INTO leases VALUES (?, ?)", [self._holds[key], self._owner])

    def settle(self, key: str, charged: Reply | None) -> None:
        """End a request's hold, if it has one, and record what a try without a usable reply cost."""
        with self.transaction():
            if hold := self._holds.pop(key, None):
                for table in ("calls", "leases"):
                    self._connection.write(f"DELETE FROM {table} WHERE key = ?", [hold])
            if charged and charged.cost:
                self._add_charge(key, charged)

    def lease(self, key: str, budget_id: str) -> bool:
        """Try to become the one to make a call. False if it is stored, or a living process is making it."""
        if not self._lock.is_locked:
            self._lock.acquire()
        owner = self._connection.value("SELECT owner FROM leases WHERE key = ?", [key])
        if owner and not self._is_alive(owner):
            self._connection.write("DELETE FROM leases WHERE owner = ?", [owner])
            self._remove_lock(owner)
        if is_leased := bool(self._connection.write(_LEASE, [key, self._owner, key])):
            self._payers[key] = budget_id
        return is_leased

    def release(self, key: str) -> None:
        """Give up a lease. Money that is still held for the request stays as a possible charge."""
        self._payers.pop(key, None)
        sql = "DELETE FROM leases WHERE key IN (?, ?) AND owner = ?"
        self._connection.write(sql, [key, self._holds.pop(key, None), self._owner])

    def close(self) -> None:
        """End this process's leases."""
        if self._lock.is_locked:
            self._lock.release()
            self._remove_lock(self._owner)

    def _insert(self, call: Call, budget_id: str, role: str) -> None:
        reply, messages = call.reply, json.dumps(call.messages)
        row = [call.key, budget_id, role, reply.cost, call.at, reply.canonical(), messages]
        self._connection.write("INSERT OR IGNORE INTO calls VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def _add_charge(self, key: str, reply: Reply) -> str:
        charge = Call(key=f"{key}-{uuid.uuid4().hex}", messages=(), reply=reply, at=now())
        self._insert(charge, self._payers[key], _UNANSWERED)
        return charge.key

    def _remove_lock(self, owner: str) -> None:
        with suppress(OSError):
            self._lock_path(owner).unlink()

    def _is_alive(self, owner: str) -> bool:
        if owner == self._owner:
            return True
        try:
            with FileLock(self._lock_path(owner), timeout=0):
                return False
        except Timeout:
            return True

    def _lock_path(self, owner: str) -> Path:
        database = self._connection.path.resolve()
        return database.with_name(f"{database.name}-lock-{uuid.UUID(owner).hex}")
