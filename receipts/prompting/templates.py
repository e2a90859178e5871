"""Moved."""

from receipts.prompting.prompts import Templates

__all__ = ["Templates"]
