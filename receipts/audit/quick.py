"""The checks before a run."""

from receipts.audit.cases import quick_warnings

__all__ = ["quick_warnings"]
