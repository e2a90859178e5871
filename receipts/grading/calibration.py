"""A checker's error, as measured against labelled claims."""

from collections.abc import Iterable
from typing import Self

from receipts.domain.base import Record
from receipts.domain.call import now
from receipts.domain.notes import Note
from receipts.grading.support import measured_error
from receipts.stats.estimates import Estimate, Unit
from receipts.stats.intervals import proportion, rate_and_n, wilson
from receipts.store import Store

KIND = "calibration"
LANDMARK_CLAIMS = "held-out landmark claims, labelled by a model"


class Tally(Record):
    passed: int
    total: int
    rate: Estimate | None
    effective_n: float
    """How many independent claims these are worth."""

    @property
    def failure_rate(self) -> Estimate | None:
        return self.rate and Estimate(1 - self.rate.value, 1 - self.rate.high, 1 - self.rate.low)

    @classmethod
    def of(cls, outcomes: Iterable[tuple[str, bool]]) -> Self:
        """From each claim's group and whether it passed. Claims of one group are not independent."""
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
    claims: str
    """What it was measured on."""
    honest: Tally
    """Claims labelled as supported."""
    forged: Tally
    """Claims labelled as not."""
    partial: bool = False
    """Only some of the claims were tried."""


def log_measurement(store: Store, judge_version: str, measurement: Measurement) -> None:
    data = measurement.model_dump(mode="json", include=set(Measurement.model_fields))
    store.add_note(Note(kind=KIND, subject=_subject(judge_version), at=now(), data=data))


def measurement_of(store: Store, judge_version: str) -> Measurement | None:
    """The latest that has honest claims, though a partial one never displaces a whole one."""
    logged = [Measurement.model_validate(note.data) for note in store.notes(_subject(judge_version), KIND)]
    found = [each for each in (_shipped(judge_version), *logged) if each and each.honest.total]
    return max(reversed(found), key=lambda each: not each.partial, default=None)


def _subject(judge_version: str) -> str:
    return f"judge/{judge_version}"


def _shipped(judge_version: str) -> Measurement | None:
    """Figures measured on another version of the local check say nothing of this one."""
    error = measured_error()
    if error.version != judge_version:
        return None
    return Measurement(
        claims=LANDMARK_CLAIMS,
        honest=Tally.independent(error.honest_passed, error.honest_total),
        forged=Tally.independent(error.forged_passed, error.forged_total),
    )
