"""Tell whether a figure is stated in a passage, or can be worked out from it.

Among fifty numbers some pair gives almost any two-digit figure. So only figures that stand together are
combined, only in ways that fit their units, and only for a figure that is worded as that kind of sum.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from receipts.rules.figures import (
    DAYS_IN,
    FOLD,
    PERCENT,
    POINTS,
    Figure,
    figures_in,
    figures_of_speech,
    stands_for,
)

Operation = Literal["stated", "difference", "fall", "rise", "quotient", "share", "rest", "total"]

_NEAR = 60
_ASIDE = re.compile(
    r"± ?[\d.]+|(?<=\d )[(\[][\-−+]?[\d.]+%?(?: to ?|, |[\-–])[\-−+]?[\d.]+%?[)\]]|"
    r"\b9\d% (?:CI|confidence|credible|interval)[^;)\]]{0,40}|\b[Pp] ?[=<>≤≥] ?[\d.]+|\b(?:19|20)\d\d\b"
)
"""Errors, ranges, P values and years, which would otherwise stand between an estimate and its counterpart."""
_CHANGE = r"improv|benefit|advantage|relative|effect|better|worse|change|differ"
_DOWN = (
    r"reduc|lower|less|fewer|shorter|decreas|\bcut|drop|\bf[ae]ll|slow|down|declin|shr[iau]nk|below|loss|halv"
)
_UP = r"more\b|higher|greater|longer|increas|gain|\br[io]se|rais|fast|exten|excess|extra|\bup\b|gr[eo]w|above"
_WORDED_AS = {
    "fall": re.compile(f"{_DOWN}|{_CHANGE}", re.I),
    "rise": re.compile(f"{_UP}|{_CHANGE}", re.I),
    "difference": re.compile(
        rf"{_DOWN}|{_UP}|{_CHANGE}|gap|margin|absolute|adjusted|\bnet\b|\bover\b|\bby\b|lead|ahead|point",
        re.I,
    ),
    "quotient": re.compile(
        r"ratio|\b[HOR]R\b|relative|fold|times|twice|doubl|tr[ie][pb]l|quadr|\dx|×|factor", re.I
    ),
    "rest": re.compile(r"\bno[tn]?\b|n['’]t|never|without|remain|\brest\b|other|\bso\b|leav|free|stay", re.I),
}
_LOOSENESS = 0.15
"""How far off a figure of speech, such as `a third` or `doubled`, may be, as a share of its value."""


class Value(NamedTuple):
    """An amount that a text gives or implies."""

    amount: float
    unit: str
    operation: Operation = "stated"
    slack: float = 0.0


@lru_cache(maxsize=512)
def stated_values(text: str) -> tuple[Value, ...]:
    """Return the figures of a text, with each length of time in the other units too."""
    values = []
    for figure in (*figures_in(text), *figures_of_speech(text)):
        values.append(Value(figure.value, figure.unit))
        for unit, days in DAYS_IN.items() if figure.unit in DAYS_IN else ():
            if unit != figure.unit and (amount := figure.value * DAYS_IN[figure.unit] / days) >= 1:
                values.append(Value(amount, unit, slack=amount / 12))
    return tuple(values)


@lru_cache(maxsize=512)
def worked_values(passage: str, neighbours: int = 2) -> tuple[Value, ...]:
    """Return what one step of arithmetic gives from the figures of a passage."""
    return tuple(combined(figures_in(_ASIDE.sub(" ", passage)), neighbours))


def combined(figures: Sequence[Figure], neighbours: int = 2) -> Iterator[Value]:
    """Yield the complements of figures, and the differences, ratios, shares and totals of like neighbours."""
    groups: dict[tuple[str, bool], list[float]] = {}
    for figure in figures:
        groups.setdefault((figure.unit, figure.is_count), []).append(figure.value)
        if figure.unit in DAYS_IN:
            yield Value(figure.value * DAYS_IN[figure.unit], "day", "total")
        elif figure.unit == PERCENT:
            yield Value(100 - figure.value, PERCENT, "rest")
            yield Value(1 - figure.value / 100, FOLD, "quotient")
        elif figure.unit == FOLD or (not figure.unit and figure.step < 1 and figure.value < 3):
            yield Value(abs(1 - figure.value) * 100, PERCENT, "fall" if figure.value < 1 else "rise")
    for (unit, are_counts), amounts in groups.items():
        for index, first in enumerate(amounts):
            for second in amounts[index + 1 : index + 1 + neighbours]:
                yield from _from_two(min(first, second), max(first, second), unit, are_counts)
            if are_counts:
                yield from (Value(sum(amounts[index:end]), "", "total") for end in (index + 3, index + 4))


def _from_two(low: float, high: float, unit: str, are_counts: bool) -> Iterator[Value]:
    # Figures have no sign, so the gap between a fall and a rise is their sum.
    for gap in (high - low, high + low):
        yield Value(gap, unit, "difference")
    if low == 0:
        return
    yield Value(100 * low / high, PERCENT, "share" if are_counts else "fall")
    if are_counts:
        yield Value(100 - 100 * low / high, PERCENT, "rest")
        yield Value(high - low, "", "rest")
        yield Value(high + low, "", "total")
    yield Value(high / low, FOLD, "quotient")
    yield Value(low / high, FOLD, "quotient")
    yield Value(100 * (high - low) / high, PERCENT, "fall")
    yield Value(100 * (high - low) / low, PERCENT, "rise")


def fits(figure: Figure, sentence: str, values: Iterable[Value]) -> bool:
    """Return whether a figure of a sentence could stand for one of the values."""
    low, high = stands_for(figure, sentence)
    if figure.spelled and figure.unit in (PERCENT, FOLD):
        low, high = min(low, figure.value * (1 - _LOOSENESS)), max(high, figure.value * (1 + _LOOSENESS))
    near = max(0, figure.start - _NEAR), figure.end + _NEAR // 2
    return any(
        low - value.slack <= value.amount <= high + value.slack
        and _has_like_unit(figure, value)
        and (value.operation not in _WORDED_AS or _WORDED_AS[value.operation].search(sentence, *near))
        for value in values
    )


def _has_like_unit(figure: Figure, value: Value) -> bool:
    if value.unit == figure.unit or (figure.unit == POINTS and value.unit in ("", PERCENT)):
        return True
    if value.unit == FOLD and not figure.unit:
        return figure.step < 1
    if value.slack or "" not in (figure.unit, value.unit) or value.operation not in ("stated", "difference"):
        return False
    # Writers and tables often leave a unit out, but a count is no percentage.
    if value.amount % 1:
        return figure.step < 1 or value.unit != PERCENT
    return value.amount == figure.value and PERCENT not in (figure.unit, value.unit)
