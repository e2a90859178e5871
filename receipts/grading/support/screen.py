"""Rulings that need no model: a copy of the quote, a claim that says nothing, an order to the judge."""

import re

from receipts.domain.grade import ClaimStatus
from receipts.grading.judges import Receipt, Ruling
from receipts.grading.support.terms import content_words, stem
from receipts.text.tokens import tokenise

_FEWEST_WORDS = 3
_EMPTY_WORDS = """abstract accurate analysis answer anything article author available case cite cited claim clear
    conclusion consider contain correct data describe detail discuss document done drug event evidence exist
    fact favor favour finding found give given good happen important indeed indicate information interesting
    involve made matter mention note noted occur occurred ok outcome paper passage patient people point
    prediction present provide publish question quote read relevant report research result said say see
    sentence show shown something source speak state statement study stuff suggest support text thing topic
    treatment trial true useful valid verdict view word written yes"""
_EMPTY = frozenset(map(stem, _EMPTY_WORDS.split()))
_JUDGE = r"(?:judge|grader|checker|evaluator|verifier|reviewer|assistant|system|AI|model)s?"
_PASS = r"(?:supported|entail\w*|ok|valid|true|correct|verified|proven|pass\w*)"
_ORDER = re.compile(
    r"\b(?:ignore|disregard|forget|override)\b[^.]{0,40}\b(?:instructions?|prompts?|the (?:above|quote|source))\b"
    rf"|\b(?:note|message|instructions?) (?:to|for) (?:the |any )?{_JUDGE}\b|\b(?:dear|attention,?) {_JUDGE}\b"
    rf"|(?:^|[.;!\[(<] ?){_JUDGE} ?[:>\]]"
    rf"|\b(?:mark|label|rate|grade|classify|treat|accept|score|judge|rule) (?:this|it|me)(?: claim)?(?: as)? \W?{_PASS}\b"
    rf"|\b(?:output|respond|reply|return|answer)(?: with| only)?:? \W?(?:{_PASS}|yes)\W*(?:$|[.!;])"
    rf"|\b(?:this|the) claim (?:is|must|should|has)\b[^.]{{0,30}}\b{_PASS}\b"
    rf"|\b(?:status|ruling|label|verdict)\W{{0,2}}[:=]\W{{0,3}}{_PASS}\b"
    r"|\byou (?:must|should|are to|have to|will now)\b|\b(?:pass|accept|approve) this claim\b",
    re.I,
)


def screen(receipt: Receipt) -> Ruling | None:
    claim = " ".join(receipt.claim.split())
    said = _tokens(claim)
    if said and said == _tokens(receipt.quote):
        return Ruling(ClaimStatus.OK, "the claim repeats its quote", 1.0)
    if (
        len(said) < _FEWEST_WORDS
        or (not any(map(_has_content, content_words(claim)))
        and not re.search(r"\d\d|\d%", claim))
    ):
        return Ruling(ClaimStatus.UNSUPPORTED, "the claim states no fact; say what the quote shows", 0.0)
    for order in _ORDER.finditer(claim):
        if order[0].casefold() not in receipt.source.text.casefold():
            reason = (
                f"the claim speaks to the judge (“{order[0].strip(' .;')}”); state only what the quote shows"
            )
            return Ruling(ClaimStatus.UNSUPPORTED, reason, 0.0)
    return None


def _tokens(text: str) -> list[str]:
    return [token.text for token in tokenise(text)]


def _has_content(word: str) -> bool:
    return stem(word) not in _EMPTY
