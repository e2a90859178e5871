"""Moved."""

from receipts.corpus.read import shipped

__all__ = ["shipped"]
