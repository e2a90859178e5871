"""The result of `calibrate`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Self

from receipts.domain.notes import Section, Table
from receipts.grading.calibration import AnswerMeasurement, Measurement, Tally
from receipts.render.console import Presented
from receipts.render.wording import percent, table, tally
from receipts.review.labelled import FLAWED, OPEN, SOUND, Labelled, LabelledAnswer, LabelledClaim

_SHOULD = {SOUND: "pass", FLAWED: "fail", OPEN: "either"}


@dataclass(frozen=True)
class Judged(Labelled):
    """What the grader made of one labelled claim or answer."""

    case: str | None
    status: str
    """`ok` if it passed, `unchecked` if the judge failed, and otherwise the first rule broken."""
    reasons: tuple[str, ...]

    @classmethod
    def of(cls, item: LabelledClaim | LabelledAnswer, status: str, reasons: Iterable[str]) -> Self:
        case = item.context.case.id if item.context else None
        return cls(item.place, item.label, item.kind, item.group, case, str(status), tuple(reasons))


class KindFigures(Tally):
    """How many claims or answers of one kind passed."""

    kind: str
    label: str
    supported: bool
    """Whether it is labelled sound."""
    statuses: dict[str, int]


@dataclass
class JudgedSet:
    """A labelled set of `size` items, with the rulings that one version of a judge gave on some or all."""

    name: str
    size: int
    version: str = ""
    rows: list[Judged] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"a sample of {self.name}" if 0 < len(self.rows) < self.size else self.name

    def passing(self, label: str, kind: str | None = None) -> Tally:
        """Count what passed among the items with this label on which the judge ruled."""
        rows = (row for row in self.rows if row.label == label and kind in (None, row.kind))
        return Tally.of((row.group, row.status == "ok") for row in rows if row.status != "unchecked")

    def summary(self) -> dict[str, Any]:
        """Return the fields that the results on claims and on answers share."""
        ruled, kinds = [row for row in self.rows if row.status != "unchecked"], []
        ruled.sort(key=lambda row: (list(_SHOULD).index(row.label), row.kind))
        for (label, kind), rows in groupby(ruled, lambda row: (row.label, row.kind)):
            statuses, passed = (
                dict(Counter(row.status for row in rows).most_common()),
                self.passing(label, kind),
            )
            kinds.append(dict(passed, kind=kind, label=label, supported=label == SOUND, statuses=statuses))
        return {"kinds": kinds, "unchecked": len(self.rows) - len(ruled), "partial": len(ruled) < self.size}


class AnswerCalibration(AnswerMeasurement):
    """How many labelled whole answers were defended."""

    open: Tally
    """Answers without a firm label. They say nothing of the judge's error."""
    kinds: tuple[KindFigures, ...]
    unchecked: int
    """Answers on which the judge failed. They are in no rate."""
    rows: tuple[Judged, ...]


class Calibration(Measurement, Presented):
    """A judge's results: on whole answers under `answers`, and on claims in the other fields."""

    judge: str
    version: str
    kinds: tuple[KindFigures, ...]
    unchecked: int
    """Claims on which the judge failed. They are in no rate."""
    caveats: tuple[str, ...]
    answers: AnswerCalibration | None = None
    exported: int | None = None
    """How many requests were written to a file."""

    @classmethod
    def of(cls, judge: str, claims: JudgedSet, answers: JudgedSet, caveats: Sequence[str]) -> Self:
        whole = answers.summary() | {label: answers.passing(label) for label in _SHOULD}
        return cls(
            **claims.summary(),
            claims=claims.title,
            honest=claims.passing(SOUND),
            forged=claims.passing(FLAWED),
            judge=judge,
            version=claims.version or answers.version,
            caveats=caveats,
            answers=AnswerCalibration(name=answers.title, rows=answers.rows, **whole)
            if answers.rows
            else None,
        )

    @property
    def section(self) -> Section:
        lines, tables = [], []
        if (answers := self.answers) and answers.kinds:
            lines += _rates("answers defended", Sound=answers.sound, Flawed=answers.flawed, Open=answers.open)
            tables.append(_by_kind(answers.kinds, f"Whole answers: {answers.name}"))
        if self.kinds:
            lines += _rates("claims that pass", Sound=self.honest, Unsound=self.forged)
            tables.append(_by_kind(self.kinds, f"Claims: {self.claims}"))
        if self.exported is not None:
            lines.append(f"Requests written: {self.exported:,}. Give their results with --replies.")
        title = f"Calibration of --judge {self.judge}"
        return Section(title=title, lines=lines, caveats=self.caveats, tables=tables)


def _rates(what: str, **parts: Tally) -> list[str]:
    filled = ((name, part) for name, part in parts.items() if part.total)
    return [
        f"{name} {what}: {percent(each.rate)}, {each.passed:,} of {each.total:,}." for name, each in filled
    ]


def _by_kind(kinds: Sequence[KindFigures], caption: str) -> Table:
    rows = []
    for each in kinds:
        passed, failed = f"{each.passed:,} of {each.total:,}", tally(each.statuses | {"ok": 0})
        rows.append((each.kind, _SHOULD[each.label], passed, percent(each.rate), failed))
    return table(("Kind", "Should", "Passed", "Rate (95% interval)", "Failed as"), rows, caption)
