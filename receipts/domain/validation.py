"""Moved."""

from receipts.domain.base import describe, problems

__all__ = ["describe", "problems"]
