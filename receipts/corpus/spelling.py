"""Bring the values in a corpus's rows to the one spelling that its records use."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from receipts.corpus.date_columns import DateColumn
from receipts.corpus.json_text import Numbered
from receipts.corpus.values import as_text
from receipts.domain.answer import choose
from receipts.domain.errors import Fault
from receipts.domain.ids import canonical_id


def spelt_as(text: Any, choices: Sequence[str]) -> Any:
    """The choice that `text` spells in another case, width or spacing; failing that, `text`."""
    if text in choices or not isinstance(text, str):
        return text
    return choose(text, choices) or choose(unicodedata.normalize("NFKC", text), choices) or text


def settle_dates(rows: Sequence[Numbered], field: str, file: str) -> Iterator[Fault]:
    """Rewrite as intervals the dates of one field, such as `outcome.date`."""
    parent, _, name = field.rpartition(".")
    holders = ((line, row.get(parent) if parent else row) for line, row in rows)
    dated = [
        (line, holder, as_text(holder[name]))
        for line, holder in holders
        if isinstance(holder, dict) and name in holder
    ]
    read = cache(DateColumn.of({text for _, _, text in dated}, "write it as YYYY-MM-DD").read)
    for line, holder, text in dated:
        try:
            if name == "public" and text.casefold() == "never":
                holder[name] = "never"
            else:
                holder[name] = read(text) if text else None
        except ValueError as error:
            yield Fault(file, line, field, str(error))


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
