"""Find a quote in a text, as a careful editor would check it.

Case, white space, typography, line-end hyphens, reference numbers left out, and marked omissions and
insertions are forgiven. A changed number or negation never is, and nor is a cut inside a word.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from rapidfuzz import fuzz

from receipts.text.cuts import LINE_END_HYPHEN, NEGATION, REFERENCE_NUMBERS, cut_problem, omits_negation
from receipts.text.passages import CUT
from receipts.text.sentences import Span
from receipts.text.tokens import NEGATIONS, Token, tokenise

MIN_WORDS = 5
_MAX_OMISSIONS = 8
_MAX_PLACES = 50
_MAX_INSERTED_WORDS = 6

_OMISSION = re.compile(r"\[?(?:…|\.(?:\s?\.){2,})\]?")
_BRACKETED_LETTER = re.compile(r"\[([A-Za-z])\](?=[a-z])")
_INSERTION = re.compile(r"(?<!\w)\[([^\[\]]*[^\W\d_][^\[\]]*)\](?!\w)")
_QUANTITY = re.compile(
    r"(?<![^\W\d])(?<![^\W\d]-)(?<!\d)\d|[%<>≤≥]|\b(?:non|zero|two|three|four|five|six|seven|eight|nine|ten|"
    r"\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion|half|twice)\b",
    re.I,
)
_REPLACEABLE = re.compile(r"\W*(?:(?:its?|they|them|their|this|these|s?he|his|her|we|our|which)\W*)?", re.I)
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_][^\s\u3040-\u30ff\u3400-\u9fff]*")
_PLAIN_END = re.compile(r"[.,;:)]*(?:[ \n]|\Z)")


@dataclass(frozen=True)
class QuoteMatch:
    spans: tuple[Span, ...] = ()
    """The places of the quote's pieces in the text, in order."""
    problem: str | None = None
    """Why it is not a quote from the text."""


class _Piece(NamedTuple):
    """A run of a quote's words with no omission or insertion in it."""

    tokens: Sequence[Token]
    negations: range
    after_insertion: bool = False


class _Skeleton:
    """A text's tokens run together, so that spacing and hyphens cannot matter but word boundaries do."""

    def __init__(self, text: str, with_references: bool) -> None:
        self.text = text
        self.tokens = tokenise(
            text if with_references else REFERENCE_NUMBERS.sub(lambda found: " " * len(found[0]), text)
        )
        keys = [_token_key(token) for token in self.tokens]
        self._joined = "".join(keys)
        self._token_at = {offset: index for index, offset in enumerate(accumulate(map(len, keys), initial=0))}

    def places(self, piece: _Piece) -> Iterator[Span]:
        """Yield each place in the text that reads as the piece does."""
        wanted = "".join(map(_token_key, piece.tokens))
        offset = self._joined.find(wanted)
        while offset >= 0:
            first, end = self._token_at.get(offset), self._token_at.get(offset + len(wanted))
            # Run together, "not able" would read as "notable".
            if first is not None and end is not None:
                negations = _negations(self.tokens[first:end], self.text)
                if any(count in piece.negations for count in negations):
                    yield self.tokens[first].start, self.tokens[end - 1].end
            offset = self._joined.find(wanted, offset + 1)


_skeleton = lru_cache(maxsize=64)(_Skeleton)


def find_quote(quote: str, text: str) -> QuoteMatch:
    """Return where a quote stands in a text, or why it is not a fair quote from it."""
    parts = _OMISSION.split(_BRACKETED_LETTER.sub(r"\1", quote))
    if (length := _count_words(parts)) < MIN_WORDS:
        return QuoteMatch(problem=f"a quote needs at least {MIN_WORDS} words, and this has {length}")
    if span := _as_written(quote, text):
        return QuoteMatch((span,))
    # The dots may be the source's own.
    match = _match([_piece(" ".join(parts))], text)
    if len(parts) > 1 and not (match and match.spans):
        match = _stitched([_piece(part) for part in parts], length, text)
    match = match or _with_insertions(parts, text)
    return match or QuoteMatch(problem="the quote is not in the source" + _nearest(quote, text))


def left_out(text: str, spans: Sequence[Span]) -> list[str]:
    """Return the text of each omission in a quote, given the places of its pieces."""
    gaps = (text[end:start].strip() for (_, end), (start, _) in pairwise(spans))
    return [gap for gap in gaps if any(map(str.isalnum, gap))]


def _as_written(quote: str, text: str) -> Span | None:
    """Find a quote that was copied exactly, as most are, without reading the whole text into tokens."""
    quote = quote.strip().rstrip(".,;:)")
    start = text.find(quote)
    end = start + len(quote)
    if start < 0 or CUT in quote or not (quote[0].isalpha() and (quote[-1].isalnum() or quote[-1] == "%")):
        return None
    stands_alone = (start == 0 or text[start - 1] in " \n") and _PLAIN_END.match(text, end)
    return (start, end) if stands_alone and not cut_problem(text, start, end) else None


def _stitched(pieces: Sequence[_Piece], length: int, text: str) -> QuoteMatch | None:
    count = sum(bool(piece.tokens) for piece in pieces)
    if count > _MAX_OMISSIONS + 1 or length <= 2 * count:
        return QuoteMatch(problem="the quote is stitched together from scraps; quote a whole passage")
    return _match(pieces, text)


def _with_insertions(parts: Sequence[str], text: str) -> QuoteMatch | None:
    """Match a quote whose bracketed words are the quoter's own. They may stand in for a pronoun."""
    inserted = [words for part in parts for words in _INSERTION.findall(part)]
    runs = [_INSERTION.split(part)[::2] for part in parts]
    length = _count_words([run for part in runs for run in part])
    if not inserted or length < MIN_WORDS or len(inserted) > _MAX_OMISSIONS:
        return None
    pieces = [
        _piece(run, after_insertion=any(map(tokenise, part[:number])))
        for part in runs
        for number, run in enumerate(part)
    ]
    match = _stitched(pieces, length + 2 * len(inserted), text)
    for words in inserted if match and match.spans else ():
        if NEGATION.search(words) or _QUANTITY.search(words) or _count_words([words]) > _MAX_INSERTED_WORDS:
            return QuoteMatch(problem=f"the insertion [{words}] adds a negation, a number or a whole clause")
    return match


def _match(pieces: Sequence[_Piece], text: str) -> QuoteMatch | None:
    """Place the pieces in order and as close together as they stand. None if their words are not there."""
    pieces, problem = [piece for piece in pieces if piece.tokens], None
    for with_references in (True, False) if pieces else ():
        skeleton = _skeleton(text, with_references)
        chains = [QuoteMatch()]
        for piece in pieces:
            places = islice(skeleton.places(piece), _MAX_PLACES)
            chains = [chain for span in places if (chain := _extended(chains, span, piece, text))]
        if sound := [chain for chain in chains if not chain.problem]:
            return min(sound, key=lambda chain: chain.spans[-1][1] - chain.spans[0][0])
        problem = problem or next((chain.problem for chain in chains), None)
    return QuoteMatch(problem=f"the quote {problem}") if problem else None


def _extended(chains: Sequence[QuoteMatch], span: Span, piece: _Piece, text: str) -> QuoteMatch | None:
    """Add a place to the nearest chain that it may follow, or else to one that shows why it may not."""
    start, end = span
    unsound = None
    for chain in reversed(chains):
        kept_until = chain.spans[-1][1] if chain.spans else 0
        if kept_until > start or (
            piece.after_insertion and not _REPLACEABLE.fullmatch(text, kept_until, start)
        ):
            continue
        problem = chain.problem or cut_problem(text, start, end, kept_until)
        if not problem and chain.spans and omits_negation(text, kept_until, start):
            problem = "leaves out a negation"
        if not problem and f"\n{CUT}\n" in text[start:end]:
            problem = "runs across a cut in the source without marking it"
        if not problem:
            return QuoteMatch((*chain.spans, span))
        unsound = unsound or QuoteMatch((*chain.spans, span), problem)
    return unsound


def _piece(words: str, *, after_insertion: bool = False) -> _Piece:
    tokens = tokenise(words)
    return _Piece(tokens, _negations(tokens, words), after_insertion)


def _negations(tokens: Sequence[Token], text: str) -> range:
    """Return how many negations the tokens may hold. A word split at a line end can be read either way."""
    split = [pair for pair in pairwise(tokens) if LINE_END_HYPHEN.match(text, pair[0].end)]
    halves = {half for pair in split for half in pair if half.negates}
    wholes = sum(first.text + second.text in NEGATIONS for first, second in split)
    count = sum(token.negates for token in tokens)
    return range(count - len(halves), count + wholes + 1)


def _token_key(token: Token) -> str:
    return f"({token.text})" if token.kind == "number" else token.text


def _count_words(parts: Sequence[str]) -> int:
    return sum(len(_WORD.findall(part)) for part in parts)


def _nearest(quote: str, text: str) -> str:
    found = fuzz.partial_ratio_alignment(quote[:400].lower(), text.lower(), score_cutoff=75)
    if found is None:
        return ""
    start = text.rfind(" ", 0, found.dest_start + 1) + 1
    end = text.find(" ", found.dest_end - 1)
    return f", whose nearest passage reads “{text[start : end if end > 0 else None]}”"
