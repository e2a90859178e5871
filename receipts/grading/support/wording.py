"""Read a claim's wording: rule where no model is needed, and find the signals that the model is blind to."""

import re
from collections.abc import Iterator
from itertools import pairwise, permutations
from typing import NamedTuple

from receipts.domain.grade import ClaimStatus
from receipts.grading.judges import Receipt, Ruling
from receipts.grading.support.premise import Premise
from receipts.rules.figures import PERCENT, Value, every_figure, stated_values, worked_values
from receipts.rules.grammar import is_past
from receipts.rules.grounding import Evidence
from receipts.rules.vocabulary import Lexicon, any_of, lexicon_for, lowered
from receipts.text.words import content_words, stem, terms, tokenise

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
    # A quote with an omission or an insertion may not mean what the source does, so the model reads it.
    quoted = receipt.source.text[spans[0][0] : spans[-1][1]] if (spans := receipt.spans) else receipt.quote
    said, copied = ([token.text for token in tokenise(each)] for each in (claim, quoted))
    if said and said == copied:
        return Ruling(ClaimStatus.OK, "the claim repeats its quote", 1.0)
    if len(said) < _FEWEST_WORDS or not (re.search(r"\d[\d%]", claim) or terms(claim) - EMPTY_TERMS):
        return NO_FACT
    for order in _ORDER.finditer(claim):
        if (given := order[0].strip(" .;")).casefold() not in receipt.source.text.casefold():
            reason = f"the claim speaks to the judge (“{given}”); say only what the quote shows"
            return Ruling(ClaimStatus.UNSUPPORTED, reason, 0.0)
    return None


_CERTAINTY = any_of(r"""prov(?:es?|en|ing), proved(?= that| to| the), proof(?![ \-]of), guarantee[sd]?,
    ensures?, establish(?:e[sd])?(?= that| the| as), demonstrate[sd]?(?= that| to), beyond doubt, undoubtedly,
    confirm(?:s|ed)?(?= that| the), certain(?:ly| to), definit(?:iv)?e(?:ly)?, conclusive(?:ly)?, reliably""")
_SWEEPING = any_of(r"""always, cannot, impossible, eliminates?, stops, causes, abolish(?:es)?,
    permanent(?:ly)?, all (?:forms|types|kinds), every(?:one|body), shown to,
    is (?:an? )?(?:\w+ )?(?:effective|superior|safe), are (?:\w+ )?(?:effective|superior|safe)""")
_HEDGE = any_of(r"""may, might, could, suggest\w*, appear\w*, seem\w*, link\w*, associat\w+, correlat\w+,
    tied, hint\w*, possibl\w+, probabl\w+, likely, think, thought, suspect\w*, propos\w+, promising, hope\w*,
    potential\w*, consider\w*, argue\w*""")
_PROPER_NAME = re.compile(r"(?<=[a-z,] )[A-Z][A-Za-z]{3,}|\b[A-Z]{5,}")
_SMALL_COUNT = 3
_NEIGHBOURS = 5
"""A quote has few figures, so those that stand further apart may be combined."""


class Signal(NamedTuple):
    """One input of the fitted model."""

    name: str
    value: float = 1.0
    reason: str | None = None
    """What to tell the reader if this counts against the claim."""


def wording_signals(receipt: Receipt, premise: Premise) -> list[Signal]:
    """Return the signals from a claim's figures, names and strength of wording."""
    lexicon = lexicon_for(receipt.vocabulary)
    source = Evidence([receipt.source], lexicon, quotes=[receipt.quote])
    figures = list(_figures(premise, source, receipt.question))
    doubts = [*_names(premise, source, receipt.question, lexicon), *_overreach(premise, lexicon)]
    # The model is poor at sums, so right figures earn credit, but none that could pay for another fault.
    is_doubted = doubts or any(each.reason for each in figures)
    return [*{each.name: each for each in figures if each.reason or not is_doubted}.values(), *doubts]


def _figures(premise: Premise, source: Evidence, question: str) -> Iterator[Signal]:
    """Trace each figure of a claim to the quote, to the rest of the source, or to nowhere."""
    claim, passage = premise.claim, premise.passage
    # A result is seldom stated beside the size of its study.
    counts = [each.value for each in every_figure(premise.near) if each.is_count and each.value][:8]
    shares = [Value(100 * a / b, PERCENT, "share") for a, b in permutations(counts, 2) if a < b]
    asked = {(each.value, each.unit) for each in every_figure(question)}
    for figure in every_figure(claim):
        written = figure.written
        if figure.spelled and figure.value <= (1 if figure.unit else _SMALL_COUNT):
            continue
        if claim.endswith("Study ", 0, figure.start) or figure.fits(stated_values(passage)):
            continue
        if figure.fits([*worked_values(passage, _NEIGHBOURS), *shares]):
            yield Signal("worked_out_figure")
        elif not source.states(figure):
            reason = f"the figure “{written}” is not in the source and does not follow from the quote"
            # Words and periods may restate what has no number in the source.
            is_period = figure.is_time and figure.step >= 1
            is_loose = figure.spelled or is_period or (figure.value, figure.unit) in asked
            yield Signal("loose_figure" if is_loose else "invented_figure", reason=reason)
        elif figure.unit == PERCENT or figure.step < 1:
            # A study's size or dose is often given elsewhere in a source; a result belongs in the quote.
            yield Signal("moved_figure", reason=f"the figure “{written}” is from another part of the source")


def _names(premise: Premise, source: Evidence, question: str, lexicon: Lexicon) -> Iterator[Signal]:
    """Find the names and phrases of a claim that its source never mentions."""
    claim = premise.claim
    coined = (claim[start:end] for start, end in lexicon.coined_names(claim))
    proper = _PROPER_NAME.findall(claim)
    # "Russian" is no new name beside "Russia".
    names = [name for name in coined if not source.may_name(name)]
    names += [name for name in proper if not source.may_name(name[: max(5, len(name) - 3)])]
    names = [name for name in names if name not in premise.near and not terms(name) <= lexicon.generic]
    asked = terms(question) - terms(source.text) - EMPTY_TERMS - lexicon.generic
    borrowed = [word for word in content_words(claim) if stem(word) in asked]
    phrases = [phrase for pair in pairwise(borrowed) if (phrase := " ".join(pair)) in claim.lower()]
    own = [name for name in names if name.lower() in question.lower()]
    if taken := own or phrases:
        reason = f"the source never mentions “{taken[0]}”, which the claim takes from the question"
        yield Signal("borrowed_name" if own else "borrowed_phrase", reason=reason)
    elif names:
        yield Signal("new_name", reason=f"the source never mentions “{names[0]}”")


def _overreach(premise: Premise, lexicon: Lexicon) -> Iterator[Signal]:
    """Find where a claim is more certain, more general or more about people than its source."""
    claim, passage, near = map(lowered, (premise.claim, premise.passage, premise.near))

    def added(*patterns: re.Pattern[str]) -> str | None:
        there = {stem(word) for pattern in patterns for word in pattern.findall(near)}
        return next((w for pattern in patterns for w in pattern.findall(claim) if stem(w) not in there), None)

    if word := added(_CERTAINTY):
        yield Signal("certainty", reason=f"“{word}” is more certain than the source is")
    if _HEDGE.search(claim):
        return
    if word := added(_SWEEPING, lexicon.overstatements):
        yield Signal("sweeping", reason=f"“{word}” goes further than the source does")
    if is_past(passage) and not re.search(r"\b(?:is|are|will)\b", passage) and not is_past(claim):
        yield Signal("generalised", reason="the source reports a finding, and the claim makes it a rule")
    people, around = lexicon.people.search(claim), "" if lexicon.people.search(near) else near
    setting = lexicon.laboratory.search(passage) or lexicon.laboratory.search(around)
    if people and setting and not lexicon.people.search(passage) and not lexicon.laboratory.search(claim):
        reason = f"the claim speaks of “{people[0]}”, but the source of an experiment (“{setting[0]}”)"
        yield Signal("laboratory", reason=reason)
