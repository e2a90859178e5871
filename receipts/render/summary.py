"""The data that every format shows: the metrics, with their caveats and further findings."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self, TypeVar, get_args

from pydantic import Field, computed_field

from receipts.domain.base import Record
from receipts.domain.notes import Section
from receipts.metrics.baselines import Skill
from receipts.metrics.graded import GradedRun
from receipts.metrics.judge_error import grader_error
from receipts.metrics.pairs import Mismatch, Pair, run_names
from receipts.metrics.ranking import Conclusion, Ranking, Standing
from receipts.metrics.summary import RunIdentity, RunMetrics
from receipts.render import sentences
from receipts.render.findings import stored_findings
from receipts.render.probes import Survival
from receipts.render.sentences import Caveat, JudgeNote, Topic, caveats, merged, ranked
from receipts.runner.seal import PlanCheck, plan_check
from receipts.stats.estimates import Estimate
from receipts.store import Store
from receipts.store.store import labelled

R = TypeVar("R", bound=Record)

_EVIDENCE = {"pack": "with evidence", "search": "with search", "memory": "from memory"}
_EVIDENCE |= {"ungated": "with later sources"}


class RunSummary(RunMetrics):
    """A run's metrics, with their caveats and what audits, probes and reviews have found."""

    checker: JudgeNote
    corrected_gap: Estimate | None
    """The gap corrected for the judge's error, once people have reviewed a random sample of answers."""
    plan: PlanCheck | None
    """For a sealed run: its analysis plan, and any departures from it."""
    sections: tuple[Section, ...]
    warnings: tuple[Caveat, ...] = Field(exclude=True)
    """The caveats that come from those sections and from the judge's error."""
    db_flag: str = Field(exclude=True)
    """What a printed command must end with to find this run."""

    @property
    def limits(self) -> tuple[Caveat, ...]:
        """Every caveat, worst first."""
        text = f"Provisional: {sentences.PROVISIONAL}. {sentences.whole_test([self.id], self.db_flag)}"
        return ranked((*self.warnings, *caveats(self), *[Caveat("provisional", text)] * self.provisional))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def caveats(self) -> tuple[str, ...]:
        return tuple(limit.text for limit in self.limits)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def caveats_about(self) -> dict[Topic, tuple[str, ...]]:
        return {topic: tuple(c.text for c in self.limits if c.topic == topic) for topic in get_args(Topic)}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def sentence(self) -> str:
        return sentences.result_sentence(self)

    def summary_only(self) -> Self:
        """Return a copy without single cases, whose reasons quote sources and answers."""
        return _changed(
            self,
            cases=(),
            db_flag=self.db_flag and " --db FILE",
            setup=_changed(self.setup, asking=_changed(self.setup.asking, cases=())),
            sections=tuple(map(_public, self.sections)),
            plan=self.plan and _changed(self.plan, section=_public(self.plan.section)),
            census=_changed(self.census, largest_group=None),
            breakdowns=_changed(self.breakdowns, tag=tuple(tag for tag in self.breakdowns.tag if tag.n > 1)),
        )


def summarise(store: Store, graded: GradedRun, metrics: RunMetrics) -> RunSummary:
    """Add to a run's metrics what else the database holds about it."""
    judge, plan = sentences.judge_note(grader_error(store, graded), graded.run), plan_check(store, graded.run)
    sections, warnings = stored_findings(store, graded)
    noted = {note.kind: note.section for note in store.notes(graded.run.id) if note.kind != "seal"}
    if plan and plan.departures:
        warnings.append(Caveat("plan", f"This run departs from its sealed plan. {' '.join(plan.departures)}"))
    if judge.corrected_line:
        warnings.append(Caveat("review", judge.corrected_line))
    if judge.name and metrics.n:
        warnings.append(Caveat("judge_error", " ".join(judge.lines)))
    if judge.control_line:
        # A model judge has not ruled on the control, which then says little of the main result.
        warnings.append(Caveat("copier", judge.control_line, "result" if metrics.provisional else "ladder"))
    return RunSummary(
        **dict(metrics),
        checker=judge,
        corrected_gap=judge.corrected.gap if judge.corrected else None,
        plan=plan,
        sections=tuple(filter(None, (*sections, *noted.values(), plan and plan.section))),
        warnings=tuple(warnings),
        db_flag=_db_flag(store.connection.path.resolve()),
    )


def _db_flag(path: Path) -> str:
    """Return the `--db` flag for a database, or nothing if a command run here is sure to open it anyway."""
    path = path.relative_to(here) if path.is_relative_to(here := Path.cwd().resolve()) else path
    is_default = path == Path("receipts.db") and not Path("receipts.toml").exists()
    return "" if is_default else f" --db {shlex.quote(str(path))}"


class Compared(RunIdentity):
    """One run in a comparison."""

    name: str
    skill: Skill | None
    claims_per_answer: float | None
    caveats: tuple[str, ...]
    limits: tuple[Caveat, ...] = Field(exclude=True)
    db_flag: str = Field(exclude=True)
    label: str = Field(exclude=True)
    """What a reader is shown in place of the name, with the run's marks."""


def compared(runs: Sequence[RunSummary]) -> tuple[Compared, ...]:
    """Name the runs. If one model took several tests, each run is labelled by its test alone."""
    names = run_names([run.setup for run in runs])
    tests = {run.id: f"{run.setup.corpus} ({_EVIDENCE[run.setup.asking.evidence]})" for run in runs}
    one_model = len({run.model for run in runs}) == 1 < len(set(tests.values())) == len(runs)
    return tuple(
        Compared(
            **dict(run),
            name=names[run.id],
            caveats=run.caveats_about["result"],
            limits=run.limits,
            label=labelled((tests if one_model else names)[run.id], run.marks),
        )
        for run in runs
    )


class ComparisonData(Standing):
    """Paired differences between runs."""

    runs: tuple[Compared, ...]

    @property
    def labels(self) -> dict[str, str]:
        """What a reader is shown for each run, by id."""
        return {run.id: run.label for run in self.runs}

    def limits_on(self, topic: str) -> tuple[Caveat, ...]:
        """Return the runs' caveats on a topic, worst first and each once."""
        found = list(merged({run.label: run.limits for run in self.runs}))
        main = (run for run in self.runs if run.id not in self.ranking.set_aside)
        claims = sorted((run.claims_per_answer, run.label) for run in main if run.claims_per_answer)
        if claims and claims[-1][0] - claims[0][0] >= 0.5:
            (fewest, brief), (most, full) = claims[0], claims[-1]
            text = f"{full} makes {most:.1f} claims an answer and {brief} {fewest:.1f}."
            found.append(Caveat("claims", f"{text} Each claim is one more chance to fail."))
        return ranked(each for each in found if each.topic == topic and each.kind != "provisional")

    @property
    def limits(self) -> tuple[Caveat, ...]:
        """The caveats on the runs' results, but for that they are provisional, which is said apart."""
        return self.limits_on("result")

    def summary_only(self) -> Self:
        """Return a copy without single cases."""
        conditions = (_changed(each, cases=(), steps=_caseless(each.steps)) for each in self.conditions)
        return _changed(self, pairs=_caseless(self.pairs), conditions=tuple(conditions))


class ReportData(Record):
    """Everything in a report on one run or several."""

    provisional: bool
    """Some run has had no model judge."""
    runs: tuple[RunSummary, ...]
    """In the order in which they were asked for."""
    comparison: ComparisonData = Field(exclude=True)
    """As `compare` gives it for the same runs. The next four fields come from it."""
    ranking: Ranking
    conclusion: Conclusion
    differences: tuple[Mismatch, ...]
    pairs: tuple[Pair, ...]
    survival: Survival | None
    """Proven on the cases that a model shows no sign of remembering. None until it has been probed."""
    sections: tuple[Section, ...]
    """Findings about the runs together."""

    @property
    def names(self) -> dict[str, str]:
        """What each run is called, with its marks, by id."""
        return {run.id: labelled(run.name, run.marks) for run in self.comparison.runs}

    @property
    def in_order(self) -> list[RunSummary]:
        """The runs, best first if they are ranked. Those set aside come last."""
        ranks, aside = self.ranking.ranks, self.ranking.set_aside
        return sorted(self.runs, key=lambda run: (run.id in aside, bool(run.marks), ranks.get(run.id, 0)))

    def summary_only(self) -> Self:
        """Return a report that holds no prompt, source or answer, in any format."""
        runs = tuple(run.summary_only() for run in self.runs)
        return _changed(
            self,
            runs=runs,
            comparison=_changed(self.comparison.summary_only(), runs=compared(runs)),
            survival=self.survival and _changed(self.survival, runs=_caseless(self.survival.runs)),
            sections=tuple(map(_public, self.sections)),
        )


def _changed(record: R, **changes: object) -> R:
    return record.model_copy(update=changes)


def _caseless(records: Iterable[R]) -> tuple[R, ...]:
    return tuple(_changed(record, cases=()) for record in records)


def _public(section: Section) -> Section:
    return _changed(section, tables=tuple(table for table in section.tables if not table.confidential))
