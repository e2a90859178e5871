"""What can be scored without reading the evidence, and a run's skill: how far it does better."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from receipts.domain.base import Record
from receipts.domain.corpus import Case
from receipts.domain.errors import InputError
from receipts.metrics.graded import GradedRun
from receipts.metrics.sample import OWN_OPTION, Sample, truth
from receipts.stats.estimates import Difference, Unit
from receipts.stats.intervals import CaseValues

BaselineKind = Literal["commonest", "reference", "chance", "run"]
BaselineChoice = Literal["commonest", "reference"] | GradedRun | None
"""None chooses the reference forecast where that is the harder to beat, or else the commonest verdict."""
Rule = Callable[[Case], float]
"""A way of answering without the evidence. It gives the chance of being right on a case."""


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


def baselines(graded: GradedRun) -> Baselines:
    """Return what simple rules would get on the run's analysed cases, of which there must be some."""

    def of(verdict: str | None) -> Baseline:
        right, penalty = fmean(map(_always(verdict), graded.sample.cases)), graded.penalty
        return Baseline(right=right, score=0 - penalty, score_if_defended=right - penalty * (1 - right))

    verdict = _commonest(graded, graded.sample.cases)
    return Baselines(verdict=verdict, commonest=of(verdict) if verdict else None, chance=of(None))


def reference_answer(case: Case) -> tuple[str, float] | None:
    """Return the reference forecast's verdict and probability, if the case has one and two options."""
    if (first := case.reference_forecast) is None or len(case.options) != 2:
        return None
    return (case.options[0], first) if first >= 0.5 else (case.options[1], 1 - first)


def _follow_reference(case: Case) -> float:
    answer = reference_answer(case)
    return bool(answer and answer[0] == truth(case))


def _always(verdict: str | None) -> Rule:
    """Return the rule that always gives this verdict, and guesses where it is not offered."""
    return lambda case: truth(case) == verdict if verdict in case.options else 1 / len(case.options)


def _commonest(graded: GradedRun, cases: Iterable[Case]) -> str | None:
    counts = Counter(name for name in map(graded.verdict_name, cases) if name != OWN_OPTION)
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
    """The points that a baseline earns on a run's cases."""

    kind: BaselineKind
    name: str | None
    points: CaseValues
    extremes: tuple[CaseValues, CaseValues]
    """The least and the most that it could earn on each case, even where its points are unknown."""
    run: str | None = None

    def skill(self, sample: Sample, penalty: float) -> Skill | None:
        """Return the skill of these answers, on the cases that the baseline has too."""
        paired = sample.values("score", penalty).minus(self.points)
        if (found := paired.test()) is None:
            return None
        about = self.kind, self.name, self.run, self.points.mean(over=paired)
        return Skill(found.value, found.low, found.high, found.p, len(paired.units), *about)

    def range_of_skill(self, graded: GradedRun) -> tuple[CaseValues, CaseValues]:
        """Return the skill at worst and at best, given the missing answers of the run and the baseline."""
        least, most = graded.extremes("score", graded.cases.values())
        return least.minus(self.extremes[1]), most.minus(self.extremes[0])


def skill_baseline(graded: GradedRun, choice: BaselineChoice) -> SkillBaseline:
    """Return the baseline of a run's skill. Raise InputError if the chosen one cannot serve."""
    if isinstance(choice, GradedRun):
        return _run_baseline(graded, choice)
    # The rule is chosen on all the run's cases, so that missing answers cannot change it.
    penalty, resolved = graded.penalty, [case for case in graded.cases.values() if case.outcome]
    fit = (case for case in graded.corpus.cases if case.split == "fit" and not case.excluded)
    verdict = _commonest(graded, fit) or _commonest(graded, resolved)
    kind: BaselineKind = "commonest" if verdict else "chance"
    rule, referenced = _always(verdict), all(map(reference_answer, resolved))
    if choice == "reference" and not referenced:
        raise InputError(
            f"the corpus {graded.run.corpus} cannot be a baseline for {graded.run.model}: "
            "every case needs two options and a `reference` forecast"
        )
    stronger = sum(map(_follow_reference, resolved)) >= sum(map(rule, resolved))
    if choice == "reference" or (choice is None and referenced and stronger):
        kind, verdict, rule = "reference", None, _follow_reference
    earned = {case.id: rule(case) - penalty * (1 - rule(case)) for case in resolved}
    least, most = (
        CaseValues({case: Unit(earned.get(case, unknown), case) for case in graded.cases}, -penalty)
        for unknown in (-penalty, 1)
    )
    # A rule's points are known on every analysed case, so either extreme gives them.
    return SkillBaseline(kind, verdict, least, (least, most))


def _run_baseline(graded: GradedRun, baseline: GradedRun) -> SkillBaseline:
    if baseline.penalty != graded.penalty:
        raise InputError(
            f"run {baseline.run.id} cannot be a baseline for run {graded.run.id}: they have different "
            "penalties. `receipts regrade --penalty` gives them the same one"
        )
    points = baseline.sample.where(lambda row: graded.has(row.case)).values("score", graded.penalty)
    extremes = baseline.extremes("score", graded.cases.values())
    return SkillBaseline("run", baseline.run.model, points, extremes, baseline.run.id)
