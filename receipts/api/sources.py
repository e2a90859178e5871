"""Moved."""

from receipts.api.corpus import SourceRecord, source

__all__ = ["SourceRecord", "source"]
