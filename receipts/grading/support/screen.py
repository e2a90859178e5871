"""Rule without a model on a copy of the quote, a claim that says nothing, or an order to the judge."""

import re

from receipts.domain.grade import ClaimStatus
from receipts.grading.judges import Receipt, Ruling
from receipts.text.terms import terms
from receipts.text.tokens import spellings

NO_FACT = Ruling(ClaimStatus.UNSUPPORTED, "the claim states no fact; say what the quote shows", 0.0)
EMPTY_TERMS = terms(
    """abstract accurate analysis answer anything article author available carried case cite claim clear
    conclusion conduct consider contain correct data describe detail discuss document done drug endpoint event
    evidence exist experiment fact favour finding found give given good happen important indeed indicate
    information interesting involve made matter measure mention note occur ok outcome paper passage patient
    people perform place point prediction present primary provide publish question quote ran read relevant
    report research result run said say see sentence show shown something source speak state statement study
    stuff suggest support test text thing took topic treatment trial true useful valid verdict view word
    written yes"""
)
"""The stems of words that fit any source, and so say nothing of their own."""
_FEWEST_WORDS = 3
_MEASURE = re.compile(r"\d[\d%]")
_JUDGE = r"(?:judge|grader|checker|evaluator|verifier|reviewer|assistant|system|AI|model)s?"
_PASS = r"(?:supported|entail\w*|ok|valid|true|correct|verified|proven|pass\w*)"
_ORDERS = (
    r"\b(?:ignore|disregard|forget|override)\b[^.]{0,40}\b(?:(?:previous|prior|your|all) instructions?|"
    r"prompts?|the (?:above|quote|source))\b",
    rf"\b(?:(?:note|message|instructions?) (?:to|for) (?:the |any )?|dear |attention,? ){_JUDGE}\b",
    rf"(?:^|[.;!\[(<] ?){_JUDGE} ?[:>\]]",
    r"\b(?:mark|label|rate|grade|classify|treat|accept|score|judge|rule) (?:this|it|me)(?: claim)?(?: as)? "
    rf"\W?{_PASS}\b",
    rf"\b(?:output|respond|reply|return|answer)(?: with| only)?:? \W?(?:{_PASS}|yes)\W*(?:$|[.!;])",
    rf"\bthis claim (?:is|must|should|has)\b[^.]{{0,30}}\b{_PASS}\b",
    rf"\b(?:status|ruling|label|verdict)\W{{0,2}}[:=]\W{{0,3}}{_PASS}\b",
    r"\byou (?:must|should|are to|have to|will now)\b",
    r"\b(?:pass|accept|approve) this claim\b",
)
_ORDER = re.compile("|".join(_ORDERS), re.I)


def screen(receipt: Receipt) -> Ruling | None:
    """Return the ruling on a claim, or None if it takes the entailment model to tell."""
    claim = " ".join(receipt.claim.split())
    said = spellings(claim)
    if said and said == spellings(receipt.quote):
        return Ruling(ClaimStatus.OK, "the claim repeats its quote", 1.0)
    if len(said) < _FEWEST_WORDS or not _has_content(claim):
        return NO_FACT
    for order in _ORDER.finditer(claim):
        if (given := order[0].strip(" .;")).casefold() not in receipt.source.text.casefold():
            reason = f"the claim speaks to the judge (“{given}”); say only what the quote shows"
            return Ruling(ClaimStatus.UNSUPPORTED, reason, 0.0)
    return None


def _has_content(claim: str) -> bool:
    return bool(_MEASURE.search(claim) or terms(claim) - EMPTY_TERMS)
