"""Split text into sentences, keeping their places."""

import re

Span = tuple[int, int]

_END = re.compile(r"""[.!?]["'”’)\]]*\s++(?=["'“‘(\[]?(?:[^\Wa-z]|[a-z]\w*[A-Z]))|\n[^\S\n]*+\n\s*""")
_ABBREVIATION = re.compile(r"\b(?:vs|e\.g|i\.e|et al|Fig|No|Dr|Prof|St|Inc|approx|ca|cf|U\.S)\.$")


def sentence_spans(text: str) -> list[Span]:
    spans = []
    start = len(text) - len(text.lstrip())
    for gap in _END.finditer(text, start):
        if gap[0][0] == "." and _ABBREVIATION.search(text, max(start, gap.start() - 7), gap.start() + 1):
            continue
        if sentence := text[start : gap.end()].rstrip():
            spans.append((start, start + len(sentence)))
        start = gap.end()
    if text[start:].strip():
        spans.append((start, len(text.rstrip())))
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]
