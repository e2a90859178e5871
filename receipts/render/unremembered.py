"""Moved."""

from receipts.render.probes import Survival, survival

__all__ = ["Survival", "survival"]
