"""Read the trials in a meta-analysis table. A row that cannot be used is counted by reason."""

import html
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from math import isfinite
from pathlib import Path
from unicodedata import normalize

from receipts.authoring.sequels.results import Counts, Means, TrialResult
from receipts.domain.errors import InputError
from receipts.files.tables import Row, Table, column_key

FIELDS = {
    # Each field, with its headings in Cochrane's data rows, metafor and meta.
    "study": ("studlab", "study_id", "author", "authors", "trial"),
    "year": ("study_year", "publication_year"),
    "review": ("review_doi", "review_url", "review_id"),
    "comparison": ("analysis_group", "comparison_number"),
    "analysis": ("analysis_number", "outcome_number"),
    "outcome": ("analysis_name", "outcome_name"),
    "treatment": ("analysis_group_name", "comparison_name", "intervention"),
    "subgroup": ("subgroup_name", "byvar"),
    "applicability": (),
    "effect": ("mean",),
    "n_e": ("experimental_n", "n1i", "n1", "ne", "nt"),
    "n_c": ("control_n", "n2i", "n2", "nc"),
    "event_e": ("experimental_cases", "experimental_events", "events_e", "ai", "x1i", "tpos", "ee", "xt"),
    "event_c": ("control_cases", "control_events", "events_c", "ci", "x2i", "cpos", "ec", "xc"),
    "nonevent_e": ("bi", "tneg"),
    "nonevent_c": ("di", "cneg"),
    "mean_e": ("experimental_mean", "m1i", "m1", "me"),
    "mean_c": ("control_mean", "m2i", "m2", "mc"),
    "sd_e": ("experimental_sd", "sd1i", "sd1", "se"),
    "sd_c": ("control_sd", "sd2i", "sd2", "sc"),
}
SMALLEST_ARM = 10

_BLANK = {"", "-", "na", "n/a", "nr", "nan"}
_DECIMAL_COMMA = re.compile(r"[-−]?(\d[\d.]*,(\d{1,2}|\d{4,})|0,\d+)")
_DECIMAL_POINT = re.compile(r"[-−]?(\d[\d,]*\.(\d{1,2}|\d{4,})|0\.\d+|\d+,\d{3}\.\d+)")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_FIRST_YEAR = 1900


@dataclass(frozen=True)
class Trial:
    """One trial's result in one analysis."""

    review: str
    analysis: tuple[str, str]
    """The table's numbers for the comparison and the outcome, if it has any."""
    outcome: str
    treatment: str
    subgroup: str
    subgroup_only: bool
    """Whether the review keeps it out of the analysis's total."""
    study: str
    year: int
    result: TrialResult

    @cached_property
    def author(self) -> str:
        """The study's name up to its year."""
        return _YEAR.split(self.study)[0].strip(" ,(") or self.study

    @cached_property
    def key(self) -> tuple[str, int]:
        """The author and year. `Li 2020a` and `Li 2020b` share a key, as they may be arms of one trial."""
        return column_key(self.author), self.year

    @property
    def identities(self) -> tuple[Hashable, ...]:
        """The marks by which two rows may be one trial, since reviews do not agree on a study's name."""
        sizes = self.result.sizes
        unequal_arms = [(sizes, self.year)] if sizes[0] != sizes[1] else []
        return self.key, (sizes, self.outcome.casefold()), *unequal_arms


class _UnusableError(Exception):
    """The reason that a row gives no trial."""


def headings(mapping: Mapping[str, str]) -> set[str]:
    """Return every heading by which a table may be recognised."""
    if unknown := sorted(mapping.keys() - FIELDS.keys()):
        raise InputError(f"{unknown[0]!r} cannot be mapped; the fields are {', '.join(FIELDS)}")
    return {*FIELDS, *(other for others in FIELDS.values() for other in others), *mapping.values()}


class TrialTable:
    """A table whose columns have been matched to fields."""

    def __init__(self, table: Table, mapping: Mapping[str, str], defaults: Mapping[str, str]) -> None:
        """Match the columns. `mapping` names a field's column, and `defaults` fills in blank texts."""
        self._table = table
        self._defaults = {"review": Path(table.file).stem, **defaults}
        self._columns = {name: column_key(heading) for name, heading in mapping.items()}
        for name, others in FIELDS.items():
            free = (key for key in (name, *others) if key not in self._columns.values())
            if found := next((key for key in free if key in table.columns), None):
                self._columns.setdefault(name, found)
        self._check(mapping)
        numeric = [key for name, key in self._columns.items() if name.startswith(("mean_", "sd_"))]
        cells = [row.text(key) for row in table.rows for key in numeric]
        self._decimal_comma = any(map(_DECIMAL_COMMA.fullmatch, cells))
        self._decimal_point = any(map(_DECIMAL_POINT.fullmatch, cells))

    def trials(self, unused: Counter[str]) -> Iterator[Trial]:
        """Yield each usable row's trial, and count the other rows in `unused`."""
        for row in self._table.rows:
            try:
                yield self._trial(row)
            except _UnusableError as reason:
                unused[str(reason)] += 1

    def _has(self, *stems: str) -> bool:
        """Return whether these fields have a column for both arms."""
        return all(f"{stem}_{arm}" in self._columns for stem in stems for arm in "ec")

    def _check(self, mapping: Mapping[str, str]) -> None:
        absent = [each for each in mapping.values() if each and column_key(each) not in self._table.columns]
        if absent:
            problem = f"there is no column {absent[0]!r}"
        elif "study" not in self._columns:
            problem = "no column names the study (--map study=COLUMN)"
        elif not (self._has("event", "n") or self._has("event", "nonevent") or self._has("mean", "sd", "n")):
            problem = (
                "it needs counts (event_e, n_e, event_c, n_c) or means (mean_e, sd_e, n_e, mean_c, sd_c, "
                "n_c); name their columns with --map FIELD=COLUMN"
            )
        else:
            return
        columns = ", ".join(self._table.columns.values())
        raise InputError(f"{self._table.file}: {problem}. Its columns: {columns}")

    def _trial(self, row: Row) -> Trial:
        if not (study := self._text(row, "study")):
            raise _UnusableError("no study name")
        result, year = self._result(row), self._year(row, study)
        return Trial(
            review=self._text(row, "review"),
            analysis=(self._text(row, "comparison"), self._text(row, "analysis")),
            outcome=self._text(row, "outcome"),
            treatment=self._text(row, "treatment"),
            subgroup=self._text(row, "subgroup"),
            subgroup_only=self._text(row, "applicability").upper() == "SUBGROUP_ONLY",
            study=study,
            year=year,
            result=result,
        )

    def _year(self, row: Row, study: str) -> int:
        named = _YEAR.findall(study)
        year = self._text(row, "year").removesuffix(".0") if "year" in self._columns else "".join(named)
        if not (year.isdecimal() and _FIRST_YEAR <= int(year) <= date.today().year):
            raise _UnusableError("no usable year")
        # Exports take a year from the digits of a registry number when a study has no other name.
        if year not in named and (named or year in study):
            raise _UnusableError("the year disagrees with the study's name")
        return int(year)

    def _result(self, row: Row) -> TrialResult:
        """Return a row's counts or means. Cochrane's rows hold 0 in the columns that are not in use."""
        events, others, sizes = (self._pair(row, stem) for stem in ("event", "nonevent", "n"))
        means, sds = self._pair(row, "mean"), self._pair(row, "sd")
        if sizes is None and events and others:
            sizes = (events[0] + others[0], events[1] + others[1])
        if sizes is None or min(sizes) <= 0:
            raise _UnusableError("no arm sizes")
        if min(sizes) < SMALLEST_ARM:
            raise _UnusableError(f"an arm of fewer than {SMALLEST_ARM}")
        if means and sds and min(sds) > 0:
            return Means(_whole(sizes), means, sds)
        if means and any(means):
            raise _UnusableError("means without standard deviations")
        if events is None or (not any(events) and self._number(row, "effect")):
            raise _UnusableError("no counts or means for the arms")
        if not all(0 <= each <= size for each, size in zip(events, sizes, strict=True)):
            raise _UnusableError("a count that does not fit its arm")
        return Counts(_whole(sizes), _whole(events))

    def _pair(self, row: Row, stem: str) -> tuple[float, float] | None:
        if not self._has(stem):
            return None
        first, second = self._number(row, f"{stem}_e"), self._number(row, f"{stem}_c")
        return None if first is None or second is None else (first, second)

    def _number(self, row: Row, name: str) -> float | None:
        column = self._columns.get(name, "")
        text = normalize("NFKC", row.text(column)).replace("−", "-").replace(" ", "")
        if text.casefold() in _BLANK:
            return None
        is_text, is_count = isinstance(row.cells[column], str), name.startswith(("n_", "event_", "nonevent_"))
        ambiguous = r"[1-9]\d{0,2}\.\d{3}" if is_count else r"-?[1-9]\d{0,2},\d{3}"
        if is_text and self._decimal_comma:
            text = text.translate(str.maketrans(",.", ".,"))
        elif is_text and not self._decimal_point and re.fullmatch(ambiguous, text):
            raise _UnusableError("a count such as 1.200 or a mean such as 1,200, which can be read two ways")
        try:
            value = float(text.replace(",", "") if _GROUPED.fullmatch(text) else text)
        except ValueError:
            raise _UnusableError("a cell that is not a number") from None
        return value if isfinite(value) else None

    def _text(self, row: Row, name: str) -> str:
        text = " ".join(html.unescape(row.text(self._columns.get(name, ""))).split())
        return self._defaults.get(name, "") if text.casefold() in _BLANK else text


def _whole(pair: tuple[float, float]) -> tuple[int, int]:
    if not all(each.is_integer() for each in pair):
        raise _UnusableError("a count that is not a whole number")
    return int(pair[0]), int(pair[1])
