"""Generate fictional trials, whose verdicts follow from their evidence by fixed rules."""

from receipts.authoring.generate.corpus import generate_corpus

__all__ = ["generate_corpus"]
