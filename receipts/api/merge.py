"""Moved."""

from receipts.api.batch import MergeResult, merge

__all__ = ["MergeResult", "merge"]
