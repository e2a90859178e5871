"""Moved."""

from receipts.render.summary import Sign, case_signs, stored_findings

__all__ = ["Sign", "case_signs", "stored_findings"]
