"""Moved."""

from receipts.sources.corpus_lookup import extra
from receipts.sources.dating import paper

__all__ = ["extra", "paper"]
