"""Moved."""

from receipts.render.console import Presented

__all__ = ["Presented"]
