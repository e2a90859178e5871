"""The entailment model with its answers kept on disk, so that a second fit or measurement takes seconds."""

import json
import sqlite3
from threading import Lock

from receipts.domain.base import digest_of
from receipts.local.cache import model_cache
from receipts.local.entailment import Entailer, Inference


class RememberingEntailer(Entailer):
    def __init__(self):
        super().__init__()
        self._lock = Lock()
        self._db = sqlite3.connect(model_cache() / "support-scores.db", check_same_thread=False, timeout=60)
        self._db.execute("create table if not exists scores (key text primary key, found text)")

    def infer(self, premise, hypothesis):
        key = digest_of(self.version, premise, hypothesis)
        with self._lock:
            row = self._db.execute("select found from scores where key = ?", [key]).fetchone()
        if row:
            return Inference(*json.loads(row[0]))
        found = super().infer(premise, hypothesis)
        with self._lock, self._db:
            self._db.execute("insert or ignore into scores values (?, ?)", [key, json.dumps(found)])
        return found
