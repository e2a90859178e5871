"""What can be worked out from the figures in a text.

Among fifty numbers some pair gives almost any two-digit figure. So only figures that stand together are
combined, and only in ways that fit their units.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from receipts.rules.figures import (
    DAYS_IN,
    FOLD,
    PERCENT,
    POINTS,
    Figure,
    figures_in,
    implied_figures,
    is_level,
)
from receipts.rules.mentions import dates_in
from receipts.text.sentences import sentence_spans

RATIO = "ratio"

_NEIGHBOURS = 2
_NEXT_SENTENCE = 120
"""Figures with decimals seldom match by chance, so they may stand this many characters apart."""
_LABELLED = re.compile(r"\b(?:phase|stage|type|grade|class|part|table|figure|version|tier|round)s? $", re.I)
_NOT_A_RESULT = re.compile(r"\bp(?:[ \-]values?)?\s?(?:[=<>≤≥]|of|was)\s?$", re.I)
_DOSE = re.compile(r"[ \-]?(?:[mµμunk]?g|IU)\b(?!/d?[lL])")
_AGAINST = re.compile(r"[^\d,;]{0,30}\b(?:against|vs\.?|versus|compared (?:with|to)) [^\d,;]{0,12}")
_FALL = re.compile(r"reduc|lower|less|fewer|decreas|\bcut|drop|\bf[ae]ll|slow|prevent", re.I)
_NEGATIVE = re.compile(
    r"(?:(?<![\w%])[\-−–]|\b(?:(?:loss|fall|decline|decrease|drop) of|lost|fell(?: by)?) )$"
)
_SPREAD = re.compile(r"± ?[\d.]+|(?<=\d )[(\[][\-−+]?[\d.]+%?(?: to ?|, |[\-–])[\-−+]?[\d.]+%?[)\]]")
"""The error or range after an estimate, which would otherwise stand between it and its counterpart."""
_PART_OF = re.compile(r"\s?/\s?|(?: [\w\-]+){0,3} (?:out of|of|in|among)(?: the| every)? ")


class Kind(Enum):
    """How a value was come by."""

    STATED = auto()
    DIFFERENCE = auto()
    FALL = auto()
    RISE = auto()
    QUOTIENT = auto()
    SHARE = auto()
    REST = auto()
    TOTAL = auto()
    DAILY_DOSE = auto()


class Value(NamedTuple):
    amount: float
    unit: str
    kind: Kind
    slack: float = 0.0


def is_label(figure: Figure, text: str) -> bool:
    """The 3 of `phase 3` measures nothing."""
    return figure.value < 10 and _LABELLED.search(text, max(0, figure.start - 9), figure.start) is not None


@lru_cache(maxsize=512)
def stated_values(text: str) -> tuple[Value, ...]:
    figures = [*_figures(text), *implied_figures(text)]
    return tuple(value for figure in figures for value in _restated(figure))


@lru_cache(maxsize=512)
def worked_values(text: str) -> tuple[Value, ...]:
    aside = [(each.start, each.end) for each in dates_in(text)] + [
        each.span() for each in _SPREAD.finditer(text)
    ]
    figures = [
        figure
        for figure in _figures(text)
        if _is_quantity(figure, text) and not any(start <= figure.start < end for start, end in aside)
    ]
    starts = [start for start, _ in sentence_spans(text)]
    groups: dict[tuple[int, str, bool], list[Figure]] = {}
    for figure in figures:
        groups.setdefault((bisect_right(starts, figure.start), figure.unit, figure.is_count), []).append(
            figure
        )
    values = [value for figure in figures for value in _from_one(figure, text)]
    for group in groups.values():
        values += combined(group, text)
    precise = [figure for figure in figures if figure.unit and figure.step < 1]
    for first, second in pairwise(precise):
        if first.unit == second.unit and second.start - first.end < _NEXT_SENTENCE:
            values.append(Value(abs(first.value - second.value), first.unit, Kind.DIFFERENCE))
    if whole := first_count(text):
        parts = (each.value for each in figures if each.is_count and each.value < whole)
        values += (Value(whole - part, "", Kind.REST) for part in parts)
    for dose in _figures(text):
        if _DOSE.match(text, dose.end):
            values += (Value(dose.value * times, "", Kind.DAILY_DOSE) for times in (2, 3))
    return tuple(values)


def first_count(text: str) -> float | None:
    """The first count above ten, which in a report is usually the size of the study."""
    counts = (each for each in _figures(text) if each.is_count and _is_quantity(each, text))
    return next((each.value for each in counts if each.value > 10 and not 1900 <= each.value < 2100), None)


def combined(figures: Sequence[Figure], text: str) -> Iterator[Value]:
    """Differences, ratios, shares and totals of neighbours that have the same unit."""
    for first, second in _comparable(figures, text):
        yield from _from_two(first, second, text)
    for index, first in enumerate(figures):
        if first.is_count:
            total = first.value
            for arm in figures[index + 1 : index + 5]:
                total += arm.value
                yield Value(total, "", Kind.TOTAL)


def _comparable(figures: Sequence[Figure], text: str) -> list[tuple[Figure, Figure]]:
    """In `45% against 31%, and 70% against 44%` the writer has said what goes with what."""
    near = [
        (first, second)
        for index, first in enumerate(figures)
        for second in figures[index + 1 : index + 1 + _NEIGHBOURS]
        if second.unit == first.unit
    ]
    opposed = [pair for pair in near if _AGAINST.fullmatch(text, pair[0].end, pair[1].start)]
    return opposed if len(opposed) > 1 and 2 * len(opposed) == len(figures) else near


def _is_fall(figure: Figure, text: str) -> bool:
    return _FALL.search(text, max(0, figure.start - 50), figure.end + 20) is not None


def _is_negative(figure: Figure, text: str) -> bool:
    return _NEGATIVE.search(text, max(0, figure.start - 16), figure.start) is not None


@lru_cache(maxsize=512)
def _figures(text: str) -> tuple[Figure, ...]:
    return tuple(figure for figure in figures_in(text) if not is_label(figure, text))


def _is_quantity(figure: Figure, text: str) -> bool:
    return not (
        figure.value == 0
        or is_level(figure, text)
        or _DOSE.match(text, figure.end)
        or _NOT_A_RESULT.search(text, max(0, figure.start - 14), figure.start)
    )


def _restated(figure: Figure) -> Iterator[Value]:
    yield Value(figure.value, figure.unit, Kind.STATED)
    if figure.unit in DAYS_IN:
        for unit, days in DAYS_IN.items():
            amount = figure.value * DAYS_IN[figure.unit] / days
            if unit != figure.unit and amount >= 1:
                yield Value(amount, unit, Kind.STATED, amount / 50)
        if figure.unit == "week":
            yield Value(figure.value / 4, "month", Kind.STATED)


def _from_one(figure: Figure, text: str) -> Iterator[Value]:
    value = figure.value
    if figure.unit == PERCENT and value < 100:
        yield Value(100 - value, PERCENT, Kind.REST)
        if _is_fall(figure, text):
            yield Value(1 - value / 100, RATIO, Kind.QUOTIENT)
    elif figure.unit == FOLD or (not figure.unit and figure.step < 1 and value < 3):
        yield Value(abs(1 - value) * 100, PERCENT, Kind.FALL if value < 1 else Kind.RISE)
        if value < 1:
            yield Value(1 / value, FOLD, Kind.QUOTIENT)


def _from_two(first: Figure, second: Figure, text: str) -> Iterator[Value]:
    low, high = sorted((first.value, second.value))
    if _is_negative(first, text) != _is_negative(second, text):
        yield Value(high + low, first.unit, Kind.DIFFERENCE)
    if low in (0, high):
        return
    if first.is_count and second.is_count:
        yield Value(100 * low / high, PERCENT, Kind.SHARE)
        if first.value == low and _PART_OF.fullmatch(text, first.end, second.start):
            yield Value(100 - 100 * low / high, PERCENT, Kind.REST)
            yield Value(high - low, "", Kind.TOTAL)
            return
    yield Value(high - low, first.unit, Kind.DIFFERENCE)
    yield Value(high / low, FOLD, Kind.QUOTIENT)
    yield Value(low / high, RATIO, Kind.QUOTIENT)
    yield Value(100 * (high - low) / high, PERCENT, Kind.FALL)
    yield Value(100 * (high - low) / low, PERCENT, Kind.RISE)
    if first.unit == PERCENT:
        yield Value(high - low, POINTS, Kind.DIFFERENCE)
