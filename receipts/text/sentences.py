"""Split text into sentences, keeping their places."""

import re
from itertools import pairwise

Span = tuple[int, int]

_END = re.compile(r"""[.!?]["'”’)\]]*+\s++(?=["'“‘(\[]?(?:[^\Wa-z]|[a-z]\w*[A-Z]))|\n[^\S\n]*+\n\s*""")
_ABBREVIATION = re.compile(
    r"\b(?:(?:vs?|e\.g|i\.e|et al|approx|ca|cf|U\.[SKN]|Dr|Prof|Mrs?|Ms|St|Sen|Gov|Rep|Gen|Lt|Col|Rev|Hon|"
    r"Pres|Inc|Figs?)\.\s|(?:Jan|Feb|Mar|Apr|Ju[nl]|Aug|Sept?|Oct|Nov|Dec|[Nn]os?|[Vv]ol|pp?|Art|Sec)\.\s\d)"
)
_LONGEST_ABBREVIATION = 6
# A record's fields and a list's items have no full stops between them.
_NEW_ITEM = re.compile(r"(?:\n[ \t]*+| \| )(?=[\-*•] |\"?[A-Za-z][\w ]{1,40}\"?:\s)")
_PIECE = re.compile(r"\S(?:.{0,600}(?<=\S)(?=\s|$)|\S{0,600})", re.S)


def sentence_spans(text: str) -> list[Span]:
    """Return the start and end of each sentence, without the white space around it."""
    spans = []
    start = len(text) - len(text.lstrip())
    for gap in _END.finditer(text, start):
        stop = gap.start()
        found = _ABBREVIATION.search(text, max(start, stop - _LONGEST_ABBREVIATION), stop + 3)
        if found and found.end() > stop + 1 and gap[0].count("\n") < 2:
            continue
        if sentence := text[start : gap.end()].rstrip():
            spans.append((start, start + len(sentence)))
        start = gap.end()
    if text[start:].strip():
        spans.append((start, len(text.rstrip())))
    return spans


def sentences(text: str) -> list[str]:
    """Return the sentences of a text."""
    return [text[start:end] for start, end in sentence_spans(text)]


def passage_spans(text: str) -> list[Span]:
    """Return the sentences, cut further at list items and fields, and into about 600 characters at most."""
    spans = []
    for start, end in sentence_spans(text):
        gaps = [edge for gap in _NEW_ITEM.finditer(text, start, end) for edge in gap.span()]
        spans += list(pairwise([start, *gaps, end]))[::2]
    return [piece.span() for start, end in spans for piece in _PIECE.finditer(text, start, end)]


def passages(text: str) -> list[str]:
    """Return the text of each of `passage_spans`."""
    return [text[start:end] for start, end in passage_spans(text)]
