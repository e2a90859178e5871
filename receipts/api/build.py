"""Moved."""

from receipts.api.authoring import TO_DO_FILE, BuiltCorpus, build_corpus

__all__ = ["TO_DO_FILE", "BuiltCorpus", "build_corpus"]
