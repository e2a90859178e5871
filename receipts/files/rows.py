"""Moved."""

from receipts.files.tables import Row, Table

__all__ = ["Row", "Table"]
