"""The figures of a claim, each traced to the quote, to the rest of the source, or to nowhere."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import combinations, pairwise
from typing import NamedTuple

from receipts.grading.support.premise import Reading
from receipts.grading.support.terms import content_words, stem
from receipts.rules import arithmetic
from receipts.rules.arithmetic import Kind, Value
from receipts.rules.figures import FOLD, PERCENT, Figure, figures_in, implied_figures, is_level
from receipts.rules.known_facts import fits

_MULTIPLES = {"doubl": 2, "twice": 2, "tripl": 3, "trebl": 3, "quadrupl": 4}
_MULTIPLE = re.compile(
    r"\b(doubl|tripl|trebl|quadrupl)(?:e[ds]?|ing)\b(?![ \-](?:blind|neg|dig))|\b(twice)(?= as| the| that)",
    re.I | re.A,
)
_ODDS = re.compile(r" (?:\w+ )?(?:in|out of)(?: every)? ")
_INTERVAL = re.compile(r"\b9\d% (?:CI|confidence|credible|interval)[^;)\]]{0,40}")
_AT_LEAST = re.compile(r"\b(?:more than|over|at least) (?:an? )?$", re.I)
_AT_MOST = re.compile(r"\b(?:less than|fewer than|under|below|nearly|almost) (?:an? )?$", re.I)
_BETWEEN_CLAUSES = re.compile(r"[;.,](?!\d)| and (?!\d)| but | while ")
_NUMBERED = re.compile(r"\b(?:Study|Trial|Protocol) $")
_NONE = re.compile(r"\b(?:none|nobody|no one)\b", re.I)
_SMALL_COUNT = 3
_MOST_COMBINED = 12
_LOOSENESS = 0.12
"""How far off a figure of speech, such as `a third` or `doubled`, may be, as a share of its value."""


class Origin(Enum):
    QUOTED = auto()
    WORKED_OUT = auto()
    """Rounded or calculated from the quote's figures."""
    ELSEWHERE = auto()
    NOWHERE = auto()


class Traced(NamedTuple):
    written: str
    figure: Figure
    origin: Origin


def trace_figures(reading: Reading) -> list[Traced]:
    claim = reading.claim
    loose = _figures_of_speech(claim)
    exact = [
        figure
        for figure in figures_in(claim)
        if not any(each.start <= figure.start < each.end for each in loose)
        and not arithmetic.is_label(figure, claim)
        and not is_level(figure, claim)
        and not (figure.is_count and _NUMBERED.search(claim, 0, figure.start))
        and not (figure.spelled and figure.value <= (1 if figure.unit else _SMALL_COUNT))
    ]

    def origin(figure: Figure) -> Origin:
        among, stated = _fits_loosely if figure in loose else fits, _stated(reading.passage)
        if among(figure, claim, [value for value in stated if value.amount == figure.value]):
            return Origin.QUOTED
        if among(figure, claim, [*stated, *_worked(reading, figure)]):
            return Origin.WORKED_OUT
        return Origin.ELSEWHERE if among(figure, claim, _stated(reading.context)) else Origin.NOWHERE

    figures = sorted([*exact, *loose], key=lambda figure: figure.start)
    return [Traced(claim[figure.start : figure.end], figure, origin(figure)) for figure in figures]


def misplaced_figure(traced: Sequence[Traced], reading: Reading) -> str | None:
    """A quoted figure, where the claim is worded more like a clause of the quote that has another one."""
    said, used = _stems(reading.claim), {each.figure.value for each in traced}
    clauses = [(_stems(text), figures_in(text)) for text in _BETWEEN_CLAUSES.split(reading.passage)]
    for written, figure, origin in traced:
        if origin is not Origin.QUOTED or not figure.unit or figure.spelled:
            continue
        own = [stems for stems, figures in clauses if figure.value in {each.value for each in figures}]
        home = said & set().union(*own)
        for stems, figures in clauses:
            rivals = {each.value for each in figures if each.unit == figure.unit}
            is_unused = rivals and not any(abs(rival - value) <= 1 for rival in rivals for value in used)
            if own and is_unused and len(said & stems - home) > len(home - stems):
                return written
    return None


def _stems(text: str) -> set[str]:
    return set(map(stem, content_words(text)))


def _stated(text: str) -> list[Value]:
    spoken = (Value(figure.value, figure.unit, Kind.STATED) for figure in _figures_of_speech(text))
    # A word may come between a figure and its unit, as in `12 symptom points`.
    bare = (Value(each.value, "", Kind.STATED) for each in figures_in(text) if each.unit != PERCENT)
    zeros = (Value(0, unit, Kind.STATED) for unit in ("", PERCENT) if _NONE.search(text))
    return [*arithmetic.stated_values(text), *spoken, *bare, *zeros]


def _worked(reading: Reading, wanted: Figure) -> Iterator[Value]:
    """A quote has few figures, so any two of them may be combined, and a count set against the whole."""
    passage = _INTERVAL.sub("", reading.passage)
    for value in arithmetic.worked_values(passage):
        # Nobody works a relative change out to a decimal, and some pair of figures gives almost any one.
        if wanted.step >= 1 or value.kind not in (Kind.FALL, Kind.RISE):
            yield value
    figures = [each for each in figures_in(passage) if not arithmetic.is_label(each, passage)]
    for first, second in combinations(figures[:_MOST_COMBINED], 2):
        # The second of two may leave its unit out, as in `by 3.4 days and by 2.28`.
        is_alike = second.unit == first.unit or (not second.unit and first.unit != PERCENT)
        if is_alike and first.is_count == second.is_count:
            yield Value(abs(first.value - second.value), first.unit, Kind.DIFFERENCE)
    if whole := arithmetic.first_count(reading.near):
        yield from (Value(100 * each.value / whole, PERCENT, Kind.SHARE) for each in figures if each.is_count)


def _figures_of_speech(text: str) -> list[Figure]:
    """Such as `a third`, `doubled` and `one in six`."""
    shares = [
        figure
        for figure in implied_figures(text)
        if figure.unit == PERCENT and not text.startswith((" a ", "-"), figure.end)
    ]
    multiples = [
        Figure(_MULTIPLES[(found[1] or found[2]).lower()], FOLD, 1, *found.span(), spelled=True)
        for found in _MULTIPLE.finditer(text)
    ]
    odds = [
        Figure(100 * part.value / whole.value, PERCENT, 1, part.start, whole.end, spelled=True)
        for part, whole in pairwise(figures_in(text))
        if part.spelled and part.value < whole.value and _ODDS.fullmatch(text, part.end, whole.start)
    ]
    return [*shares, *multiples, *odds]


def _fits_loosely(figure: Figure, claim: str, values: Sequence[Value]) -> bool:
    before, slack = claim[max(0, figure.start - 16) : figure.start], figure.value * _LOOSENESS
    low, high = -slack, slack
    if _AT_LEAST.search(before):
        low, high = 0, 4 * slack
    elif _AT_MOST.search(before):
        low, high = -2 * slack, 0
    return any(
        value.unit == figure.unit
        and value.kind is not Kind.REST
        and low <= value.amount - figure.value <= high
        for value in values
    )
