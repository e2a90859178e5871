"""Moved."""

from receipts.text.words import NEGATIONS, Token, tokenise, words

__all__ = ["NEGATIONS", "Token", "tokenise", "words"]
