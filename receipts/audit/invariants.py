"""Check that a condition changed only what it meant to. No code is shared with the rewriting."""

import re
from collections.abc import Mapping, Sequence

from receipts.text.sentences import Span

_WORD = re.compile(r"\d+(?:\.\d+|,\d{3})*|[^\W\d_]+")


def only_removed(before: str, after: str, removed: Sequence[Span]) -> bool:
    """Return whether the words and numbers outside the removed spans are all there, in order and uncut."""
    gone = bytearray(len(before))
    for start, end in removed:
        gone[start:end] = b"\1" * (end - start)
    kept = [word[0] for word in _WORD.finditer(before) if not all(gone[word.start() : word.end()])]
    return kept == _WORD.findall(after)


def only_renamed(before: str, after: str, aliases: Mapping[str, Sequence[str]]) -> bool:
    """Return whether putting one of its own names back for each placeholder gives the first text again."""
    if before == after:
        return True
    pieces = re.split(f"({'|'.join(map(re.escape, aliases))})", after)
    ends = {len(pieces[0])} if before.startswith(pieces[0]) else set()
    for placeholder, following in zip(pieces[1::2], pieces[2::2], strict=True):
        names = {_letters(name) for name in aliases[placeholder]}
        reach = 4 * max(map(len, aliases[placeholder]))
        ends = {
            end + len(following)
            for start in ends
            for end in range(start + 1, min(start + reach, len(before)) + 1)
            if before.startswith(following, end)
            and _letters(before[start:end]) in names
            and _is_whole(before, start, end)
        }
    return len(before) in ends


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())).removesuffix("s")


def _is_whole(text: str, start: int, end: int) -> bool:
    """A name may leave its plural ending behind, but no other part of a word and no part of a number."""
    for edge in (start, end):
        near = max(0, edge - 5)
        for word in _WORD.finditer(text, near, edge + 5):
            if word.start() < edge < word.end() and (
                edge == start or text[edge : word.end()] not in ("s", "es")
            ):
                return False
    return True
