"""Moved."""

from receipts.sources.corpus_lookup import best_titled, likely_title

__all__ = ["best_titled", "likely_title"]
