"""Moved."""

from receipts.render.audit import AUDIT_LIMIT, dismissal_lines, dismissal_text

__all__ = ["AUDIT_LIMIT", "dismissal_lines", "dismissal_text"]
