"""The data that every format shows: the metrics, with their caveats and further findings."""

from collections.abc import Iterable, Sequence
from typing import Self, get_args

from pydantic import Field, computed_field

from receipts.domain.base import Record
from receipts.domain.dates import DateInterval
from receipts.domain.notes import Section
from receipts.metrics.baselines import BaselineChoice, Skill
from receipts.metrics.comparability import Mismatch, run_names
from receipts.metrics.judge_error import grader_error
from receipts.metrics.pairs import Pair
from receipts.metrics.ranking import Conclusion, Ranking, Standing
from receipts.metrics.rows import GradedRun
from receipts.metrics.summary import RunMetrics, run_metrics
from receipts.render.caveats import Caveat, Topic, caveats, claims_caveats, merged, ranked
from receipts.render.findings import stored_findings, without_confidential
from receipts.render.grader_error import CheckerNote, checker_note
from receipts.render.sentences import result_sentence
from receipts.render.unremembered import Survival
from receipts.runner.seal import PlanCheck, plan_check
from receipts.stats.estimates import Estimate
from receipts.store import Store
from receipts.store.marks import Mark, labelled


class RunSummary(RunMetrics):
    """A run's metrics, with their caveats and what audits, probes and reviews have found."""

    checker: CheckerNote
    corrected_gap: Estimate | None
    """The gap corrected for the judge's error, once people have reviewed a random sample of answers."""
    plan: PlanCheck | None
    """For a sealed run: its analysis plan, and any departures from it."""
    sections: tuple[Section, ...]
    """Further findings."""
    warnings: tuple[Caveat, ...] = Field(exclude=True)
    """The caveats that come from further findings."""

    @property
    def seal(self) -> Section | None:
        return self.plan.section if self.plan else None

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
            "plan": self.plan
            and self.plan.model_copy(update={"section": without_confidential(self.plan.section)}),
            "census": self.census.model_copy(update={"largest_group": None}),
            "breakdowns": self.breakdowns.model_copy(update={"tag": shared_tags}),
        }
        return self.model_copy(update=changes)


def summarise(
    store: Store, graded: GradedRun, baseline: BaselineChoice = None, cutoff: DateInterval | None = None
) -> RunSummary:
    """Compute a run's metrics, and gather what else the database holds about it."""
    checker, plan = checker_note(grader_error(store, graded), graded.run), plan_check(store, graded.run)
    sections, warnings = stored_findings(store, graded)
    noted = {note.kind: note.section for note in store.notes(graded.run.id) if note.kind != "seal"}
    if plan and plan.departures:
        warnings.append(
            Caveat("plan", " ".join(["This run departs from its sealed plan.", *plan.departures]))
        )
    if checker.corrected_line:
        warnings.append(Caveat("review", checker.corrected_line))
    # Without a support check there is no error to state, and another caveat says why.
    error = " ".join(checker.lines) if checker.name and checker.gap is not None else None
    warnings += (Caveat("judge_error", text) for text in (error, checker.control_line) if text)
    return RunSummary(
        **dict(run_metrics(store, graded, baseline, cutoff)),
        checker=checker,
        corrected_gap=checker.corrected.gap if checker.corrected else None,
        plan=plan,
        sections=tuple(filter(None, (*sections, *noted.values(), plan and plan.section))),
        warnings=tuple(warnings),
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


class ComparisonData(Standing):
    """Paired differences between runs."""

    runs: tuple[Compared, ...]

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
        survivors = self.survival and tuple(
            each.model_copy(update={"cases": ()}) for each in self.survival.runs
        )
        changes = {
            "runs": runs,
            "comparison": self.comparison.summary_only().model_copy(update={"runs": compared(runs)}),
            "survival": self.survival and self.survival.model_copy(update={"runs": survivors}),
            "sections": tuple(map(without_confidential, self.sections)),
        }
        return self.model_copy(update=changes)


def _bare(pairs: Iterable[Pair]) -> tuple[Pair, ...]:
    return tuple(pair.model_copy(update={"cases": ()}) for pair in pairs)
