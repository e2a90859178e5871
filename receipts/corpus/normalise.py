"""Bring the values in a corpus's rows to the one spelling that its records use."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

from receipts.corpus.date_columns import DateColumn, has_year_last
from receipts.corpus.records import Problem
from receipts.domain.answer import choose
from receipts.domain.dates import DateInterval
from receipts.domain.ids import canonical_id
from receipts.files.values import as_text

_DATE_REMEDY = "write it as YYYY-MM-DD"
_UNORDERED = DateColumn(None, _DATE_REMEDY)


def spelt_as(text: Any, choices: Sequence[str]) -> Any:
    """The choice that `text` spells in another case, width or spacing; failing that, `text`."""
    if text in choices or not isinstance(text, str):
        return text
    return choose(text, choices) or choose(unicodedata.normalize("NFKC", text), choices) or text


class DateField:
    """One field of a file's rows, such as `outcome.date`."""

    def __init__(self, field: str, all_rows: Callable[[], Iterable[dict[str, Any]]]) -> None:
        """`all_rows` is called only if a date needs its column to tell the day from the month."""
        self._field = field
        self._parent, _, self._name = field.rpartition(".")
        self._all_rows = all_rows
        self._read = lru_cache(maxsize=16_384)(self._interval)

    def settle(self, row: dict[str, Any]) -> Iterator[Problem]:
        """Rewrite the row's date as an interval."""
        if holder := self._holder(row):
            text = as_text(holder[self._name])
            try:
                never = self._name == "public" and text.casefold() == "never"
                holder[self._name] = "never" if never else self._read(text) if text else None
            except ValueError as error:
                yield self._field, str(error)

    def _holder(self, row: dict[str, Any]) -> dict[str, Any] | None:
        holder = row.get(self._parent) if self._parent else row
        return holder if isinstance(holder, dict) and self._name in holder else None

    def _interval(self, text: str) -> DateInterval:
        return (self._column if has_year_last(text) else _UNORDERED).read(text)

    @cached_property
    def _column(self) -> DateColumn:
        holders = filter(None, map(self._holder, self._all_rows()))
        return DateColumn.of({as_text(holder[self._name]) for holder in holders}, _DATE_REMEDY)


def settle_case(
    row: dict[str, Any], source_ids: "SourceIds", levers: Sequence[str], groups: "Labels"
) -> None:
    """Spell the group, split, verdict, levers and source ids as they are spelt where they are defined."""
    if "group" in row:
        row["group"] = groups.first(row["group"])
    if "split" in row:
        row["split"] = spelt_as(row["split"], ("fit", "search", "measure")) or None
    source_ids.settle(row, "evidence")
    source_ids.settle(row, "late_sources")
    if not isinstance(outcome := row.get("outcome"), dict):
        return
    source_ids.settle(outcome, "sources")
    if "verdict" in outcome and isinstance(options := row.get("options"), list):
        outcome["verdict"] = spelt_as(outcome["verdict"], [o for o in options if isinstance(o, str)])
    if isinstance(mechanism := outcome.get("mechanism"), dict) and isinstance(mechanism.get("levers"), list):
        mechanism["levers"] = [spelt_as(lever, levers) for lever in mechanism["levers"]]


class Labels:
    """`CETP` and `cetp` are one group. Counted as two, their cases would pass for independent."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def first(self, label: Any) -> Any:
        """The label as it was first spelt, or None if it is blank."""
        if not isinstance(label, str):
            return label
        key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
        return self._first.setdefault(key, label.strip()) or None


class SourceIds:
    """The ids of a corpus's sources, found by any usual spelling."""

    def __init__(self, by_canonical: Mapping[str, str]) -> None:
        self._by_canonical = by_canonical
        self._exact = set(by_canonical.values())

    def settle(self, holder: dict[str, Any], field: str) -> None:
        if isinstance(ids := holder.get(field), list):
            holder[field] = [self._find(spelling) for spelling in ids]

    def _find(self, spelling: Any) -> Any:
        if not isinstance(spelling, str) or spelling in self._exact:
            return spelling
        return self._by_canonical.get(canonical_id(spelling), spelling)
