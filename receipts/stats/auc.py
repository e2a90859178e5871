"""Moved."""

from receipts.stats.significance import auc

__all__ = ["auc"]
