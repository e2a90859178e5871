"""Moved."""

from receipts.render.audit import audit_record

__all__ = ["audit_record"]
