"""Moved."""

from receipts.api.authoring import Splits, split_corpus

__all__ = ["Splits", "split_corpus"]
