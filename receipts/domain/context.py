"""Moved."""

from receipts.domain.corpus import CaseContext, label

__all__ = ["CaseContext", "label"]
