"""Moved."""

from receipts.domain.hosts import retry_after

__all__ = ["retry_after"]
