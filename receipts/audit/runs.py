"""Moved."""

from receipts.audit.exposure import LeakedCase, RunLeaks, find_run_leaks

__all__ = ["LeakedCase", "RunLeaks", "find_run_leaks"]
