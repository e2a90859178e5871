"""Measure a judge: against labelled claims and answers, against another judge, or against people."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Self

from receipts.domain.base import Record
from receipts.domain.call import now
from receipts.domain.corpus import group_of
from receipts.domain.errors import InputError
from receipts.domain.notes import Note
from receipts.domain.run import Result, Run, Slot
from receipts.grading.grader import judge_version
from receipts.grading.overrides import Overrides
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
    """The number of independent items that would give the same precision."""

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
    plain = Measurement if isinstance(measurement, Measurement) else AnswerMeasurement
    kind = _CLAIMS if plain is Measurement else _ANSWERS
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


class Concordance(Record):
    """Counts of the answers that both of two raters ruled on, by who found them defended."""

    a: str
    b: str
    n: int
    both: int
    only_a: int
    only_b: int
    neither: int
    agreement: Estimate | None
    kappa: float | None
    """Cohen's kappa. None if both gave one and the same ruling throughout."""

    @classmethod
    def of(cls, a: str, b: str, rulings: Sequence[tuple[str, bool, bool]], **more: object) -> Self:
        """Count `rulings`, each an answer's group and whether `a` and `b` found it defended."""
        cells = Counter((first, second) for _, first, second in rulings)
        both, neither = cells[True, True], cells[False, False]
        only_a, only_b = cells[True, False], cells[False, True]
        by_chance = (both + only_a) * (only_a + neither) + (both + only_b) * (only_b + neither)
        kappa = 2 * (both * neither - only_a * only_b) / by_chance if by_chance else None
        agreement = Tally.of((group, first == second) for group, first, second in rulings).rate
        counts = {"n": len(rulings), "both": both, "only_a": only_a, "only_b": only_b, "neither": neither}
        return cls(a=a, b=b, agreement=agreement, kappa=kappa, **counts, **more)


class Disagreement(Record):
    """An answer that one judge found defended, with the other judge's reasons for failing it."""

    case: str
    repeat: int
    defended_by: str
    reasons: tuple[str, ...]


class JudgePair(Concordance):
    """Two judges' agreement on the answers of one run that give a verdict."""

    unchecked: int
    """Answers on which either judge gave no ruling. They are in no other count."""
    differences: tuple[Disagreement, ...]


def judge_pairs(store: Store, run: Run) -> list[JudgePair]:
    """Compare every two judges that graded the run, before people's rulings and under the same rules."""
    graders = {(by.settings.judge.shown_name, judge_version(by)): by for by in store.runs.graders(run)}
    if len(graders) < 2:
        command = f"`receipts regrade {run.id} --judge MODEL`"
        raise InputError(f"run {run.id} has the grades of only one judge; add another's with {command}")
    names, by_judge = Counter(name for name, _ in graders), {}
    for (name, version), info in graders.items():
        by_judge[name if names[name] == 1 else f"{name} ({version})"] = {
            each.attempt.slot: Result(each.case, each.attempt, Overrides().regraded(store, run, each))
            for each in store.runs.results(run.model_copy(update={"grader": info}))
            if each.attempt.answer and not each.attempt.answer.abstains
        }
    return [_pair(a, b, by_judge[a], by_judge[b]) for a, b in combinations(by_judge, 2)]


def _pair(a: str, b: str, first: dict[Slot, Result], second: dict[Slot, Result]) -> JudgePair:
    rulings, differences = [], []
    for slot in filter(second.__contains__, first):
        by_a, by_b = first[slot].grade, second[slot].grade
        if by_a.defended is None or by_b.defended is None:
            continue
        rulings.append((group_of(first[slot].case), by_a.defended, by_b.defended))
        if by_a.defended != by_b.defended:
            name, reasons = (a, by_b.reasons) if by_a.defended else (b, by_a.reasons)
            differences.append(Disagreement(case=slot[0], repeat=slot[1], defended_by=name, reasons=reasons))
    return JudgePair.of(a, b, rulings, unchecked=len(first | second) - len(rulings), differences=differences)
