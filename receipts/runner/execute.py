"""Moved."""

from receipts.runner.jobs import NotYetError, execute

__all__ = ["NotYetError", "execute"]
