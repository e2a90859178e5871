"""Moved."""

from receipts.api.run import plan, plan_regrade

__all__ = ["plan", "plan_regrade"]
