"""The database: one SQLite file, through sqlite-utils."""

from receipts.store.store import Store

__all__ = ["Store"]
