"""A judge's error, as measured against labelled claims and answers."""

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
        return cls(passed=passed, total=total, rate=proportion(passed, total), effective_n=total)


class Measurement(Record):
    """How often a judge passes labelled claims."""

    claims: str
    """What it was measured on."""
    honest: Tally
    """Claims labelled as supported."""
    forged: Tally
    """Claims labelled as not."""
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
    on_claims = isinstance(measurement, Measurement)
    fields = (Measurement if on_claims else AnswerMeasurement).model_fields
    data, kind = measurement.model_dump(mode="json", include=set(fields)), _CLAIMS if on_claims else _ANSWERS
    store.add_note(Note(kind=kind, subject=_subject(judge_version), at=now(), data=data))


def measurement_of(store: Store, judge_version: str) -> Measurement | None:
    """Return the latest measurement on claims that has sound ones, preferring a complete to a partial one."""
    logged = [Measurement.model_validate(note.data) for note in store.notes(_subject(judge_version), _CLAIMS)]
    found = [each for each in (_shipped(judge_version), *logged) if each and each.honest.total]
    return max(reversed(found), key=lambda each: not each.partial, default=None)


def answer_measurement_of(store: Store, judge_version: str) -> AnswerMeasurement | None:
    """Return the latest measurement on whole answers, preferring a complete to a partial one."""
    notes = store.notes(_subject(judge_version), _ANSWERS)
    found = [AnswerMeasurement.model_validate(note.data) for note in reversed(notes)]
    found = [each for each in found if each.sound.total or each.flawed.total]
    return max(found, key=lambda each: not each.partial, default=None)


def _subject(judge_version: str) -> str:
    return f"judge/{judge_version}"


def _shipped(judge_version: str) -> Measurement | None:
    """Return the measurement that ships, if it is of this version of the local judge."""
    error = measured_error()
    if error.version != judge_version:
        return None
    return Measurement(
        claims=LANDMARK_CLAIMS,
        honest=Tally.independent(error.honest_passed, error.honest_total),
        forged=Tally.independent(error.forged_passed, error.forged_total),
    )
