"""Keep and find a judge's error, as measured against labelled claims and answers."""

from collections.abc import Iterable
from typing import Self

from receipts.domain.base import Record
from receipts.domain.call import now
from receipts.domain.notes import Note
from receipts.grading.support import measured_error
from receipts.stats.estimates import Estimate, Unit
from receipts.stats.intervals import proportion, rate_and_n, wilson
from receipts.store import Store

_CLAIMS, _ANSWERS = "calibration", "calibration on answers"
LANDMARK_CLAIMS = "held-out landmark claims, labelled by a model"


class Tally(Record):
    """How many claims or answers passed."""

    passed: int
    total: int
    rate: Estimate | None
    effective_n: float
    """How many independent ones these are worth."""

    @property
    def failure_rate(self) -> Estimate | None:
        """The share that did not pass."""
        return self.rate and Estimate(1 - self.rate.value, 1 - self.rate.high, 1 - self.rate.low)

    @classmethod
    def of(cls, outcomes: Iterable[tuple[str, bool]]) -> Self:
        """Count pairs of a group and whether an item passed. Items of one group are not independent."""
        units = [Unit(float(passed), group) for group, passed in outcomes]
        if not units:
            return cls.independent(0, 0)
        value, worth = rate_and_n(units)
        passed = round(sum(unit.value for unit in units))
        return cls(passed=passed, total=len(units), rate=wilson(value, worth), effective_n=worth)

    @classmethod
    def independent(cls, passed: int, total: int) -> Self:
        """Count items that are each a group of their own."""
        return cls(passed=passed, total=total, rate=proportion(passed, total), effective_n=total)


class Measurement(Record):
    """How often a judge passes claims labelled as supported (`honest`) and as not (`forged`)."""

    claims: str
    """What it was measured on."""
    honest: Tally
    forged: Tally
    partial: bool = False
    """Only some of the claims were tried."""


class AnswerMeasurement(Record):
    """How often a judge finds labelled whole answers defended."""

    name: str
    """What it was measured on."""
    sound: Tally
    flawed: Tally
    partial: bool = False
    """Only some of the answers were tried."""


def log_measurement(store: Store, judge_version: str, measurement: Measurement | AnswerMeasurement) -> None:
    """Keep a measurement for the reports on runs that this judge grades."""
    kind, plain = (
        (_CLAIMS, Measurement) if isinstance(measurement, Measurement) else (_ANSWERS, AnswerMeasurement)
    )
    data = measurement.model_dump(mode="json", include=set(plain.model_fields))
    store.add_note(Note(kind=kind, subject=f"judge/{judge_version}", at=now(), data=data))


def measurement_of(store: Store, judge_version: str) -> Measurement | None:
    """Return the latest measurement on claims that has sound ones, preferring a complete to a partial one."""
    found = [Measurement.model_validate(note.data) for note in store.notes(f"judge/{judge_version}", _CLAIMS)]
    if (shipped := measured_error()).version == judge_version:
        honest = Tally.independent(shipped.honest_passed, shipped.honest_total)
        forged = Tally.independent(shipped.forged_passed, shipped.forged_total)
        found.insert(0, Measurement(claims=LANDMARK_CLAIMS, honest=honest, forged=forged))
    usable = (each for each in reversed(found) if each.honest.total)
    return min(usable, key=lambda each: each.partial, default=None)


def answer_measurement_of(store: Store, judge_version: str) -> AnswerMeasurement | None:
    """Return the latest measurement on whole answers, preferring a complete to a partial one."""
    notes = reversed(store.notes(f"judge/{judge_version}", _ANSWERS))
    found = (AnswerMeasurement.model_validate(note.data) for note in notes)
    usable = (each for each in found if each.sound.total or each.flawed.total)
    return min(usable, key=lambda each: each.partial, default=None)
