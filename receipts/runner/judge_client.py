"""Moved."""

from receipts.runner.grading import ModelJudgeClient

__all__ = ["ModelJudgeClient"]
