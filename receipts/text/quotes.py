"""Find a quote in a text.

Case, white space, typography and marked omissions are forgiven. A changed number or negation never is,
and that includes a negation lost in an omission or cut off the front.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, islice

from rapidfuzz import fuzz

from receipts.text.sentences import Span, sentence_spans
from receipts.text.tokens import Token, tokenise

MIN_WORDS = 5
_MAX_OMISSIONS = 8
_MAX_PLACES = 50

_OMISSION = re.compile(r"[\[(]?\s*(?:…|\.(?:\s?\.){2,})\s*[\])]?")
_BRACKETED_LETTER = re.compile(r"\[([A-Za-z])\](?=[a-z])")
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_][^\s\u3040-\u30ff\u3400-\u9fff]*")
_ASIDE = re.compile(
    r"\([^()]*\)|\b(?:but|although|though|whereas|while|which|who)\b[^,;]*(?:[,;]|[.!?]\s*$)", re.I
)


@dataclass(frozen=True)
class QuoteMatch:
    spans: tuple[Span, ...] = ()
    """The places of the quote's pieces in the text."""
    problem: str | None = None
    """Why it is not a quote from the text."""


class _Skeleton:
    """Tokens run together, so that spacing and hyphens cannot matter but word boundaries still do."""

    def __init__(self, text: str) -> None:
        self.tokens = tokenise(text)
        pieces = [_bone(token) for token in self.tokens]
        self.joined = "".join(pieces)
        self._token_at = {
            offset: index for index, offset in enumerate(accumulate(map(len, pieces), initial=0))
        }

    def places(self, piece: Sequence[Token]) -> Iterator[tuple[int, int]]:
        """Each range of tokens that reads as the piece does."""
        wanted = "".join(map(_bone, piece))
        offset = self.joined.find(wanted)
        while offset >= 0:
            first, end = self._token_at.get(offset), self._token_at.get(offset + len(wanted))
            # Run together, "not able" would read as "notable".
            if (
                first is not None
                and end is not None
                and _negations(self.tokens[first:end]) == _negations(piece)
            ):
                yield first, end
            offset = self.joined.find(wanted, offset + 1)


_skeleton = lru_cache(maxsize=64)(_Skeleton)


def find_quote(quote: str, text: str) -> QuoteMatch:
    parts = _OMISSION.split(_BRACKETED_LETTER.sub(r"\1", quote))
    pieces = [tokens for part in parts if (tokens := tokenise(part))]
    length = sum(len(_WORD.findall(part)) for part in parts)
    if length < MIN_WORDS:
        return QuoteMatch(problem=f"a quote needs at least {MIN_WORDS} words, and this has {length}")
    skeleton = _skeleton(text)
    if whole := _chain([[token for piece in pieces for token in piece]], skeleton, text, strict=True):
        return QuoteMatch(whole)
    if len(pieces) > _MAX_OMISSIONS + 1 or length <= 2 * len(pieces):
        return QuoteMatch(problem="the quote is stitched together from scraps; quote a whole passage")
    if spans := _chain(pieces, skeleton, text, strict=True):
        return QuoteMatch(spans)
    if _chain(pieces, skeleton, text, strict=False):
        return QuoteMatch(problem="the quote leaves out a negation or a minus sign that governs it")
    return QuoteMatch(problem="the quote is not in the source" + _nearest(quote, text))


def _bone(token: Token) -> str:
    return f"({token.text})" if token.kind == "number" else token.text


def _negations(tokens: Sequence[Token]) -> int:
    return sum(token.negates for token in tokens)


def _chain(
    pieces: Sequence[Sequence[Token]], skeleton: _Skeleton, text: str, *, strict: bool
) -> tuple[Span, ...]:
    """The places of the pieces, in order and as close together as they stand. Empty if there are none."""
    tokens = skeleton.tokens
    chains: list[tuple[Span, ...]] = [()]
    for piece in pieces:
        longer = []
        for first, end in islice(skeleton.places(piece), _MAX_PLACES):
            if strict and _cut_from_negation(tokens, first, text):
                continue
            span = (tokens[first].start, tokens[end - 1].end)
            for chain in reversed(chains):
                if not chain or (
                    chain[-1][1] <= span[0] and not (strict and _omits_negation(text, chain[-1][1], span[0]))
                ):
                    longer.append((*chain, span))
                    break
        chains = longer
    return min(chains, key=lambda chain: chain[-1][1] - chain[0][0], default=())


def _cut_from_negation(tokens: Sequence[Token], first: int, text: str) -> bool:
    if first == 0:
        return False
    before, head = tokens[first - 1], tokens[first]
    if before.text == "-":
        return first == 1 or tokens[first - 2].kind != "number" or text[before.start - 1] in "-–−"
    return (before.negates or before.text == "non") and not text[before.end : head.start].strip(" \t\n-‐‑–")


def _omits_negation(text: str, start: int, end: int) -> bool:
    """A negation may go with a whole sentence or an aside, but not out of a sentence that is partly kept."""
    for first, last in sentence_spans(text):
        whole = start <= first and last <= end
        if not whole and first < end and last > start:
            omitted = text[max(first, start) : min(last, end)]
            if _negations(tokenise(_ASIDE.sub(" ", omitted))):
                return True
    return False


def _nearest(quote: str, text: str) -> str:
    found = fuzz.partial_ratio_alignment(quote[:400].lower(), text.lower(), score_cutoff=75)
    if found is None:
        return ""
    start = text.rfind(" ", 0, found.dest_start + 1) + 1
    end = text.find(" ", found.dest_end - 1)
    return f", whose nearest passage reads “{text[start : end if end > 0 else None]}”"
