"""Moved."""

from receipts.domain.dates import DateColumn

__all__ = ["DateColumn"]
