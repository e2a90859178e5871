"""Moved."""

from receipts.metrics.graded import GradedRun
from receipts.metrics.graded import GradedRun as graded_run
from receipts.metrics.sample import AnswerRow, answer_row, gives_verdict, is_proven, is_right, is_undefended

__all__ = [
    "AnswerRow",
    "GradedRun",
    "answer_row",
    "gives_verdict",
    "graded_run",
    "is_proven",
    "is_right",
    "is_undefended",
]
