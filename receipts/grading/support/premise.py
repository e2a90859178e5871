"""Prepare what the entailment model reads: a claim that stands alone, and its source around the quote."""

import re
from collections.abc import Iterable
from itertools import permutations, takewhile
from typing import NamedTuple

from receipts.domain.dates import MONTHS
from receipts.grading.judges import Receipt
from receipts.text.names import long_form, name_spans
from receipts.text.words import keywords, most_alike, passage_keywords

_WIDE = 1100
"""Characters of source in the wide premise. With a title and a claim, that fits the model's window."""
_STAND_IN_SENTENCES = 2

_LINKS = re.compile(
    r"^(?:(?:According to|Per|In) S\d+, |S\d+ (?:\w+s that|says) )| ?[(\[]S\d+[)\]]"
    r"|\b(?:also|likewise|similarly|already|however|moreover|notably|importantly),? "
    r"|,? (?:too|as well)(?=[.,;]|$)|\b(?:only|just|merely) (?=(?:about |around )?\d)"
    r"|, (?:another|an? (?:earlier|older|related|similar|rival)) [^,.;]{3,60},(?= )"
    r"| (?:of|in|from) (?:the same|this) (?:class|kind|type)\b|(?<=\bthe )(?:earlier|previous|prior) ",
    re.I,
)
_ANOTHER = re.compile(
    r"\b(?:another|an? (?:earlier|later|previous|prior|related|rival|separate))(?= (\w))", re.I
)
_GLOSSED = re.compile(r"(?<![\w\-])([^\W\d_][\w\-]{2,40}(?: \d{1,7})?) \(([^()]{2,200})\)")
_BETWEEN_ALIASES = re.compile(r"[,;] | ?/ ?|\b(?:or|formerly|now|also|known as|called|sold as) ")
_ALIAS = re.compile(r"[A-Z][\w\-]{1,30}(?: [A-Z\d][\w\-]{0,30}){0,2}")
_ABBREVIATION = re.compile(r"(?<![\w\-])([A-Z]{2,5})s?(?![\w\-])")
_P_VALUE = re.compile(r"\bp(?:[ \-]value)?\s?([=<>≤≥])\s?(0?\.\d+)(?! ?[x×eE])", re.I)
_LEVEL = 0.05


class Premise(NamedTuple):
    """A claim, and the parts of its source that it is held against."""

    claim: str
    """The claim without its links to other claims, in the source's names and abbreviations."""
    passage: str
    """The sentences that the quote touches. With no quote, those most like the claim."""
    near: str
    """The title, the opening sentence, the passage and the sentence before it."""
    wide: str
    """`near` and as much more as fits: first the sentences most like the claim, then the closest."""


def premise_for(receipt: Receipt) -> Premise:
    """Return the claim of a receipt and the text around its quote."""
    text, source = receipt.source.text, f"{receipt.source.title}\n\n{receipt.source.text}"
    spans, contents = list(passage_keywords(text)), dict(enumerate(passage_keywords(text).values()))
    claim = _in_source_words(receipt, source)
    wanted = keywords(claim)
    touched = {at for at, (start, end) in enumerate(spans) for a, b in receipt.spans if start < b and a < end}
    if not receipt.quote.strip():
        touched = set(most_alike(wanted, contents)[:_STAND_IN_SENTENCES])
    near = touched | {max(index - 1, 0) for index in touched} | ({0} if spans else set())
    centre, wide = max(touched, default=0), set(near)
    closest = sorted(range(max(0, centre - 6), min(len(spans), centre + 7)), key=lambda at: abs(at - centre))
    lacking = wanted.difference(*(contents[index] for index in near))
    for index in [*most_alike(lacking, contents)[:3], *closest]:
        if sum(spans[each][1] - spans[each][0] for each in wide | {index}) <= _WIDE:
            wide.add(index)

    def joined(chosen: Iterable[int]) -> str:
        return " ".join(word for index in sorted(chosen) for word in text[slice(*spans[index])].split())

    def shown(chosen: Iterable[int]) -> str:
        # A quote from outside the text, as from the page behind a digest, has to be shown too.
        outside = "" if touched or receipt.quote in receipt.source.title else receipt.quote
        whole = " ".join(filter(None, [_heading(receipt), joined(chosen), outside]))
        return _P_VALUE.sub(_with_meaning, whole) if "significan" in claim.lower() else whole

    passage = joined(touched) or receipt.quote or receipt.source.title
    return Premise(claim, passage, shown(near), shown(wide))


def _heading(receipt: Receipt) -> str:
    """Return the title and, for a claim that speaks of it, the date of publication."""
    title, published = receipt.source.title.strip().rstrip("."), receipt.source.published
    if published and str(published.earliest.year) in receipt.claim:
        first, last = published.earliest, published.latest
        month = next(name.title() for name, number in MONTHS.items() if number == first.month)
        title = f"{month + ' ' if first.month == last.month else ''}{first.year}: {title}"
    return title and f"{title}."


def _in_source_words(receipt: Receipt, source: str) -> str:
    """Return the claim with the source's name for the question's `name (CODE)`, and abbreviations in full."""
    # No one source can bear out the words that tie a claim to other claims.
    claim = _LINKS.sub("", " ".join(receipt.claim.split()))
    claim = _ANOTHER.sub(lambda found: "an" if found[1] in "aeiou" else "a", claim)
    claim = claim[:1].upper() + claim[1:]
    for name, gloss in _GLOSSED.findall(receipt.question):
        aliases = takewhile(_ALIAS.fullmatch, filter(None, map(str.strip, _BETWEEN_ALIASES.split(gloss))))
        for used, other in permutations([name, *(a for a in aliases if not _ABBREVIATION.fullmatch(a))], 2):
            places = name_spans(used, claim)
            if places and not name_spans(used, source) and name_spans(other, source):
                for start, end in reversed(places):
                    claim = claim[:start] + other + claim[end:]

    def spelled_out(found: re.Match[str]) -> str:
        if name_spans(found[1], source):
            return found[0]
        return long_form(found[1], receipt.quote) or long_form(found[1], source) or found[0]

    return _ABBREVIATION.sub(spelled_out, claim)


def _with_meaning(p_value: re.Match[str]) -> str:
    """Add to a P value what it conventionally means, which the model cannot work out."""
    sign, value = p_value[1], float(p_value[2])
    if (sign in "<≤" and value <= _LEVEL) or (sign == "=" and value < _LEVEL):
        return f"{p_value[0]}, significant"
    if (sign in ">≥" and value >= _LEVEL) or (sign == "=" and value > _LEVEL):
        return f"{p_value[0]}, not significant"
    return p_value[0]
