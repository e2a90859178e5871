"""The entailment model with its answers kept on disk, for quick refits and for the tests."""

import json
import sqlite3
from pathlib import Path
from threading import Lock

from receipts.domain.base import digest_of
from receipts.local.cache import model_cache
from receipts.local.entailment import Entailer, Inference


class RememberingEntailer(Entailer):
    def __init__(self):
        super().__init__()
        self.asked = {}
        self._lock = Lock()
        self._db = sqlite3.connect(model_cache() / "support-scores.db", check_same_thread=False, timeout=60)
        self._db.execute("create table if not exists scores (key text primary key, found text)")

    def infer(self, premise, hypothesis):
        key = digest_of(self.version, premise, hypothesis)
        with self._lock:
            row = self._db.execute("select found from scores where key = ?", [key]).fetchone()
        found = Inference(*json.loads(row[0])) if row else super().infer(premise, hypothesis)
        self.asked[key] = found
        with self._lock, self._db:
            self._db.execute("insert or ignore into scores values (?, ?)", [key, json.dumps(found)])
        return found


class RecordedEntailer(Entailer):
    """Replays the model's answers on the held-out claims, as the last measurement recorded them."""

    FILE = Path(__file__).with_name("held-out-inferences.json")

    def __init__(self):
        super().__init__()
        self._recorded = json.loads(self.FILE.read_text(encoding="utf-8"))

    @classmethod
    def write(cls, asked):
        lines = (f'"{key[:16]}": {json.dumps(found)}' for key, found in sorted(asked.items()))
        cls.FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")

    def load(self):
        pass

    def infer(self, premise, hypothesis):
        key = digest_of(self.version, premise, hypothesis)[:16]
        if key not in self._recorded:
            raise LookupError("the model now reads other text; run python -m benchmarks.support.measure")
        return Inference(*self._recorded[key])
