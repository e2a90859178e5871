"""Moved."""

from receipts.api.audit import overlap

__all__ = ["overlap"]
