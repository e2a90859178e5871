"""Moved."""

from receipts.sources.corpus_lookup import ids_of
from receipts.sources.search import Gate

__all__ = ["Gate", "ids_of"]
