"""Moved."""

from receipts.text.words import (
    STOP_WORDS,
    K,
    content_words,
    keywords,
    most_alike,
    numbers,
    passage_keywords,
    share_found,
    stem,
    terms,
)

__all__ = [
    "STOP_WORDS",
    "K",
    "content_words",
    "keywords",
    "most_alike",
    "numbers",
    "passage_keywords",
    "share_found",
    "stem",
    "terms",
]
