"""Moved."""

from receipts.text.words import Span, passage_spans, passages, sentence_spans, sentences

__all__ = ["Span", "passage_spans", "passages", "sentence_spans", "sentences"]
