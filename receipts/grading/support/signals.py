"""What the wording of a claim gives away, in the places where the entailment model is known to be blind."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from receipts.grading.support.quantities import Origin, Traced, trace_figures
from receipts.grading.support.reading import Reading
from receipts.grading.support.terms import stem, terms
from receipts.text.clauses import PAST_VERB
from receipts.text.figures import PERCENT
from receipts.text.tokens import words


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split()).replace('_', ' ')})\b", re.I)


_CERTAINTY = _any_of(
    r"""prov(?:e[sdn]?|ing) proof establish(?:e[sd])? demonstrat(?:e[sd]?|ing) confirm(?:s|ed)? guarantee[sd]?
    ensures? certain(?:ly|_to) definit(?:iv)?e(?:ly)? conclusive(?:ly)? beyond_doubt undoubtedly reliably"""
)
_SWEEPING = _any_of(
    r"""cure[sd]? always cannot impossible will eliminates? prevents? halts? stops reverses? causes abolish(?:es)?
    protects? permanent(?:ly)? all_(?:forms|types|kinds) every(?:one|body) as_a_class"""
)
_HEDGE = _any_of(
    r"""may might could suggest\w* appear\w* seem\w* link\w* associat\w+ correlat\w+ tied hint\w* possibl\w+
    probabl\w+ likely think thought suspect\w* propos\w+ promising hope\w* potential\w* consider\w* argue\w*"""
)
_LABORATORY = _any_of(
    r"""mice mouse murine rats? rodents? animals? monkeys? primates? dogs? rabbits? pigs? hamsters? cell_lines?
    cultured? in_vitro laboratory preclinical xenografts? simulat\w+"""
)
_PEOPLE = _any_of(r"patients? people humans? women men children infants adults volunteers participants")
_IRREGULAR_PAST = _any_of(
    """bought broke brought built chose cut drew hit kept left paid put said sank sent set shrank slid sold
    sought spent stood told underwent withdrew"""
)


class Signal(NamedTuple):
    name: str
    value: float = 1.0
    reason: str | None = None
    """What to tell the reader if this is what sinks the claim."""


def text_signals(reading: Reading, is_rare: Callable[[str], bool]) -> list[Signal]:
    traced = trace_figures(reading)
    doubts = [*_figures(traced), *_names(reading, is_rare), *_overreach(reading)]
    # The model is poor at sums, so a right one earns credit, but none that could pay for another fault.
    worked_out = not doubts and any(each.origin is Origin.WORKED_OUT for each in traced)
    return [*doubts, Signal("worked_out_figure", float(worked_out))]


def _figures(traced: Sequence[Traced]) -> Iterator[Signal]:
    invented = [each for each in traced if each.origin is Origin.NOWHERE]
    # A study's size or dose is often given elsewhere in a source; a result belongs in the quote.
    moved = [
        each.written
        for each in traced
        if each.origin is Origin.ELSEWHERE and (each.figure.unit == PERCENT or each.figure.step < 1)
    ]
    if invented:
        worst = min(invented, key=lambda each: each.figure.spelled)
        reason = f"the figure “{worst.written}” is not in the source and does not follow from the quote"
        yield Signal("invented_loose_figure" if worst.figure.spelled else "invented_figure", reason=reason)
    elif moved:
        yield Signal("moved_figure", reason=f"the figure “{moved[0]}” is from another part of the source")


def _names(reading: Reading, is_rare: Callable[[str], bool]) -> Iterator[Signal]:
    names = [word for word in reading.new_words if is_rare(word)]
    asked = [word for word in reading.new_words if stem(word) in terms(reading.question)]
    borrowed = [word for word in asked if word in names or _is_code(word, reading.claim)]
    phrases = [
        phrase for pair in pairwise(asked) if (phrase := " ".join(pair)) in " ".join(words(reading.claim))
    ]
    if borrowed or phrases:
        reason = (
            f"the source never mentions “{[*borrowed, *phrases][0]}”, which the claim takes from the question"
        )
        yield Signal("borrowed_name" if borrowed else "borrowed_phrase", reason=reason)
    elif names:
        yield Signal("new_name", reason=f"the source never mentions “{names[0]}”")


def _is_code(word: str, claim: str) -> bool:
    return re.search(rf"\b{re.escape(word.upper())}[ \-]?\d", claim) is not None


def _overreach(reading: Reading) -> Iterator[Signal]:
    claim, passage = reading.claim, reading.passage
    if word := _added(_CERTAINTY, reading):
        yield Signal("certainty", reason=f"“{word}” is more certain than the source is")
    if _HEDGE.search(claim):
        return
    if word := _added(_SWEEPING, reading):
        yield Signal("sweeping", reason=f"“{word}” goes further than the source does")
    if _is_past(passage) and not _is_past(claim):
        yield Signal(
            "generalised", reason="the quote reports one finding, and the claim makes it a general rule"
        )
    people, setting = _PEOPLE.search(claim), _LABORATORY.search(passage) or _LABORATORY.search(reading.near)
    if people and setting and not _PEOPLE.search(passage) and not _LABORATORY.search(claim):
        reason = f"the claim speaks of “{people[0]}”, but the quote of an experiment (“{setting[0]}”)"
        yield Signal("laboratory", reason=reason)


def _is_past(text: str) -> bool:
    return bool(PAST_VERB.search(text) or _IRREGULAR_PAST.search(text))


def _added(pattern: re.Pattern[str], reading: Reading) -> str | None:
    """The first such word in the claim that is not around the quote."""
    there = {stem(found[0].lower()) for found in pattern.finditer(reading.near)}
    return next(
        (found[0] for found in pattern.finditer(reading.claim) if stem(found[0].lower()) not in there), None
    )
