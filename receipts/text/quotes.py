"""Find a quote in a text, and check that cutting it out does not change its meaning.

Case, white space, typography and marked omissions are forgiven. A changed number or negation never is,
and that includes a negation or a part of a number that is lost in an omission or cut off either end.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, islice, pairwise

from rapidfuzz import fuzz

from receipts.text.sentences import Span, sentence_spans
from receipts.text.tokens import NEGATIONS, Token, tokenise

_ASIDE = re.compile(
    r"\([^()]*\)|\b(?:but|although|though|whereas|while|which|who)\b[^,;]{0,300}(?:[,;]|[.!?]\s*$)", re.I
)

_FAILED_TO = re.compile(r"\b(?:fail(?:s|ed|ing)?|unable) to\b", re.I)
_NEGATION = re.compile(rf"\b(?:{'|'.join(sorted(NEGATIONS))})\b|n['’]t\b|{_FAILED_TO.pattern}", re.I)
_STOP_BEFORE = re.compile(r"[.,;:] ")
_DASH = r"[\-‐‑‒–−]"
_TENS = r"\b(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
_NEGATION_BEFORE = re.compile(
    rf"(?:{_NEGATION.pattern}|\bnon)"
    rf"(?:\s+(?:(?!only)\w+ly|yet|be|been|an?|any|significant|clear))*(?:\s|{_DASH})*\Z"
    r"|(?:\b(?:not|never|cannot)|n['’]t)(?:\s+\w+ly|\s+been|\s+be)*\s+(?:appear|seem|show|find|found|prove|"
    r"mean)\w*\s+(?:to|that)\s+\Z"
    r"|\bno\s+(?:\w+\s+)?(?:evidence|sign|indication|proof)\s+(?:that|of)\s+(?:an?\s+|the\s+)?\Z",
    re.I,
)
_NEGATION_AFTER = re.compile(
    r"\b(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would)\s+(?:not?|never)\b(?! only)", re.I
)
# This reads the text around a cut, which is marked with a bar.
_NUMBER_CUT = re.compile(
    rf"\d(?:\|(?:/|{_DASH})|(?:/|{_DASH})\|)\d|(?:(?<!\w){_DASH}|[<>≤≥]\s?)\|\.?\d|"
    rf"\w\|\s(?:hundred|thousand|[mb]illion)\b|{_TENS}(?:\|{_DASH}|{_DASH}\|)",
    re.I,
)

_sentence_spans = lru_cache(maxsize=4)(sentence_spans)


def is_cut_badly(text: str, start: int, end: int, kept_until: int = 0) -> bool:
    """Whether either end parts a negation from what it governs, or a number from its sign or its rest."""
    if not _STOP_BEFORE.search(text, max(0, start - 2), start) and _NEGATION_BEFORE.search(
        text, max(kept_until, start - 60), start
    ):
        return True
    if any(
        found.start() < end < found.end()
        for found in _NEGATION_AFTER.finditer(text, max(0, end - 6), end + 16)
    ):
        return True
    return any(
        _NUMBER_CUT.search(f"{text[max(0, cut - 9) : cut]}|{text[cut : cut + 10]}") for cut in (start, end)
    )


def omits_negation(text: str, start: int, end: int) -> bool:
    """A negation may go with a whole sentence or an aside, but not out of a sentence that is partly kept."""
    spans = _sentence_spans(text)
    for cut in (start, end):
        first, last = spans[min(bisect_right(spans, cut, key=lambda span: span[1]), len(spans) - 1)]
        partly_kept = first < start or end < last
        if partly_kept and _NEGATION.search(_ASIDE.sub(" ", text[max(first, start) : min(last, end)])):
            return True
    return False


MIN_WORDS = 5
_MAX_OMISSIONS = 8
_MAX_PLACES = 50

_OMISSION = re.compile(r"…|\.(?:\s?\.){2,}")
_BRACKETED_LETTER = re.compile(r"\[([A-Za-z])\](?=[a-z])")
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_][^\s\u3040-\u30ff\u3400-\u9fff]*")
_PLAIN_END = re.compile(r"[.,;:)]*(?:[ \n]|\Z)")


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
        pieces = [_token_key(token) for token in self.tokens]
        self.joined = "".join(pieces)
        self._token_at = {
            offset: index for index, offset in enumerate(accumulate(map(len, pieces), initial=0))
        }

    def places(self, piece: Sequence[Token]) -> Iterator[tuple[int, int]]:
        """Each range of tokens that reads as the piece does."""
        wanted = "".join(map(_token_key, piece))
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
    parts = _OMISSION.split(_BRACKETED_LETTER.sub(r"\1", quote) if "[" in quote else quote)
    length = sum(len(_WORD.findall(part)) for part in parts)
    if length < MIN_WORDS:
        return QuoteMatch(problem=f"a quote needs at least {MIN_WORDS} words, and this has {length}")
    if span := _as_written(quote, text):
        return QuoteMatch((span,))
    pieces = [tokens for part in parts if (tokens := tokenise(part))]
    skeleton = _skeleton(text)
    if whole := _chain([[token for piece in pieces for token in piece]], skeleton, text, strict=True):
        return QuoteMatch(whole)
    if len(pieces) > _MAX_OMISSIONS + 1 or length <= 2 * len(pieces):
        return QuoteMatch(problem="the quote is stitched together from scraps; quote a whole passage")
    if spans := _chain(pieces, skeleton, text, strict=True):
        return QuoteMatch(spans)
    if _chain(pieces, skeleton, text, strict=False):
        return QuoteMatch(problem="the quote leaves out a negation, a sign or part of a number")
    return QuoteMatch(problem="the quote is not in the source" + _nearest(quote, text))


def left_out(text: str, spans: Sequence[Span]) -> list[str]:
    """Return the text of each omission in a quote, given the places of its pieces."""
    gaps = (text[end:start].strip() for (_, end), (start, _) in pairwise(spans))
    return [gap for gap in gaps if any(map(str.isalnum, gap))]


def _as_written(quote: str, text: str) -> Span | None:
    """Most quotes are copied exactly, and can be found without reading the whole text into tokens."""
    quote = quote.strip().rstrip(".,;:)")
    start = text.find(quote)
    end = start + len(quote)
    if start < 0 or not (quote[0].isalpha() and (quote[-1].isalnum() or quote[-1] == "%")):
        return None
    stands_alone = (start == 0 or text[start - 1] in " \n") and _PLAIN_END.match(text, end)
    return (start, end) if stands_alone and not is_cut_badly(text, start, end) else None


def _token_key(token: Token) -> str:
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
            span = (tokens[first].start, tokens[end - 1].end)
            for chain in reversed(chains):
                if _may_follow(chain, span, text, strict=strict):
                    longer.append((*chain, span))
                    break
        chains = longer
    return min(chains, key=lambda chain: chain[-1][1] - chain[0][0], default=())


def _may_follow(chain: tuple[Span, ...], span: Span, text: str, *, strict: bool) -> bool:
    kept_until = chain[-1][1] if chain else 0
    if kept_until > span[0]:
        return False
    return not strict or not (
        is_cut_badly(text, *span, kept_until) or (chain and omits_negation(text, kept_until, span[0]))
    )


def _nearest(quote: str, text: str) -> str:
    found = fuzz.partial_ratio_alignment(quote[:400].lower(), text.lower(), score_cutoff=75)
    if found is None:
        return ""
    start = text.rfind(" ", 0, found.dest_start + 1) + 1
    end = text.find(" ", found.dest_end - 1)
    return f", whose nearest passage reads “{text[start : end if end > 0 else None]}”"
