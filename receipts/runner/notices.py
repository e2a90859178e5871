"""Moved."""

from receipts.runner.jobs import judges_itself, warn_before_calls

__all__ = ["judges_itself", "warn_before_calls"]
