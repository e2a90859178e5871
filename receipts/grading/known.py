"""What an answer could know: the question and some sources. Each is read only when a check needs it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from receipts.domain.case import Case
from receipts.domain.source import Source
from receipts.text import arithmetic
from receipts.text.arithmetic import Value
from receipts.text.figures import FOLD, PERCENT, POINTS, Figure, stands_for
from receipts.text.names import name_key, squashed

_NEAR = 60
_TELLS_OF_CHANGE = re.compile(
    r"reduc|lower|less|fewer|more\b|higher|greater|longer|shorter|increas|decreas|improv|differen|gain|gap|"
    r"benefit|advantage|margin|\bcut|drop|\bf[ae]ll|\br[io]se|rais|slow|fast|extend|exten|relative|absolute|"
    r"excess|extra|effect|adjusted|\bnet\b|\bover\b|\bby\b|ratio|\b[HOR]R\b|RRR|ARR|better|worse|lead|ahead|"
    r"behind|\bup\b|down|grow|grew|declin|shr[iau]nk|separat|delta|change|above|below|add|loss|edge|spread",
    re.I,
)


class Known:
    def __init__(self, case: Case | None, sources: Iterable[Source]) -> None:
        self.sources = tuple(sources)
        self._head = [f"{case.question}\n\n{', '.join(case.options)}"] if case else []

    @cached_property
    def texts(self) -> list[str]:
        return [*self._head, *(f"{source.title}\n\n{source.text}" for source in self.sources)]

    @cached_property
    def text(self) -> str:
        return "\n\n".join(self.texts)

    @cached_property
    def _letters(self) -> bytes:
        return squashed(self.text)

    def may_name(self, name: str) -> bool:
        """Whether the name is there in any case or spacing, even inside a word."""
        key = name_key(name)
        return key in self._letters if name.isascii() or len(key) > 2 else name.lower() in self.text.lower()

    def gives(self, figure: Figure, text: str) -> bool:
        """Whether a figure of `text` is stated here or can be worked out from what is."""
        return self.states(figure, text) or any(
            fits(figure, text, arithmetic.worked_values(each)) for each in self.texts
        )

    def states_exactly(self, figure: Figure, text: str) -> bool:
        return any(_places(text[figure.start : figure.end], self.text, figure.unit))

    def states(self, figure: Figure, text: str) -> bool:
        """Whether it is here as it stands, rounded, or in another unit of time."""
        if self.states_exactly(figure, text):
            return True
        number = re.split("[^0-9.,]", text[figure.start : figure.end])[0]
        likeliest_first = sorted(self.texts, key=lambda each: number not in each)
        return any(fits(figure, text, arithmetic.stated_values(each)) for each in likeliest_first)


def fits(figure: Figure, text: str, values: Sequence[Value]) -> bool:
    low, high = stands_for(figure, text)
    return any(
        low - value.slack <= value.amount <= high + value.slack and _is_like(figure, text, value)
        for value in values
    )


def _is_like(figure: Figure, text: str, value: Value) -> bool:
    near = max(0, figure.start - _NEAR), figure.end + _NEAR // 2
    if value.kind == arithmetic.CHANGE and figure.unit not in (FOLD, POINTS):
        if not _TELLS_OF_CHANGE.search(text, *near):
            return False
    if value.unit == figure.unit:
        return True
    if not figure.unit and figure.step < 1 and value.unit in (arithmetic.RATIO, FOLD):
        return True
    if figure.unit == POINTS and value.unit in ("", PERCENT):
        return value.kind in (arithmetic.STATED, arithmetic.CHANGE) and (
            not value.unit or value.kind == arithmetic.STATED
        )
    # Writers often leave a unit out, or give it once for several figures.
    if value.kind == arithmetic.STATED and not value.slack and "" in (figure.unit, value.unit):
        has_decimals = value.amount % 1 != 0
        return (
            has_decimals
            and (figure.step < 1 or figure.unit not in ("", PERCENT))
            or (value.amount == figure.value and PERCENT not in (figure.unit, value.unit))
        )
    return value.kind == arithmetic.CHANGE and not value.unit and figure.unit != PERCENT and figure.step < 1


def _places(written: str, text: str, unit: str) -> Iterator[bool]:
    """For each place where the characters stand, whether they are a whole figure there."""
    start = text.find(written)
    while start >= 0:
        end = start + len(written)
        joined_before = re.search(r"(?:\w|\d[.,]|[A-Z]-)$", text[max(0, start - 2) : start])
        yield not joined_before and bool(unit or not re.match(r"[\w%]|[.,]\d", text[end : end + 2]))
        start = text.find(written, end)
