"""Moved."""

from receipts.probes.recognition import Memory, Recall

__all__ = ["Memory", "Recall"]
