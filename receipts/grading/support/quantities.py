"""The figures of a claim, each traced to the quote, to the rest of the source, or to nowhere."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import combinations, pairwise
from typing import NamedTuple

from receipts.grading.support.reading import Reading
from receipts.text import arithmetic
from receipts.text.arithmetic import RATIO, Kind, Value
from receipts.text.figures import FOLD, PERCENT, POINTS, Figure, figures_in, implied_figures, stands_for

_MULTIPLES = {"doubl": 2, "twice": 2, "tripl": 3, "trebl": 3, "quadrupl": 4}
_MULTIPLE = re.compile(
    r"\b(doubl|tripl|trebl|quadrupl)(?:e[ds]?|ing)\b(?![ \-](?:blind|neg|dig))|\b(twice)(?= as| the| that)",
    re.I,
)
_ODDS = re.compile(r" (?:\w+ )?(?:in|out of)(?: every)? ")
_INTERVAL = re.compile(r"\b9\d% (?:CI|confidence|credible|interval)[^;)\]]{0,40}")
_AT_LEAST = re.compile(r"\b(?:more than|over|at least) (?:an? )?$", re.I)
_AT_MOST = re.compile(r"\b(?:less than|fewer than|under|below|nearly|almost) (?:an? )?$", re.I)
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


class _Said(NamedTuple):
    figure: Figure
    low: float
    high: float


def trace_figures(reading: Reading) -> list[Traced]:
    claim = reading.claim
    said = _said(claim)
    if not said:
        return []
    stated, elsewhere = _stated(reading.passage), _stated(reading.context)
    worked = [*stated, *_worked(reading)]

    def origin(each: _Said) -> Origin:
        if _among(each, (value for value in stated if value.amount == each.figure.value)):
            return Origin.QUOTED
        if _among(each, worked):
            return Origin.WORKED_OUT
        return Origin.ELSEWHERE if _among(each, elsewhere) else Origin.NOWHERE

    return [Traced(claim[each.figure.start : each.figure.end], each.figure, origin(each)) for each in said]


def _stated(text: str) -> list[Value]:
    spoken = (Value(figure.value, figure.unit, Kind.STATED) for figure in _figures_of_speech(text))
    return [*arithmetic.stated_values(text), *spoken]


def _worked(reading: Reading) -> Iterator[Value]:
    """A quote has few figures, so any two of them may be combined, and a count set against the whole."""
    passage = _INTERVAL.sub("", reading.passage)
    yield from arithmetic.worked_values(passage)
    figures = [each for each in figures_in(passage) if not arithmetic.is_label(each, passage)]
    for first, second in combinations(figures[:_MOST_COMBINED], 2):
        if first.unit == second.unit and first.is_count == second.is_count:
            yield Value(abs(first.value - second.value), first.unit, Kind.DIFFERENCE)
            if not first.unit:
                yield Value(first.value + second.value, "", Kind.TOTAL)
    if whole := arithmetic.first_count(reading.near):
        yield from (Value(100 * each.value / whole, PERCENT, Kind.SHARE) for each in figures if each.is_count)


def _among(said: _Said, values: Iterable[Value]) -> bool:
    return any(
        said.low - value.slack <= value.amount <= said.high + value.slack and _is_like(said.figure, value)
        for value in values
    )


def _is_like(figure: Figure, value: Value) -> bool:
    units = {figure.unit, value.unit}
    if figure.unit == FOLD or value.slack:
        return len(units) == 1
    if len(units) == 1 or units <= {"", POINTS, FOLD, RATIO}:
        return True
    # Writers often leave a unit out, or give it once for several figures.
    return "" in units and (PERCENT not in units or value.amount % 1 != 0)


def _figures_of_speech(text: str) -> list[Figure]:
    """Such as `a third`, `doubled` and `one in six`."""
    shares = [
        figure
        for figure in implied_figures(text)
        if figure.unit == PERCENT and not text.startswith((" a ", "-"), figure.end)
    ]
    multiples = [
        Figure(_MULTIPLES[(found[1] or found[2]).casefold()], FOLD, 1, *found.span(), spelled=True)
        for found in _MULTIPLE.finditer(text)
        if found[0].isascii()
    ]
    odds = [
        Figure(100 * part.value / whole.value, PERCENT, 1, part.start, whole.end, spelled=True)
        for part, whole in pairwise(figures_in(text))
        if part.spelled and part.value < whole.value and _ODDS.fullmatch(text, part.end, whole.start)
    ]
    return [*shares, *multiples, *odds]


def _said(claim: str) -> list[_Said]:
    loose = _figures_of_speech(claim)
    exact = [
        _Said(figure, *stands_for(figure, claim))
        for figure in figures_in(claim)
        if not any(each.start <= figure.start < each.end for each in loose)
        and not arithmetic.is_label(figure, claim)
        and not (figure.spelled and figure.value <= (1 if figure.unit else _SMALL_COUNT))
    ]
    return sorted(
        [*exact, *(_loosely(figure, claim) for figure in loose)], key=lambda said: said.figure.start
    )


def _loosely(figure: Figure, claim: str) -> _Said:
    before, slack = claim[max(0, figure.start - 16) : figure.start], figure.value * _LOOSENESS
    if _AT_LEAST.search(before):
        return _Said(figure, figure.value, figure.value + 4 * slack)
    if _AT_MOST.search(before):
        return _Said(figure, figure.value - 2 * slack, figure.value)
    return _Said(figure, figure.value - slack, figure.value + slack)
