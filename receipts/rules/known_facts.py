"""What an answer could know: the question and some sources. Each is read only when a check needs it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from receipts.domain.case import Case, Entity
from receipts.domain.source import Source
from receipts.rules import arithmetic
from receipts.rules.arithmetic import Kind, Value
from receipts.rules.clauses import sentence_at
from receipts.rules.figures import FOLD, PERCENT, POINTS, Figure, stands_for
from receipts.text.names import name_key, squashed

_NEAR = 60
_EITHER_WAY = r"improv|benefit|advantage|relative|effect|better|worse|change|differen"
_DOWN = (
    r"reduc|lower|less|fewer|shorter|decreas|\bcut|drop|\bf[ae]ll|slow|down|declin|shr[iau]nk|below|loss|"
    r"RRR|[\-−–]\d"
)
_UP = (
    r"more\b|higher|greater|longer|increas|gain|\br[io]se|rais|fast|exten|excess|extra|\bup\b|gr[eo]w|above|"
    r"\+\d"
)
# With so many sums possible, a figure counts as worked out only if it is worded as that kind of sum.
_WORDED_AS = {
    kind: re.compile(words, re.I)
    for kind, words in {
        Kind.FALL: f"{_DOWN}|{_EITHER_WAY}",
        Kind.RISE: f"{_UP}|{_EITHER_WAY}|premium",
        Kind.DIFFERENCE: (
            rf"{_DOWN}|{_UP}|{_EITHER_WAY}|gap|margin|absolute|adjusted|\bnet\b|\bover\b|\bby\b|ARR|"
            r"lead|ahead|behind|separat|delta|Δ|add|edge|spread|point"
        ),
        Kind.QUOTIENT: r"ratio|\b[HOR]R\b|relative|fold|times|\dx|×|factor",
        Kind.DAILY_DOSE: r"g(?:/| a | per )day|g daily|daily dose",
        Kind.REST: (
            r"\bno[tn]?\b|n['’]t|never|without|remain|\brest\b|other|\bso\b|leav|free|fail|stay|surviv|"
            r"complet"
        ),
    }.items()
}
_AS_CHANGE = re.compile(r"(?<=\bby )|\S+ (?:reduction|lower|higher|increase|fewer|less|more)\b")


class Known:
    def __init__(self, case: Case | None, sources: Iterable[Source]) -> None:
        self.sources = tuple({id(source): source for source in sources}.values())
        self._case = case
        self._head = [f"{case.question}\n\n{', '.join(case.options)}"] if case else []

    @cached_property
    def texts(self) -> list[str]:
        return [*self._head, *(f"{source.title}\n\n{source.text}" for source in self.sources)]

    @cached_property
    def text(self) -> str:
        return "\n\n".join(self.texts)

    @cached_property
    def has_evidence(self) -> bool:
        """Whether it has sources, and all of the case's evidence among them."""
        ids = {source.id for source in self.sources}
        return bool(ids and self._case and ids.issuperset(self._case.evidence))

    @cached_property
    def names_lacked(self) -> list[tuple[str, Entity]]:
        """The case's listed names that do not stand here as they are written."""
        entities = self._case.entities if self._case else ()
        return [(name, entity) for entity in entities for name in entity.names if name not in self.text]

    @cached_property
    def _letters(self) -> bytes:
        return squashed(self.text)

    def may_name(self, name: str) -> bool:
        """Whether the name is there in any case or spacing, even inside a word."""
        key = name_key(name)
        return key in self._letters if name.isascii() or len(key) > 2 else name.lower() in self.text.lower()

    def works_out(self, figure: Figure, text: str) -> bool:
        """Whether a figure of `text` can be worked out from those that stand together here."""
        return any(fits(figure, text, arithmetic.worked_values(each)) for each in self.texts)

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
    return _has_like_unit(figure, value) and _is_worded_as(value.kind, figure, text)


def _is_worded_as(kind: Kind, figure: Figure, text: str) -> bool:
    if kind in (Kind.SHARE, Kind.REST) and _AS_CHANGE.match(text, figure.start):
        return False
    first, last = sentence_at(text, figure.start)
    near = max(first, figure.start - _NEAR), min(last, figure.end + _NEAR // 2)
    return kind not in _WORDED_AS or _WORDED_AS[kind].search(text, *near) is not None


def _has_like_unit(figure: Figure, value: Value) -> bool:
    if value.unit == figure.unit:
        return True
    if not figure.unit and figure.step < 1 and value.unit in (arithmetic.RATIO, FOLD):
        return True
    if value.kind is Kind.DIFFERENCE:
        return (not value.unit and figure.unit != PERCENT) or (
            not figure.unit and figure.step < 1 and figure.value > 1
        )
    if value.kind is not Kind.STATED:
        return False
    if figure.unit == POINTS:
        return value.unit in ("", PERCENT)
    # Writers often leave a unit out, or give it once for several figures.
    if value.slack or "" not in (figure.unit, value.unit):
        return False
    if value.amount % 1:
        return figure.step < 1 or figure.unit not in ("", PERCENT)
    return value.amount == figure.value and PERCENT not in (figure.unit, value.unit)


def _places(written: str, text: str, unit: str) -> Iterator[bool]:
    """For each place where the characters stand, whether they are a whole figure there."""
    start = text.find(written)
    while start >= 0:
        end = start + len(written)
        joined_before = re.search(r"(?:\w|\d[.,]|[A-Z]-)$", text[max(0, start - 2) : start])
        yield not joined_before and bool(unit or not re.match(r"[\w%]|[.,]\d", text[end : end + 2]))
        start = text.find(written, end)
