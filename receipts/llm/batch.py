"""Moved."""

from receipts.runner.batch import LIMITS, in_parts, read_result, request_line, require_format

__all__ = ["LIMITS", "in_parts", "read_result", "request_line", "require_format"]
