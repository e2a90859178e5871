"""Moved."""

from receipts.files.tables import as_text, column_key

__all__ = ["as_text", "column_key"]
