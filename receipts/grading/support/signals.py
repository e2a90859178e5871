"""What the wording of a claim gives away, in the places where the entailment model is known to be blind."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from receipts.grading.support import lexicon
from receipts.grading.support.premise import Reading
from receipts.grading.support.quantities import Origin, Traced, misplaced_figure, trace_figures
from receipts.grading.support.rewrite_claim import naming_part
from receipts.grading.support.terms import stem, terms
from receipts.rules.clauses import PAST_VERB
from receipts.rules.figures import DAYS_IN, PERCENT, Figure, figures_in
from receipts.text.tokens import words


class Signal(NamedTuple):
    name: str
    value: float = 1.0
    reason: str | None = None
    """What to tell the reader if this is what sinks the claim."""


def text_signals(reading: Reading, is_rare: Callable[[str], bool]) -> list[Signal]:
    traced = trace_figures(reading)
    doubts = [*_figures(traced, reading), *_names(reading, is_rare), *_overreach(reading)]
    # The model is poor at sums, so a right one earns credit, but none that could pay for another fault.
    worked_out = not doubts and any(each.origin is Origin.WORKED_OUT for each in traced)
    return [*doubts, Signal("worked_out_figure", float(worked_out))]


def _figures(traced: Sequence[Traced], reading: Reading) -> Iterator[Signal]:
    invented = [each for each in traced if each.origin is Origin.NOWHERE]
    exact = [each for each in invented if not _is_loose(each.figure, reading.question)]
    # A study's size or dose is often given elsewhere in a source; a result belongs in the quote.
    moved = [
        each.written
        for each in traced
        if each.origin is Origin.ELSEWHERE and (each.figure.unit == PERCENT or each.figure.step < 1)
    ]
    if invented:
        written = (exact or invented)[0].written
        reason = f"the figure “{written}” is not in the source and does not follow from the quote"
        yield Signal("invented_figure" if exact else "invented_loose_figure", reason=reason)
    elif misplaced := misplaced_figure(traced, reading):
        yield Signal("misplaced_figure", reason=f"the quote seems to give “{misplaced}” for something else")
    elif moved:
        yield Signal("moved_figure", reason=f"the figure “{moved[0]}” is from another part of the source")


def _is_loose(figure: Figure, question: str) -> bool:
    """Words, whole periods and the question's own figures often restate what has no number in the source."""
    return (
        figure.spelled
        or (figure.unit in DAYS_IN and figure.step >= 1)
        or any((each.value, each.unit) == (figure.value, figure.unit) for each in figures_in(question))
    )


def _names(reading: Reading, is_rare: Callable[[str], bool]) -> Iterator[Signal]:
    new = [word for word in reading.new_words if stem(word) not in lexicon.GENERIC_STEMS]
    names = [word for word in new if is_rare(word) and not lexicon.DESCRIPTIVE.search(word)]
    asked = [word for word in new if stem(word) in terms(reading.question)]
    named = terms(naming_part(reading.question))
    borrowed = [
        word for word in asked if stem(word) in named and (word in names or _is_code(word, reading.claim))
    ]
    said = set(pairwise(words(reading.claim)))
    phrases = [" ".join(pair) for pair in pairwise(asked) if pair in said]
    if taken := borrowed or phrases:
        reason = f"the source never mentions “{taken[0]}”, which the claim takes from the question"
        yield Signal("borrowed_name" if borrowed else "borrowed_phrase", reason=reason)
    elif names := [word for word in names if word not in asked]:
        yield Signal("new_name", reason=f"the source never mentions “{names[0]}”")


def _is_code(word: str, claim: str) -> bool:
    return re.search(rf"\b{re.escape(word.upper())}[ \-]?\d", claim) is not None


def _overreach(reading: Reading) -> Iterator[Signal]:
    if word := _added(lexicon.CERTAINTY, reading):
        yield Signal("certainty", reason=f"“{word}” is more certain than the source is")
    if lexicon.HEDGE.search(reading.claim):
        return
    if word := _added(lexicon.SWEEPING, reading):
        yield Signal("sweeping", reason=f"“{word}” goes further than the source does")
    reported = _is_past(reading.passage) and not lexicon.NOT_PAST.search(reading.passage)
    if reported and not _is_past(reading.claim) and "will" not in words(reading.claim):
        yield Signal("generalised", reason="the source reports a finding, and the claim makes it a rule")
    people, setting = lexicon.PEOPLE.search(reading.claim), _laboratory(reading)
    if people and setting and not lexicon.LABORATORY.search(reading.claim):
        reason = f"the claim speaks of “{people[0]}”, but the source of an experiment (“{setting}”)"
        yield Signal("laboratory", reason=reason)


def _laboratory(reading: Reading) -> str | None:
    """What shows that the quote is not about people."""
    for text in (reading.passage, reading.near):
        if lexicon.PEOPLE.search(text):
            return None
        if found := lexicon.LABORATORY.search(text):
            return found[0]
    return None


def _is_past(text: str) -> bool:
    return bool(PAST_VERB.search(text) or lexicon.IRREGULAR_PAST.search(text))


def _added(pattern: re.Pattern[str], reading: Reading) -> str | None:
    """The first such wording in the claim that is not around the quote."""
    there = {stem(found.lower()) for found in pattern.findall(reading.near)}
    return next((found for found in pattern.findall(reading.claim) if stem(found.lower()) not in there), None)
