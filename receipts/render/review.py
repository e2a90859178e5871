"""The results of checking a judge: against labels, against people, and against other judges."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Self

from receipts.domain.notes import Section, Table
from receipts.grading.calibration import AnswerMeasurement, Concordance, JudgePair, Measurement, Tally
from receipts.render.console import Presented
from receipts.render.wording import decimal, percent, table, tally
from receipts.review.labelled import FLAWED, OPEN, SOUND, Labelled, LabelledAnswer, LabelledClaim
from receipts.review.rulings import RunReview
from receipts.review.sample import CorrectedGap
from receipts.text.display import counted

_SHOULD = {SOUND: "pass", FLAWED: "fail", OPEN: "either"}
_PAIR_COLUMNS = ("Judge A", "Judge B", "Both defend", "Only A", "Only B", "Neither", "No ruling")
_NOT_RANDOM = (
    "Only some rows were ruled on. Close calls are not a random sample, so these rates may overstate "
    "the judge's error unless the sheet was exported with --shuffle."
)
_WITHHELD = {
    "outdated": "the run's right answers or rules have changed since the sample was drawn. Export it again",
    "unreviewed": "it needs rulings on both proven and undefended answers. Fill in more of the sample",
    "skipped": "too many rows of the sample were skipped for it to be random. Fill in the blank rows",
}


class Review(Presented):
    """What an import logged. Each run's metrics count every ruling in force, not only this sheet's."""

    logged: int
    """Rows that made, changed or withdrew a ruling."""
    unchanged: int
    blank: int
    runs: tuple[RunReview, ...]

    @property
    def section(self) -> Section:
        lines = [
            f"Rulings logged: {self.logged:,}. Unchanged: {self.unchanged:,}. Blank rows: {self.blank:,}."
        ]
        for run in self.runs:
            lines.append(f"{run.model} ({run.run}): proven {run.proven_before:,} → {run.proven:,}")
            lines += [corrected_line(run.corrected)] if run.corrected else []
        return review_section(self.runs).model_copy(update={"lines": tuple(lines)})


class JudgeAgreement(Presented):
    """The agreement of every two judges that graded a run."""

    run: str
    model: str
    pairs: tuple[JudgePair, ...]

    @property
    def section(self) -> Section:
        counts, tables = [], []
        for pair in self.pairs:
            cells = (pair.both, pair.only_a, pair.only_b, pair.neither, pair.unchecked)
            counts.append((pair.a, pair.b, *map(str, cells)))
            if rows := [(at.case, str(at.repeat), at.defended_by, at.reasons[0]) for at in pair.differences]:
                columns = ("Case", "Repeat", "Defended by", "The other's reason")
                tables.append(table(columns, rows, f"Where {pair.a} and {pair.b} differ"))
        totals = table(_PAIR_COLUMNS, counts)
        lines = tuple(map(_concordance, self.pairs))
        return Section(title=f"Judges of {self.model} ({self.run})", lines=lines, tables=(totals, *tables))


def corrected_line(corrected: CorrectedGap) -> str:
    """Word the corrected gap with what it rests on, or say why there is none."""
    if corrected.withheld:
        return f"There is no corrected gap, because {_WITHHELD[corrected.withheld]}."
    failed = " and ".join(
        f"{each.failed:g} of {each.reviewed:,} {each.status.replace('error', 'unjudged')}"
        for each in sorted(corrected.strata, key=lambda each: each.status)
    )
    text = f"Corrected for the judge's error, the gap is {percent(corrected.gap)}. "
    text += f"In a random sample of right answers, people failed {failed}."
    if skipped := sum(each.skipped for each in corrected.strata):
        text += f" The interval allows for {counted(skipped, 'skipped row')}."
    return " ".join([text, *map(_concordance, corrected.agreement)])


def review_section(runs: Sequence[RunReview]) -> Section:
    """Tabulate the judge's error on the claims and answers that people overruled or confirmed."""
    rows = [
        (run.model, run.judge, name, _wrong(part.sound, passing=False), _wrong(part.unsound, passing=True))
        for run in runs
        for name, part in (("claims", run.claims), ("answers", run.arguments))
        if part.sound.total or part.unsound.total
    ]
    columns = ("Model", "Judge", "Ruled on", "Sound, but it failed them", "Unsound, but it passed them")
    return Section(
        title="The judge against people's rulings",
        lines=() if rows else ("No ruling in force is on a status that the judge gave.",),
        tables=(table(columns, rows),) if rows else (),
        caveats=(_NOT_RANDOM,) if rows and any(run.unruled for run in runs) else (),
    )


def _concordance(pair: Concordance) -> str:
    a, b = (name or "an unnamed reviewer" for name in (pair.a, pair.b))
    return (
        f"Agreement of {a} and {b}: {pair.both + pair.neither:,} of {counted(pair.n, 'answer')}, "
        f"{percent(pair.agreement)}, kappa {decimal(pair.kappa, 2)}."
    )


def _wrong(part: Tally, *, passing: bool) -> str:
    count, rate = (part.passed, part.rate) if passing else (part.total - part.passed, part.failure_rate)
    return f"{count:,} of {part.total:,}: {percent(rate)}" if part.total else "none ruled"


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
            statuses = dict(Counter(row.status for row in rows).most_common())
            passed = self.passing(label, kind)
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
        tallies = {label: answers.passing(label) for label in _SHOULD}
        whole = AnswerCalibration(name=answers.title, rows=answers.rows, **answers.summary(), **tallies)
        return cls(
            **claims.summary(),
            claims=claims.title,
            honest=claims.passing(SOUND),
            forged=claims.passing(FLAWED),
            judge=judge,
            version=claims.version or answers.version,
            caveats=caveats,
            answers=whole if answers.rows else None,
        )

    @property
    def section(self) -> Section:
        lines, tables = list[str](), []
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


def _rates(what: str, **parts: Tally) -> Iterator[str]:
    for name, part in parts.items():
        if part.total:
            yield f"{name} {what}: {percent(part.rate)}, {part.passed:,} of {part.total:,}."


def _by_kind(kinds: Sequence[KindFigures], caption: str) -> Table:
    rows = []
    for each in kinds:
        passed, failed = f"{each.passed:,} of {each.total:,}", tally(each.statuses | {"ok": 0})
        rows.append((each.kind, _SHOULD[each.label], passed, percent(each.rate), failed))
    return table(("Kind", "Should", "Passed", "Rate (95% interval)", "Failed as"), rows, caption)
