"""Moved."""

from receipts.api.probe import weigh

__all__ = ["weigh"]
