"""Moved."""

from receipts.sources.resolver import Services

__all__ = ["Services"]
