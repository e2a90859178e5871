"""The checker's error on each run, by people's rulings."""

from collections.abc import Iterable, Sequence

from receipts.domain.base import Record
from receipts.domain.case import group_of
from receipts.domain.grade import ClaimStatus
from receipts.domain.notes import Section, Table
from receipts.domain.run import RunRecord
from receipts.grading.calibration import Tally
from receipts.grading.overrides import Overrides
from receipts.metrics.samples import is_proven
from receipts.render.result import Presented
from receipts.render.wording import percent
from receipts.review.rulings import Item, items_of

_NOT_RANDOM = (
    "Only some rows were ruled on. Close calls are not a random sample, so these rates may well overstate "
    "the checker's error unless the sheet was exported with --shuffle."
)


class Agreement(Record):
    """How often the checker passed what people ruled on. What it could not check is left out."""

    sound: Tally
    """People ruled these `ok`."""
    unsound: Tally


class RunReview(Record):
    run: str
    model: str
    judge: str
    claims: Agreement
    arguments: Agreement
    overruled: int
    unruled: int
    """Claims and arguments that called for judgement, and have no ruling."""
    proven_before: int
    """Answers, before this import."""
    proven: int


class Review(Presented):
    """The figures count every ruling in force, not only those of this sheet."""

    logged: int
    """Rows that made, changed or withdrew a ruling."""
    unchanged: int
    blank: int
    runs: tuple[RunReview, ...]

    @property
    def section(self) -> Section:
        rows = f"Rulings logged: {self.logged:,}. Unchanged: {self.unchanged:,}. Blank rows: {self.blank:,}."
        changes = (
            f"{run.model} ({run.run}): proven {run.proven_before:,} → {run.proven:,}" for run in self.runs
        )
        return review_section(self.runs).model_copy(update={"lines": (rows, *changes)})


def run_review(before: RunRecord, after: RunRecord, overrides: Overrides) -> RunReview:
    items = [(item, overrides.on(item.result.attempt, item.claim)) for item in items_of(after)]
    ruled = [(item, ruling.status) for item, ruling in items if ruling]
    return RunReview(
        run=after.run.id,
        model=after.run.model,
        judge=after.run.grader.settings.judge.shown_name,
        claims=_agreement(each for each in ruled if each[0].claim is not None),
        arguments=_agreement(each for each in ruled if each[0].claim is None),
        overruled=sum(item.finding.status != status for item, status in ruled),
        unruled=sum(not ruling and not item.is_mechanical for item, ruling in items),
        proven_before=sum(map(is_proven, before.results)),
        proven=sum(map(is_proven, after.results)),
    )


def review_section(runs: Sequence[RunReview]) -> Section:
    rows = tuple(
        (run.model, run.judge, name, _wrong(part.sound, passing=False), _wrong(part.unsound, passing=True))
        for run in runs
        for name, part in (("claims", run.claims), ("arguments", run.arguments))
        if part.sound.total or part.unsound.total
    )
    columns = ("Model", "Judge", "Ruled on", "Sound, but it failed them", "Unsound, but it passed them")
    return Section(
        title="The checker against people's rulings",
        lines=() if rows else ("No ruling in force is on anything that the checker ruled on.",),
        tables=(Table(columns=columns, rows=rows),) if rows else (),
        caveats=(_NOT_RANDOM,) if rows and any(run.unruled for run in runs) else (),
    )


def _agreement(ruled: Iterable[tuple[Item, str | None]]) -> Agreement:
    sound: list[tuple[str, bool]] = []
    unsound: list[tuple[str, bool]] = []
    for item, status in ruled:
        if item.finding.status != ClaimStatus.UNCHECKED:
            outcome = (group_of(item.result.case), item.finding.status == ClaimStatus.OK)
            (sound if status == ClaimStatus.OK else unsound).append(outcome)
    return Agreement(sound=Tally.of(sound), unsound=Tally.of(unsound))


def _wrong(part: Tally, *, passing: bool) -> str:
    count, rate = (part.passed, part.rate) if passing else (part.total - part.passed, part.failure_rate)
    return f"{count:,} of {part.total:,}: {percent(rate)}" if part.total else "none ruled"
