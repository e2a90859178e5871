"""Prepare text for display: escape other people's text, and word counts."""

import re
from collections.abc import Sequence

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out escape codes and direction overrides, which a terminal would obey."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def encodable(text: str) -> str:
    """Replace half characters, which JSON can carry but UTF-8 cannot."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def spreadsheet_cell(text: str) -> str:
    """Escape text so that a spreadsheet will not run it as a formula."""
    text = printable(text)
    return "'" + text if text.lstrip()[:1] in tuple("=+-@＝＋－＠") or text[:1] in ("\t", "\n") else text


def listed(words: Sequence[str], joiner: str = "and") -> str:
    """Join words as in "a, b and c"."""
    return f"{', '.join(words[:-1])} {joiner} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(count: int, noun: str) -> str:
    """Word a count with its noun, as in "1 case" or "1,200 cases"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def excerpt(text: str, start: int, end: int, reach: int = 70) -> str:
    """Return part of a text with a few words on either side, marking what is cut."""
    left = 0 if start <= reach else text.find(" ", start - reach, start) + 1 or start
    right = len(text) if len(text) - end <= reach else max(text.rfind(" ", end, end + reach), end)
    return "…" * (left > 0) + " ".join(text[left:right].split()) + "…" * (right < len(text))
