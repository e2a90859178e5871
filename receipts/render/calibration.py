"""The result of `calibrate`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from receipts.domain.grade import ClaimStatus
from receipts.domain.notes import Section, Table
from receipts.grading.calibration import AnswerMeasurement, Measurement, Tally
from receipts.render.result import Presented
from receipts.render.wording import percent, table, tally
from receipts.review.calibrate import JudgedAnswer
from receipts.review.labelled_answers import FLAWED, OPEN, SOUND

_SHOULD = {SOUND: "pass", FLAWED: "fail", OPEN: "either"}


class Judged(NamedTuple):
    """A labelled claim or answer, with the status that the judge gave it."""

    label: str
    kind: str
    group: str
    status: str


class KindFigures(Tally):
    """How many claims or answers of one kind passed."""

    kind: str
    label: str
    supported: bool
    """Whether it is labelled sound."""
    statuses: dict[str, int]


class AnswerCalibration(AnswerMeasurement):
    """How many labelled whole answers were defended."""

    open: Tally
    """Answers without a firm label. They say nothing of the judge's error."""
    kinds: tuple[KindFigures, ...]
    unchecked: int
    """Answers on which the judge failed. They are in no rate."""
    rows: tuple[JudgedAnswer, ...]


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
        return Section(
            title=f"Calibration of --judge {self.judge}",
            lines=tuple(lines),
            caveats=self.caveats,
            tables=tuple(tables),
        )


def pass_rate(judged: Iterable[Judged], label: str) -> Tally:
    """Count what passed among the items with this label on which the judge ruled."""
    ruled = (each for each in judged if each.label == label and each.status != ClaimStatus.UNCHECKED)
    return Tally.of((each.group, each.status == ClaimStatus.OK) for each in ruled)


def by_kind(judged: Iterable[Judged]) -> tuple[KindFigures, ...]:
    """Count what passed by kind: the sound kinds first, then the flawed, then the open."""
    kinds = defaultdict(list)
    for each in sorted(judged, key=lambda each: (list(_SHOULD).index(each.label), each.kind)):
        if each.status != ClaimStatus.UNCHECKED:
            kinds[each.label, each.kind].append(each)
    return tuple(
        KindFigures(
            **dict(pass_rate(alike, label)),
            kind=kind,
            label=label,
            supported=label == SOUND,
            statuses=dict(Counter(each.status for each in alike).most_common()),
        )
        for (label, kind), alike in kinds.items()
    )


def _rates(what: str, **parts: Tally) -> list[str]:
    return [
        f"{name} {what}: {percent(part.rate)}, {part.passed:,} of {part.total:,}."
        for name, part in parts.items()
        if part.total
    ]


def _by_kind(kinds: Sequence[KindFigures], caption: str) -> Table:
    rows = (
        (
            each.kind,
            _SHOULD[each.label],
            f"{each.passed:,} of {each.total:,}",
            percent(each.rate),
            tally({name: count for name, count in each.statuses.items() if name != ClaimStatus.OK}),
        )
        for each in kinds
    )
    return table(("Kind", "Should", "Passed", "Rate (95% interval)", "Failed as"), rows, caption)
