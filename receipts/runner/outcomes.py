"""Moved."""

from receipts.runner.regrading import FutureOutcomeError, with_outcomes

__all__ = ["FutureOutcomeError", "with_outcomes"]
