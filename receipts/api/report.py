"""Moved."""

from receipts.api.stored import check_difference, compare, load_report, mark, refuse_empty

__all__ = ["check_difference", "compare", "load_report", "mark", "refuse_empty"]
