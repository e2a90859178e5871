"""Moved."""

from receipts.sources.search import RESULTS_PER_SEARCH, SearchTool

__all__ = ["RESULTS_PER_SEARCH", "SearchTool"]
