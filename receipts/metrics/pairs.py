"""What differs between runs: their settings, and their results case by case."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Literal

from receipts.domain.base import Record
from receipts.domain.model import Model
from receipts.domain.run import Run
from receipts.grading.grader import is_provisional
from receipts.metrics.breakdowns import levers_of, names_accepted_lever
from receipts.metrics.forecasts import least_value, quality_values
from receipts.metrics.graded import GradedRun
from receipts.metrics.sample import JUDGED
from receipts.stats.estimates import ALPHA, Difference
from receipts.stats.intervals import CaseValues
from receipts.stats.significance import cases_needed, detectable_difference, holm, likely_disagreement
from receipts.text.display import counted


class Mismatch(Record):
    """One setting in which runs differ, with its value by run id."""

    what: str
    values: dict[str, str]


def terms(run: Run) -> dict[str, str]:
    """Return the settings that runs must share to be comparable."""
    asking, grading, outcomes = run.asking, run.grader.settings, run.grader.corpus_hash
    later = f", outcomes from {outcomes[:8]}" if outcomes != run.corpus_hash else ""
    prompts = (
        f"version {str(run.prompt_hash)[:8]}",
        counted(asking.examples, "example") if asking.examples else None,
        f"stating {counted(asking.min_claims, 'claim')} and penalty {asking.penalty:g}",
        run.variant and f"probe {run.variant}",
    )
    grader = (
        f"judge {_with_settings(grading.judge)}",
        f"reader {_with_settings(grading.reader)}" if grading.reader else None,
        "online" if grading.online else None,
        f"{counted(grading.min_claims, 'claim')}, penalty {grading.penalty:g}, version {run.grader.version}",
    )
    search = f"search{' online' if asking.online else ''}, {counted(asking.max_steps, 'step')}"
    return {
        "corpus": f"{run.corpus} {run.corpus_hash[:8]}{later}",
        "prompts": ", ".join(filter(None, prompts)) if run.prompt_hash else "unknown (made elsewhere)",
        "evidence mode": search if asking.evidence == "search" else asking.evidence,
        "condition": asking.condition,
        "grader": ", ".join(filter(None, grader)),
    }


def _with_settings(model: Model) -> str:
    """Name a judge or reader with its settings, since those can change its rulings."""
    return model.name if model == Model(name=model.name) else f"{model.name} (settings {model.digest()[:8]})"


def mismatches(runs: Iterable[GradedRun]) -> tuple[Mismatch, ...]:
    """Return what differs between the runs besides the model."""
    by_setting: dict[str, dict[str, str]] = {}
    for graded in runs:
        for what, value in terms(graded.run).items():
            by_setting.setdefault(what, {})[graded.run.id] = value
    return tuple(Mismatch(what=what, values=by) for what, by in by_setting.items() if len({*by.values()}) > 1)


def run_names(runs: Sequence[Run]) -> dict[str, str]:
    """Name each run, by id: its model, with whatever tells it from that model's other runs."""
    names = {}
    for run in runs:
        siblings = [other for other in runs if other.model == run.model]
        settings = map(attrgetter, ("corpus", "asking.evidence", "asking.condition"))
        parts = [setting(run) for setting in settings if len(set(map(setting, siblings))) > 1]
        names[run.id] = f"{run.model} ({', '.join(parts)})" if parts else run.model
    uses = Counter(names.values())
    return {key: name if uses[name] == 1 else f"{name} ({key})" for key, name in names.items()}


_BY_STATUS = ("score", "right", "proven", "gap", "coverage")
COMPARED = (*_BY_STATUS, "mechanism", "brier_skill", "auc", "balanced_accuracy")
"""The metrics that are compared. The score is the main test."""
SMALL_DIFFERENCE = 0.05
"""Cases needed are counted for the observed difference in a rate, but for at least this much."""

PairFinding = Literal["a", "b", "inconclusive", "open", "provisional", "unlike"]
"""`a` or `b` is higher. Or else: chance could explain the difference; missing answers could overturn it;
no judge has ruled on the cases; or it may come from something other than the models."""


@dataclass(frozen=True)
class Paired(Difference):
    """a − b. Its `p` has Holm's correction for the number of pairs; its interval has none."""

    p_uncorrected: float
    a: float
    b: float
    """The two runs' own values on these cases."""
    n: int
    detectable: float | None
    """The least true difference that these cases would show four times in five, if there is one."""
    p_at_worst: float
    """As `p`, with every missing answer at its worst for the run that is ahead."""
    least: float | None
    most: float | None
    """The range of a − b over all that the missing answers could have been. None where it is unknown."""
    finding: PairFinding = "inconclusive"


class CasesNeeded(Record):
    cases: int
    difference: float
    """The true difference in a rate, such as proven, that so many cases would show four times in five."""


class Parting(Record):
    """A case on which runs did not fare alike, with a status for each run. Repeats are tallied."""

    case: str
    statuses: tuple[str, ...]


class Pair(Record):
    a: str
    b: str
    a_run: str
    b_run: str
    n: int
    """Cases in common: the same id, decision date, options and outcome, and analysed in both runs."""
    only_a: int
    only_b: int
    differences: tuple[Mismatch, ...]
    main: bool
    """False if either run is set aside. Such pairs are corrected apart from the others."""
    winner: str | None
    """The id of the run that is shown to score higher."""
    needed: CasesNeeded | None
    """Given when chance could explain the difference in score."""
    score: Paired | None = None
    right: Paired | None = None
    proven: Paired | None = None
    gap: Paired | None = None
    coverage: Paired | None = None
    mechanism: Paired | None = None
    """The lever is among those accepted."""
    brier_skill: Paired | None = None
    auc: Paired | None = None
    balanced_accuracy: Paired | None = None
    parted: int
    cases: tuple[Parting, ...]

    def higher(self, metric: str) -> str | None:
        """Return the id of the run that is shown to be higher on a metric, if either is."""
        return {"a": self.a_run, "b": self.b_run}.get(getattr(getattr(self, metric), "finding", ""))


def tested_pairs(
    family: Sequence[tuple[GradedRun, GradedRun]], names: Mapping[str, str], main: bool, chosen: float | None
) -> list[Pair]:
    """Compare each two runs, with Holm's correction across these pairs.

    `chosen` is the difference in a rate for which to count the cases needed, by default that observed.
    """
    tests = [_PairTest(a, b) for a, b in family]
    for metric in COMPARED:
        made = [test for test in tests if metric in test.found]
        ps = holm([test.found[metric].p for test in made])
        worst = holm([test.found[metric].p_at_worst for test in made])
        for test, p, p_at_worst in zip(made, ps, worst, strict=True):
            test.correct(metric, p or 0, p_at_worst or 0)
    return [test.pair(names, main, chosen, ALPHA / len(tests)) for test in tests]


class _PairTest:
    def __init__(self, a: GradedRun, b: GradedRun) -> None:
        self.a, self.b, self.common, self.mismatches = a, b, in_common([a, b]), mismatches([a, b])
        # A case that both sets of imported answers leave out is no part of their comparison.
        skipped = a.skipped & b.skipped
        self.due = [case for case in a.cases.values() if b.has(case) and case.id not in skipped]
        self.found: dict[str, Paired] = {}
        first, second = self._values(a), self._values(b)
        self.scores = first["score"].minus(second["score"])
        for metric in first.keys() & second.keys():
            paired = first[metric].minus(second[metric])
            if found := paired.test():
                means = first[metric].mean(over=paired), second[metric].mean(over=paired)
                detectable = detectable_difference(list(paired.units.values()), paired.low, paired.high)
                if metric not in _BY_STATUS:
                    # One case's value of such a metric can lie outside the range of the metric itself.
                    reach = 1 - least_value(a.sample.of_cases(self.common), metric)
                    found = replace(found, low=max(found.low, -reach), high=min(found.high, reach))
                    detectable = detectable if detectable and detectable <= reach else None
                about = found.p, *means, len(paired.units), detectable, *self._at_worst(metric, found)
                self.found[metric] = Paired(found.value, found.low, found.high, found.p, *about)

    def correct(self, metric: str, p: float, p_at_worst: float) -> None:
        """Give a metric its corrected p-values, and the finding that follows from them."""
        finding: PairFinding = "unlike"
        if metric in JUDGED and (is_provisional(self.a.run.grader) or is_provisional(self.b.run.grader)):
            finding = "provisional"
        elif p_at_worst >= ALPHA:
            finding = "open" if p < ALPHA else "inconclusive"
        elif not self.mismatches:
            finding = "a" if self.found[metric].value > 0 else "b"
        self.found[metric] = replace(self.found[metric], p=p, p_at_worst=p_at_worst, finding=finding)

    def pair(self, names: Mapping[str, str], main: bool, chosen: float | None, alpha: float) -> Pair:
        a, b, score = self.a.run.id, self.b.run.id, self.found.get("score")
        parted = partings([self.a, self.b], self.common)
        return Pair(
            a=names[a],
            b=names[b],
            a_run=a,
            b_run=b,
            n=len(self.common),
            only_a=len(self.a.sample.cases) - len(self.common),
            only_b=len(self.b.sample.cases) - len(self.common),
            differences=self.mismatches,
            main=main,
            winner={"a": a, "b": b}.get(score.finding) if score else None,
            needed=self._needed(score, chosen, alpha) if score and score.p >= ALPHA else None,
            parted=len(parted),
            cases=parted,
            **self.found,
        )

    def _values(self, graded: GradedRun) -> dict[str, CaseValues]:
        """Return a run's value of each metric that it has, on each of the common cases."""
        sample = graded.sample.of_cases(self.common)
        values = {metric: sample.values(metric, graded.penalty) for metric in _BY_STATUS}
        levers = sample.where(lambda row: levers_of(row.case)).units(names_accepted_lever)
        quality = {metric: each for metric, each in quality_values(sample).items() if each}
        return {**values, "mechanism": CaseValues(levers), **quality}

    def _at_worst(self, metric: str, found: Difference) -> tuple[float, float | None, float | None]:
        """Test again with every missing answer against the leader. Return p, and the range of a − b."""
        if not (missing := {*self.a.missing, *self.b.missing}):
            return found.p, found.value, found.value
        if metric not in _BY_STATUS:
            complete = len(self.due) == len(self.common) and missing <= {"unjudged", "skipped"}
            return found.p if complete else 1, None, None
        (a_least, a_most), (b_least, b_most) = (run.extremes(metric, self.due) for run in (self.a, self.b))
        least, most = a_least.minus(b_most), a_most.minus(b_least)
        worst = (least if found.value > 0 else most).test()
        p = max(found.p, worst.p) if worst and worst.value * found.value > 0 else 1
        return p, least.mean(), most.mean()

    def _needed(self, score: Paired, chosen: float | None, alpha: float) -> CasesNeeded:
        reach, units = max(-self.scores.low, self.scores.high), list(self.scores.units.values())
        disagreement, groups = likely_disagreement(units, reach), [unit.group for unit in units]
        target = chosen or min(1, max(round(abs(score.value) / reach, 2), SMALL_DIFFERENCE))
        # A difference that these cases would already have shown is no reason to add more.
        while (cases := cases_needed(target, groups, disagreement, alpha)) <= score.n and not chosen:
            target /= 2
        return CasesNeeded(cases=cases, difference=target)


def in_common(runs: Sequence[GradedRun]) -> list[str]:
    """Return the ids of the cases that are analysed in all of these runs."""
    cases = runs[0].sample.cases
    return [case.id for case in cases if all(case.id in run.sample.by_case and run.has(case) for run in runs)]


def partings(runs: Sequence[GradedRun], case_ids: Sequence[str]) -> tuple[Parting, ...]:
    """Return the cases on which the runs' statuses differ."""
    found = []
    for case in case_ids:
        tallies = [Counter(row.status.value for row in run.sample.by_case[case]) for run in runs]
        shares = [{status: count / each.total() for status, count in each.items()} for each in tallies]
        if any(each != shares[0] for each in shares):
            found.append(Parting(case=case, statuses=tuple(map(_tally, tallies))))
    return tuple(found)


def _tally(statuses: Counter[str]) -> str:
    return ", ".join(f"{n:,} {status}" if statuses.total() > 1 else status for status, n in statuses.items())
