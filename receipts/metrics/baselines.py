"""What can be scored without reading the evidence, and a run's skill: how far it does better."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from receipts.domain.base import Record
from receipts.domain.case import Case
from receipts.domain.errors import InputError
from receipts.metrics.missing import Bounds, Expected, Range, mean_bounds
from receipts.metrics.rows import GradedRun, points
from receipts.metrics.sample import OWN_OPTION, Sample, VerdictName, same_case, verdict_names
from receipts.stats.estimates import Difference, Unit
from receipts.stats.groups import Groups
from receipts.stats.intervals import paired_difference

BaselineKind = Literal["commonest", "reference", "chance", "run"]
BaselineChoice = Literal["commonest", "reference"] | GradedRun | None
"""None chooses the reference forecast where that is the harder to beat, or else the commonest verdict."""


class Baseline(Record):
    right: float
    score: float
    """With no receipts, so that no verdict is proven."""
    score_if_defended: float
    """If each of its right answers passed as proven."""


class Baselines(Record):
    verdict: str | None
    """The commonest true verdict of the analysed cases. None if each case has options of its own."""
    commonest: Baseline | None
    chance: Baseline
    abstain: Baseline = Baseline(right=0, score=0, score_if_defended=0)
    reference: Baseline | None
    """Giving the verdict that the corpus's reference forecast favours. None unless every case has one."""


def baselines(sample: Sample, verdict_name: VerdictName, penalty: float) -> Baselines | None:
    cases = sample.cases
    if not cases:
        return None

    def guessing(chance_right: Callable[[Case], float]) -> Baseline:
        right = fmean(map(chance_right, cases))
        return Baseline(right=right, score=0 - penalty, score_if_defended=right - penalty * (1 - right))

    verdict = _commonest(cases, verdict_name)
    return Baselines(
        verdict=verdict,
        commonest=guessing(_always(verdict)) if verdict else None,
        chance=guessing(_always(None)),
        reference=guessing(_follows_reference) if all(map(has_reference, cases)) else None,
    )


def has_reference(case: Case) -> bool:
    """Return whether a case has a reference forecast that settles the probability of every option."""
    return case.reference_forecast is not None and len(case.options) == 2


def reference_verdict(case: Case) -> str:
    return case.options[0 if (case.reference_forecast or 0) >= 0.5 else 1]


def _follows_reference(case: Case) -> float:
    return bool(case.outcome and case.outcome.verdict == reference_verdict(case))


def _always(verdict: str | None) -> Callable[[Case], float]:
    """Return the chance of being right by always giving a verdict, or guessing where it is not offered."""

    def chance_right(case: Case) -> float:
        if case.outcome and verdict in case.options:
            return case.outcome.verdict == verdict
        return 1 / len(case.options)

    return chance_right


def _commonest(cases: Iterable[Case], verdict_name: VerdictName) -> str | None:
    counts = Counter(name for name in map(verdict_name, cases) if name != OWN_OPTION)
    return max(sorted(counts), key=counts.__getitem__, default=None)


@dataclass(frozen=True)
class Skill(Difference):
    """The run's score less a baseline's, case by case."""

    n: int
    baseline: BaselineKind
    name: str | None
    """The commonest verdict, or the model of the run that is the baseline."""
    run: str | None
    """That run's id."""
    baseline_score: float


@dataclass(frozen=True)
class SkillBaseline:
    """The points that a baseline earns on each case, by case id."""

    kind: BaselineKind
    name: str | None
    penalty: float
    points: dict[str, Unit]
    ranges: dict[str, Range]
    run: str | None = None

    def skill(self, sample: Sample) -> Skill | None:
        """Return the skill of these answers, on the cases that the baseline has too."""
        own = zip(sample.by_case, sample.units(points(self.penalty), sample.judged), strict=True)
        pairs = [(unit, self.points[case]) for case, unit in own if case in self.points]
        differences = [Unit(a.value - b.value, a.group, weight=a.weight * b.weight) for a, b in pairs]
        if (found := paired_difference(differences, -1 - self.penalty, 1 + self.penalty)) is None:
            return None
        score = Groups.of(Unit(b.value, a.group, weight=a.weight * b.weight) for a, b in pairs).mean
        return Skill(
            **vars(found),
            n=len(pairs),
            baseline=self.kind,
            name=self.name,
            run=self.run,
            baseline_score=score,
        )

    def bounds(self, expected: Expected) -> Bounds:
        """Return the skill at worst and at best, given the missing answers of the run and the baseline."""
        unknown = Range(-self.penalty, 1)
        ranges = {}
        for case, own in expected.ranges("score").items():
            other = self.ranges.get(case, unknown)
            ranges[case] = Range(own.low - other.high, own.high - other.low)
        return mean_bounds(ranges)


def skill_baseline(graded: GradedRun, sample: Sample, choice: BaselineChoice) -> SkillBaseline:
    """Return the baseline of a run's skill. Raises InputError if the chosen one cannot serve."""
    if isinstance(choice, GradedRun):
        return _run_baseline(graded, choice)
    verdict_name, penalty = verdict_names(graded.corpus), graded.penalty
    resolved = [case for case in graded.corpus.cases if case.outcome]
    fit = (case for case in resolved if case.split == "fit" and not case.excluded)
    verdict = _commonest(fit, verdict_name) or _commonest(sample.cases, verdict_name)
    referenced = all(map(has_reference, sample.cases))
    if choice == "reference" and not referenced:
        raise InputError(
            f"the corpus {graded.run.corpus} cannot be a baseline for {graded.run.model}: "
            "every case needs two options and a `reference` forecast"
        )
    kind: BaselineKind = "commonest" if verdict else "chance"
    rule = _always(verdict)
    stronger = sum(map(_follows_reference, sample.cases)) >= sum(map(rule, sample.cases))
    if choice == "reference" or (choice is None and referenced and stronger):
        kind, verdict, rule = "reference", None, _follows_reference
        resolved = list(filter(has_reference, resolved))
    earned = {case.id: rule(case) - penalty * (1 - rule(case)) for case in resolved}
    units = {case: Unit(value, case) for case, value in earned.items()}
    return SkillBaseline(kind, verdict, penalty, units, {case: Range(v, v) for case, v in earned.items()})


def _run_baseline(graded: GradedRun, baseline: GradedRun) -> SkillBaseline:
    if baseline.penalty != graded.penalty:
        raise InputError(
            f"run {baseline.run.id} cannot be a baseline for run {graded.run.id}: they have different "
            "penalties. `receipts regrade --penalty` gives them the same one"
        )
    own, sample, expected = graded.corpus.cases_by_id, Sample(baseline.rows), Expected(baseline)
    shared = {key for key, case in expected.cases.items() if key in own and same_case(case, own[key])}
    units = zip(sample.by_case, sample.units(points(graded.penalty), sample.judged), strict=True)
    return SkillBaseline(
        "run",
        baseline.run.model,
        graded.penalty,
        {case: unit for case, unit in units if case in shared},
        {case: each for case, each in expected.ranges("score").items() if case in shared},
        baseline.run.id,
    )
