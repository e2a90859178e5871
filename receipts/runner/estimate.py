"""Moved."""

from receipts.runner.answering import Workload, answering_workload, workload

__all__ = ["Workload", "answering_workload", "workload"]
