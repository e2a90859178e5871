"""Fictional trials that no model can have seen, whose verdicts follow from their evidence by fixed rules."""

from receipts.authoring.generate.corpus import generate_corpus

__all__ = ["generate_corpus"]
