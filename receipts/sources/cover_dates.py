"""Moved."""

from receipts.sources.dating import agreed, cover_date, names_months, unpadded

__all__ = ["agreed", "cover_date", "names_months", "unpadded"]
