"""Moved."""

from receipts.api.stored import export

__all__ = ["export"]
