"""Moved."""

from receipts.review.sample import CorrectedGap, corrected_gap

__all__ = ["CorrectedGap", "corrected_gap"]
