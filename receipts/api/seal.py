"""Moved."""

from receipts.api.stored import seal

__all__ = ["seal"]
