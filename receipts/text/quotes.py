"""Find a quote in a text, as a careful editor would check it.

Case, white space, typography, line-end hyphens, reference numbers left out, and marked omissions and
insertions are forgiven. A changed number or negation never is, and nor is a cut inside a word.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from rapidfuzz import fuzz

from receipts.text.passages import CUT
from receipts.text.words import NEGATIONS, Span, Token, sentence_spans, tokenise

MIN_WORDS = 5
_MAX_OMISSIONS = 8
_MAX_PLACES = 50
_MAX_INSERTED_WORDS = 6

_OMISSION = re.compile(r"\[?(?:…|\.(?:\s?\.){2,})\]?")
_BRACKETED_LETTER = re.compile(r"\[([A-Za-z])\](?=[a-z])")
_INSERTION = re.compile(r"(?<!\w)\[([^\[\]]*[^\W\d_][^\[\]]*)\](?!\w)")
_QUANTITY = re.compile(
    r"(?i)(?<![^\W\d])(?<![^\W\d]-)(?<!\d)\d|[%<>≤≥]|\b(?:non|zero|two|three|four|five|six|seven|eight|"
    r"nine|ten|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion|half|twice|"
    r"hardly|barely|scarcely|rarely|seldom)\b"
)
_PRONOUN = r"its?|they|them|their|this|these|s?he|his|her|we|our|which|(?:the|this|these) [a-z]+"
_REPLACEABLE = re.compile(rf"\W*(?:(?:{_PRONOUN})\W*)?", re.I)
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_][^\s\u3040-\u30ff\u3400-\u9fff]*")
_PLAIN_END = re.compile(r"[.,;:)]*(?:[ \n]|\Z)")
_LINE_END_HYPHEN = re.compile(r"(?<=[^\W\d_])[-‐\xad](?:[^\S\n]*\n\s*| (?!(?:and|or|to)\b))(?=[^\W\d_])")
"""Where a word is split over two lines, or was before the line break became a space."""
_NEGATION = re.compile(rf"\b(?:{'|'.join(NEGATIONS)}|(?:fail(?:s|ed|ing)?|unable)\sto)\b|n['’]t\b", re.I)

_RAISED = "[⁰¹²³⁴⁵⁶⁷⁸⁹]+"
_MORE = r"(?:\s?[,;–-]\s?\d{1,3})*"
_NUMBERED_NOUNS = "phase week month year grade type stage cycle dose group class level visit part"
_NOT_A_LABEL = "".join(rf"(?<!\b[{noun[0]}{noun[0].upper()}]{noun[1:]})" for noun in _NUMBERED_NOUNS.split())
_REFERENCE_NUMBERS = re.compile(
    rf"""(?=[\[(^\d⁰¹²³⁴⁵⁶⁷⁸⁹])(?:
    \[\^?\d{{1,3}}\] | (?<![\d%]\s)(?<![\d%])[\[(](?:refs?\.?\s)?\d{{1,3}}{_MORE}[\])]
    | (?:(?<=[^\W\d]{{3}})|(?<=[.,;:]))\^\d{{1,3}}(?:[,–-]\d{{1,3}})*\^?
    | (?:(?<=[^\W\d]{{3}})|(?<=[.,;:)%])|(?<=\d\d)(?<!\b10)){_RAISED}(?:[,⁻]\s?{_RAISED})*
    | (?:(?<=[a-z]{{4}}){_NOT_A_LABEL}|(?<=[a-z)%][.,;]))\d{{1,3}}(?:[,–-]\d{{1,3}})*+(?![\w%]|\.\d)
    )""",
    re.X,
)
"""The marks by which a paper cites others: `[13, 14]`, `(9)`, `trials¹²`, `trials^12` and `trials12,13`.

A range after a figure, as in `12 [8, 15]`, a power, as in `m²` or `10⁶`, and `phase2` are not such marks.
"""

_ASIDE = re.compile(
    r"\([^()]*\)|\b(?:but|although|though|whereas|while|which|who)\b[^,;]{0,300}(?:[,;]|[.!?]\s*$)", re.I
)
_DASH = r"[\-‐‑‒–−]"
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
# These two read the text around a cut, which is marked with a NUL.
_NUMBER_CUT = re.compile(
    rf"(?:(?<!\w){_DASH}|[<>≤≥]\s?)\0\.?\d|\w\0\s(?:hundred|thousand|[mb]illion)\b"
    rf"|\w\0(?:{_RAISED}|[⁺⁻₀-₉]|\^)|\d\0\s?[x×]\s?10|\d\s?[x×]\s?\0(?:10)",
    re.I,
)
_JOINT = rf"(?:{_DASH}|[/\xad])"
_WORD_CUT = re.compile(
    rf"[^\W_]\0{_JOINT}(?:[^\W_]|[^\S\n]*\n\s*\w| (?!(?:and|or|to)\b)[a-z])"
    rf"|[^\W_]{_JOINT}(?:[^\S\n]*\n\s*| (?=\0(?!(?:and|or|to)\b)[a-z]))?\0[^\W_]"
    r"|[A-Za-z]\0\d|[A-Za-z\d]\0[A-Za-z]"
)


class QuoteMatch(NamedTuple):
    spans: tuple[Span, ...] = ()
    """The places of the quote's pieces in the text, in order."""
    problem: str | None = None
    """Why it is not a quote from the text."""


class _Piece:
    """A run of a quote's words with no omission or insertion in it."""

    def __init__(self, words: str, after_insertion: bool = False) -> None:
        self.tokens, self.after_insertion = tokenise(words), after_insertion
        self.negations = _negations(self.tokens, words)


class _Skeleton:
    """A text's tokens run together, so that spacing and hyphens cannot matter but word boundaries do."""

    def __init__(self, text: str, with_references: bool) -> None:
        self.text = text
        read = text if with_references else _REFERENCE_NUMBERS.sub(lambda found: " " * len(found[0]), text)
        self.tokens = tokenise(read)
        keys = _keys(self.tokens)
        self._joined = "".join(keys)
        self._token_at = {offset: index for index, offset in enumerate(accumulate(map(len, keys), initial=0))}

    def places(self, piece: _Piece) -> Iterator[Span]:
        """Yield each place in the text that reads as the piece does."""
        wanted = "".join(_keys(piece.tokens))
        offset = self._joined.find(wanted)
        while offset >= 0:
            first, end = self._token_at.get(offset), self._token_at.get(offset + len(wanted))
            # Run together, "not able" would read as "notable".
            if first is not None and end is not None:
                negations = _negations(self.tokens[first:end], self.text)
                if any(count in piece.negations for count in negations):
                    yield self.tokens[first].start, self.tokens[end - 1].end
            offset = self._joined.find(wanted, offset + 1)


_skeleton = lru_cache(maxsize=16)(_Skeleton)
_sentence_spans = lru_cache(maxsize=4)(sentence_spans)


def find_quote(quote: str, text: str) -> QuoteMatch:
    """Return where a quote stands in a text, or why it is not a fair quote from it."""
    parts = _OMISSION.split(_BRACKETED_LETTER.sub(r"\1", quote))
    if (length := _count_words(parts)) < MIN_WORDS:
        return QuoteMatch(problem=f"a quote needs at least {MIN_WORDS} words, and this has {length}")
    if span := _as_written(quote, text):
        return QuoteMatch((span,))
    # The dots may be the source's own.
    match = _match([_Piece(" ".join(parts))], text)
    if len(parts) > 1 and not (match and match.spans):
        match = _stitched([_Piece(part) for part in parts], length, text)
    if match := match or _with_insertions(parts, text):
        return match
    problem = "the quote is not in the source"
    if (near := fuzz.partial_ratio_alignment(quote[:400].lower(), text.lower(), score_cutoff=75)) is not None:
        start, end = text.rfind(" ", 0, near.dest_start + 1) + 1, text.find(" ", near.dest_end - 1)
        problem += f", whose nearest passage reads “{text[start : end if end > 0 else None]}”"
    return QuoteMatch(problem=problem)


def _as_written(quote: str, text: str) -> Span | None:
    """Find a quote that was copied exactly, as most are, without reading the whole text into tokens."""
    quote = quote.strip().rstrip(".,;:)")
    start = text.find(quote)
    end = start + len(quote)
    if start < 0 or CUT in quote or not (quote[0].isalpha() and (quote[-1].isalnum() or quote[-1] == "%")):
        return None
    stands_alone = (start == 0 or text[start - 1] in " \n") and _PLAIN_END.match(text, end)
    return (start, end) if stands_alone and not _cut_problem(text, start, end) else None


def _stitched(pieces: Sequence[_Piece], length: int, text: str) -> QuoteMatch | None:
    count = sum(bool(piece.tokens) for piece in pieces)
    if count > _MAX_OMISSIONS + 1 or length <= 2 * count:
        return QuoteMatch(problem="the quote is stitched together from scraps; quote a whole passage")
    return _match(pieces, text)


def _with_insertions(parts: Sequence[str], text: str) -> QuoteMatch | None:
    """Match a quote whose bracketed words are the quoter's own. They may stand in for `it` or `the drug`."""
    inserted = [words for part in parts for words in _INSERTION.findall(part)]
    runs = [_INSERTION.split(part)[::2] for part in parts]
    length = _count_words([run for part in runs for run in part])
    if not inserted or length < MIN_WORDS or len(inserted) > _MAX_OMISSIONS:
        return None
    pieces = [_Piece(run, any(map(tokenise, part[:at]))) for part in runs for at, run in enumerate(part)]
    match = _stitched(pieces, length + 2 * len(inserted), text)
    for words in inserted if match and match.spans else ():
        if _NEGATION.search(words) or _QUANTITY.search(words) or _count_words([words]) > _MAX_INSERTED_WORDS:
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
        drops_words = piece.after_insertion and not _REPLACEABLE.fullmatch(text, kept_until, start)
        if kept_until > start or drops_words:
            continue
        problem = chain.problem or _cut_problem(text, start, end, kept_until)
        if not problem and chain.spans and _omits_negation(text, kept_until, start):
            problem = "leaves out a negation"
        if not problem and f"\n{CUT}\n" in text[start:end]:
            problem = "runs across a cut in the source without marking it"
        if not problem:
            return QuoteMatch((*chain.spans, span))
        unsound = unsound or QuoteMatch((*chain.spans, span), problem)
    return unsound


def _cut_problem(text: str, start: int, end: int, kept_until: int = 0) -> str | None:
    """Return how quoting `text[start:end]` parts a negation, a number or a word, if it does.

    `kept_until` is where the quote's previous piece ends, if it has one.
    """
    before = _LINE_END_HYPHEN.sub("", text[max(kept_until, start - 60) : start])
    after = (each.span() for each in _NEGATION_AFTER.finditer(text, max(0, end - 6), end + 16))
    is_split = any(first < end < last and not _LINE_END_HYPHEN.match(text, last) for first, last in after)
    if is_split or _NEGATION_BEFORE.search(before):
        return "leaves out a negation"
    for cut in (start,) if _REFERENCE_NUMBERS.match(text, end) else (start, end):
        around = f"{text[max(0, cut - 12) : cut]}\0{text[cut : cut + 12]}"
        if _NUMBER_CUT.search(around):
            return "leaves out a sign or part of a number"
        if _WORD_CUT.search(around):
            return "is cut inside a word, a compound or a number"
    return None


def _omits_negation(text: str, start: int, end: int) -> bool:
    """Return whether omitting `text[start:end]` takes a negation out of a sentence that is partly kept.

    A negation may go with a whole sentence, or with an aside.
    """
    spans = _sentence_spans(text)
    for cut in (start, end):
        first, last = spans[min(bisect_right(spans, cut, key=lambda span: span[1]), len(spans) - 1)]
        omitted = _LINE_END_HYPHEN.sub("", text[max(first, start) : min(last, end)])
        if (first < start or end < last) and _NEGATION.search(_ASIDE.sub(" ", omitted)):
            return True
    return False


def _negations(tokens: Sequence[Token], text: str) -> range:
    """Return how many negations the tokens may hold. A word split at a line end can be read either way."""
    split = [pair for pair in pairwise(tokens) if _LINE_END_HYPHEN.match(text, pair[0].end)]
    negating = {token for token in tokens if token.text in NEGATIONS or token.text.endswith("n't")}
    wholes = sum(first.text + second.text in NEGATIONS for first, second in split)
    return range(len(negating.difference(*split)), len(negating) + wholes + 1)


def _keys(tokens: Sequence[Token]) -> list[str]:
    return [f"({token.text})" if token.kind == "number" else token.text for token in tokens]


def _count_words(parts: Sequence[str]) -> int:
    return sum(len(_WORD.findall(part)) for part in parts)
