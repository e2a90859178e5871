"""The data that every format shows: the metrics, with their caveats and further findings."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self, get_args

from pydantic import Field, computed_field

from receipts.domain.base import Record
from receipts.domain.dates import DateInterval
from receipts.domain.notes import Section
from receipts.metrics.baselines import BaselineChoice, Skill
from receipts.metrics.comparability import Mismatch, run_names
from receipts.metrics.grader_error import CheckerNote, checker_note
from receipts.metrics.pairs import Pair
from receipts.metrics.ranking import Conclusion, Conditions, Ranking
from receipts.metrics.rows import GradedRun
from receipts.metrics.summary import RunMetrics, run_metrics
from receipts.metrics.unremembered import Survival
from receipts.render.caveats import Caveat, Topic, caveats, claims_caveats, merged, ranked
from receipts.render.findings import further_findings, without_confidential
from receipts.render.sentences import result_sentence
from receipts.runner.seal import SEAL_TITLE
from receipts.stats.estimates import Estimate
from receipts.store import Store
from receipts.store.marks import Mark, labelled


class RunSummary(RunMetrics):
    """A run's metrics, with their caveats and what audits, probes and reviews have found."""

    checker: CheckerNote
    corrected_gap: Estimate | None = None
    """The gap corrected for the judge's error, once people have reviewed a random sample of answers."""
    sections: tuple[Section, ...]
    """Further findings."""
    seal: Section | None = Field(exclude=True)
    """The one of those that describes the seal and its plan."""
    warnings: tuple[Caveat, ...] = Field(exclude=True)
    """The caveats that come from further findings."""

    @property
    def limits(self) -> tuple[Caveat, ...]:
        """Every caveat, worst first."""
        return ranked((*self.warnings, *caveats(self)))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def caveats(self) -> tuple[str, ...]:
        """The text of every caveat, worst first."""
        return tuple(limit.text for limit in self.limits)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def caveats_about(self) -> dict[Topic, tuple[str, ...]]:
        """The same, by the topic that each limits."""
        limits = self.limits
        return {
            topic: tuple(each.text for each in limits if each.topic == topic) for topic in get_args(Topic)
        }

    @computed_field  # type: ignore[prop-decorator]
    @property
    def sentence(self) -> str:
        """The result in four parts (task, inputs, criterion, count), then the failures by kind."""
        return result_sentence(self)

    def summary_only(self) -> Self:
        """Return a copy without single cases, whose reasons quote sources and answers."""
        asking = self.setup.asking.model_copy(update={"cases": ()})
        shared_tags = tuple(part for part in self.breakdowns.tag if part.n > 1)
        changes = {
            "cases": (),
            "setup": self.setup.model_copy(update={"asking": asking}),
            "sections": tuple(map(without_confidential, self.sections)),
            "seal": self.seal and without_confidential(self.seal),
            "census": self.census.model_copy(update={"largest_group": None}),
            "breakdowns": self.breakdowns.model_copy(update={"tag": shared_tags}),
        }
        return self.model_copy(update=changes)


def summarise(
    store: Store, graded: GradedRun, baseline: BaselineChoice = None, cutoff: DateInterval | None = None
) -> RunSummary:
    """Compute a run's metrics, and gather what else the database holds about it."""
    record = store.runs.record(graded.run)
    checker = checker_note(store, record)
    found = further_findings(store, record, checker)
    return RunSummary(
        **dict(run_metrics(store, graded, baseline, cutoff)),
        checker=checker,
        sections=found.sections,
        seal=next((section for section in found.sections if section.title == SEAL_TITLE), None),
        warnings=tuple(each if each.text else Caveat("leak" if "leak" in each.kind else "judge_error", each.kind) for each in found.caveats),
    )


class Compared(Record):
    """One run in a comparison."""

    id: str
    name: str
    model: str
    marks: tuple[Mark, ...]
    provisional: bool
    skill: Skill | None
    claims_per_answer: float | None
    limits: tuple[Caveat, ...] = Field(exclude=True)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def caveats(self) -> tuple[str, ...]:
        """What limits its result, worst first."""
        return tuple(limit.text for limit in self.limits if limit.topic == "result")


def compared(runs: Sequence[RunSummary]) -> tuple[Compared, ...]:
    names = run_names([run.setup for run in runs])
    shared = Compared.model_fields.keys() - {"name"}
    return tuple(Compared(name=names[run.id], **{key: getattr(run, key) for key in shared}) for run in runs)


class ComparisonData(Record):
    """Paired differences between runs."""

    runs: tuple[Compared, ...]
    comparable: bool
    """False if the runs differ in corpus, prompts, evidence mode, condition or grader."""
    differences: tuple[Mismatch, ...]
    pairs: tuple[Pair, ...]
    conditions: tuple[Conditions, ...]
    ranking: Ranking
    conclusion: Conclusion

    @property
    def names(self) -> dict[str, str]:
        """What each run is called, with its marks, by its id."""
        return {run.id: labelled(run.name, run.marks) for run in self.runs}

    @property
    def limits(self) -> tuple[Caveat, ...]:
        """The caveats on the runs' results, worst first and each once."""
        names = self.names
        claims = {
            names[run.id]: run.claims_per_answer for run in self.runs if run.id not in self.ranking.set_aside
        }
        return ranked((*merged([(names[run.id], run.limits) for run in self.runs]), *claims_caveats(claims)))

    def summary_only(self) -> Self:
        """Return a copy without single cases."""
        conditions = (c.model_copy(update={"cases": (), "steps": _bare(c.steps)}) for c in self.conditions)
        return self.model_copy(update={"pairs": _bare(self.pairs), "conditions": tuple(conditions)})


class ReportData(Record):
    """Everything in a report on one run or several."""

    runs: tuple[RunSummary, ...]
    """In the order in which they were asked for."""
    comparison: ComparisonData = Field(exclude=True)
    """As `compare` gives it for the same runs."""
    ranking: Ranking
    conclusion: Conclusion
    differences: tuple[Mismatch, ...]
    """What differs between the runs besides the model."""
    survival: Survival | None = None
    """Proven on the cases that a model shows no sign of remembering. None until it has been probed."""
    sections: tuple[Section, ...] = ()
    """Findings about the runs together."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def pairs(self) -> tuple[Pair, ...]:
        """The paired differences, without the cases on which the runs part."""
        return _bare(self.comparison.pairs)

    @property
    def names(self) -> dict[str, str]:
        """What each run is called, with its marks, by its id."""
        return self.comparison.names

    @property
    def limits(self) -> tuple[Caveat, ...]:
        """The caveats on the runs' results, worst first and each once."""
        return self.comparison.limits

    @property
    def in_order(self) -> list[RunSummary]:
        """The runs, best first if they are ranked. Those set aside come last."""
        ranks, aside = self.ranking.ranks, self.ranking.set_aside
        return sorted(self.runs, key=lambda run: (run.id in aside, bool(run.marks), ranks.get(run.id, 0)))

    def summary_only(self) -> Self:
        """Return a report that holds no prompt, source or answer, in any format."""
        runs = tuple(run.summary_only() for run in self.runs)
        changes = {
            "runs": runs,
            "comparison": self.comparison.summary_only().model_copy(update={"runs": compared(runs)}),
            "survival": self.survival and with_survivors(self.survival, lambda _: {"cases": ()}),
            "sections": tuple(map(without_confidential, self.sections)),
        }
        return self.model_copy(update=changes)


def with_survivors(found: Survival, changes: Callable[[str], dict[str, Any]]) -> Survival:
    """Return a copy with each run's entry changed as `changes` says, given the run's id."""
    runs = tuple(each.model_copy(update=changes(each.run)) for each in found.runs)
    return found.model_copy(update={"runs": runs})


def _bare(pairs: Iterable[Pair]) -> tuple[Pair, ...]:
    return tuple(pair.model_copy(update={"cases": ()}) for pair in pairs)
