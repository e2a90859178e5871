"""The data that every format shows: the metrics, their caveats, and what audits and probes found."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, get_args

from pydantic import Field, computed_field

from receipts.audit.stored import CONTAMINATED, CaseAudit, audited_cases, audits_of
from receipts.domain.base import Record
from receipts.domain.notes import Section, Table
from receipts.domain.run import Run
from receipts.metrics.baselines import Skill
from receipts.metrics.citations import grader_error
from receipts.metrics.graded import GradedRun
from receipts.metrics.pairs import Mismatch, Pair, run_names
from receipts.metrics.ranking import Conclusion, Ranking, Standing
from receipts.metrics.summary import RunIdentity, RunMetrics
from receipts.probes.battery import flagged_names, stored_probes, stored_recalls
from receipts.probes.recognition import Memory
from receipts.render import sentences
from receipts.render.audit import AUDIT_LIMIT, audit_record, dismissal_lines, dismissal_text
from receipts.render.probes import Survival
from receipts.render.sentences import Caveat, JudgeNote, Topic, caveats, merged, ranked
from receipts.runner.seal import PlanCheck, plan_check
from receipts.stats.estimates import Estimate
from receipts.store import Store
from receipts.store.store import labelled
from receipts.text.display import counted, listed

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
    db: Path | None = Field(exclude=True)
    """The database that holds the prompts, replies and sources. None for a summary-only report."""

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
            db=None,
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


class Sign(Record):
    """A leak or a sign of memory on one case."""

    kind: Literal["leak", "memory"]
    level: str
    """`severe` or `moderate` for a leak, and the probe's name for memory."""
    text: str


def stored_findings(store: Store, graded: GradedRun) -> tuple[list[Section], list[Caveat]]:
    """Return the sections of the audits and probes that bear on the run's cases, and their caveats."""
    run, cases = graded.run, {row.case.id for row in graded.rows}
    found = list(_audits(store, run, cases))
    if any(row.has_context for row in graded.rows):
        audit = audit_record(store.runs.record(run))
        text = f"The rates include {counted(len(audit.leaked), 'case')} whose answer had reached the model."
        found.append((audit.section, text if audit.leaked else ""))
    caveats = [Caveat("leak", text) for _, text in found if text]
    probes = stored_probes(store, run, cases)
    if flagged := listed([name.replace("_", "-") for name in flagged_names(probes)]):
        caveats.append(Caveat("memory", f"Flagged by probes for memory: {flagged}. It may recall outcomes."))
    return [*(section for section, _ in found if section), *(probe.section for probe in probes)], caveats


def case_signs(store: Store, run: Run) -> dict[str, list[Sign]]:
    """Return the leaks and signs of memory that are stored for a run, by case."""
    signs = defaultdict(list)
    for case, audit in audited_cases(store, run).items():
        for each in audit.findings:
            text = f"{each.place} {each.reason}: “{each.passage}”"
            signs[case].append(Sign(kind="leak", level=each.level, text=text))
    for case, recall in stored_recalls(store, run).items():
        if recall.memory is Memory.REMEMBERED:
            text = f"Asked without evidence, the model was {recall.reason}."
            signs[case].append(Sign(kind="memory", level="recognition", text=text))
    return dict(signs)


def _audits(store: Store, run: Run, cases: Collection[str]) -> Iterator[tuple[Section | None, str]]:
    """Yield the sections of the audits that covered the cases, each with its warning of leaks, if any."""
    audits = [(note.section, audit) for note, audit in audits_of(store, run) if note.kind != "screen"]
    covered = {case for _, audit in audits for case in audit.cases or () if case in cases}
    found = [each for case, each in audited_cases(store, run).items() if case in cases]
    if covered or found:
        leaking = Counter(each.level for each in found if each.level in CONTAMINATED)
        where = f"the prompts of {leaking.total()} of these {len(cases)} cases"
        yield _audit_section(found, _levels(leaking), len(covered), len(cases)), _warning(where, leaking)
    # The test of surface features belongs to a whole set of cases, so the largest set speaks.
    if by_case := [(section, len(audit.cases)) for section, audit in reversed(audits) if audit.cases]:
        yield max(by_case, key=lambda each: each[1])[0], ""
    if len(covered) < len(cases) and (counts_only := [each for each in audits if each[1].cases is None]):
        section, old = max(counts_only, key=lambda each: (each[1].severe, each[1].moderate))
        yield section, _warning("this corpus's prompts", {"severe": old.severe, "moderate": old.moderate})


def _levels(counts: Mapping[Any, int]) -> str:
    return " and ".join(f"{counts[level]} {level}" for level in CONTAMINATED if counts[level])


def _warning(where: str, counts: Mapping[Any, int]) -> str:
    return f"An audit found leaks in {where}: {_levels(counts)}." if any(counts.values()) else ""


def _audit_section(found: list[CaseAudit], levels: str, covered: int, cases: int) -> Section:
    lines, rows = [f"Leaks: {levels}." if levels else "No leak was found.", *dismissal_lines(found)], []
    if covered < cases:
        lines.append(f"`receipts audit` has covered {covered:,} of these {counted(cases, 'case')}.")
    for case in found:
        for each in (*case.findings[:1], *case.dismissed):
            reason = f"{each.place} {each.reason}. {dismissal_text(each)}".strip()
            rows.append((case.case, "dismissed" if each.dismissal else each.level, reason, each.passage))
    table = Table(columns=("case", "level", "finding", "passage"), rows=tuple(rows), confidential=True)
    title, tables = "Audit of the prompts", (table,) if rows else ()
    return Section(title=title, lines=tuple(lines), tables=tables, caveats=(AUDIT_LIMIT,), alert=bool(levels))
