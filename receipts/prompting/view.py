"""Moved."""

from receipts.prompting.prompts import CaseView, SourceView

__all__ = ["CaseView", "SourceView"]
