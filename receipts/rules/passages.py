"""Cut a text into the passages that are judged, shown and removed one at a time."""

import re
from itertools import pairwise

from receipts.text.sentences import Span, sentence_spans

# A record's fields and a list's items have no full stops between them.
_NEW_ITEM = re.compile(r"(?:\n[ \t]*| \| )(?=[\-*•] |\"?[A-Za-z][\w ]{1,40}\"?:\s)")
# Text without full stops is cut between words, since the work on a passage grows faster than its length.
_PIECE = re.compile(r"\S(?:.{0,1000}(?<=\S)(?=\s|$)|\S*)", re.S)
_COMMENT = re.compile(r"(?:^[ \t]*(?://|#(?!#)).*\n?)+", re.M)


def passage_spans(text: str) -> list[Span]:
    spans = []
    for start, end in sentence_spans(text):
        gaps = [edge for gap in _NEW_ITEM.finditer(text, start, end) for edge in gap.span()]
        spans += list(pairwise([start, *gaps, end]))[::2]
    return [piece.span() for start, end in spans for piece in _PIECE.finditer(text, start, end)]


def with_its_header(text: str, span: Span) -> Span:
    """A leak in a block of comments takes the block with it: such a header is written all at once."""
    for block in _COMMENT.finditer(text):
        if block.start() < span[1] and span[0] < block.end():
            span = min(block.start(), span[0]), max(block.end(), span[1])
    return span
