"""Moved."""

from receipts.sources.search import Index

__all__ = ["Index"]
