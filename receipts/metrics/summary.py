"""A run's figures. Every report, in every format, is drawn from these."""

from collections import Counter
from typing import Self, get_args

from pydantic import computed_field

from receipts.domain.base import Record
from receipts.domain.call import Usage
from receipts.domain.grade import SCORED, CaseStatus, ClaimStatus
from receipts.domain.notes import Section
from receipts.domain.run import Result, Run, RunRecord
from receipts.domain.settings import NO_JUDGE
from receipts.metrics.baselines import Baselines, baselines
from receipts.metrics.breakdowns import Breakdowns, breakdowns
from receipts.metrics.citations import (
    Citations,
    Ladder,
    ReaderFigures,
    citations,
    falls,
    ladder,
    reader_figures,
)
from receipts.metrics.forecasts import Abstention, Forecasting, abstention, forecasting
from receipts.metrics.grader_error import CheckerNote, checker_note
from receipts.metrics.mechanism import MechanismFigures, mechanism_figures
from receipts.metrics.missing import Bounds, Census, census, error_bounds
from receipts.metrics.samples import (
    Sample,
    gives_verdict,
    is_proven,
    is_right,
    is_undefended,
    is_wrong,
    verdict_names,
)
from receipts.metrics.tuning import prompt_versions
from receipts.render.caveats import Topic, caveats
from receipts.render.findings import further_findings, without_confidential
from receipts.render.sentences import result_sentence
from receipts.stats.estimates import Estimate
from receipts.store import Store
from receipts.store.marks import Mark, marks_of


class ClaimResult(Record):
    status: ClaimStatus
    reason: str


class CaseResult(Record):
    case: str
    repeat: int
    status: CaseStatus
    defended: bool | None
    verdict: str | None
    reasons: tuple[str, ...]
    claims: tuple[ClaimResult, ...]


class RunSummary(Record):
    """A figure that is undefined is None."""

    id: str
    model: str
    marks: tuple[Mark, ...]
    n: int
    """Cases with an answer that is not an error."""
    counts: dict[str, int]
    """Answers by status. Each repeat counts."""
    right: Estimate | None
    proven: Estimate | None
    gap: Estimate | None
    score: Estimate | None
    wrong: Estimate | None
    ladder: Ladder
    bounds: dict[str, Bounds] | None
    """Of right, proven, gap and score. None without errors."""
    proven_when_right: Estimate | None
    defended_when_wrong: Estimate | None
    coverage: Estimate | None
    claims_per_answer: float | None
    """Of the answers that give a verdict."""
    fell_at: dict[str, int]
    """Why right answers were not defended, by the first rule broken."""
    no_answer_kinds: dict[str, int]
    error_kinds: dict[str, int]
    pending: int
    void: int
    missing: int
    """Answers that are planned but not yet asked or graded."""
    census: Census
    baselines: Baselines | None
    checker: CheckerNote
    reader: ReaderFigures | None
    citations: Citations
    abstention: Abstention
    forecasting: Forecasting
    mechanism: MechanismFigures | None
    breakdowns: Breakdowns
    prompt_versions: int | None
    """How many prompts this database has seen tried on the run's `measure` cases."""
    usage: Usage
    """Of the answers, whether they were paid for now or before."""
    grading_usage: Usage
    setup: Run
    caveats: tuple[str, ...]
    caveats_about: dict[Topic, tuple[str, ...]]
    """The same, by the figures that they limit."""
    sections: tuple[Section, ...]
    """Further findings."""
    cases: tuple[CaseResult, ...]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def sentence(self) -> str:
        """The result in four parts (task, inputs, criterion, count), then the failures by kind."""
        return result_sentence(self)

    def summary_only(self) -> Self:
        """Without single cases, whose reasons quote sources and answers."""
        setup = self.setup.model_copy(update={"asking": self.setup.asking.model_copy(update={"cases": ()})})
        sections = tuple(map(without_confidential, self.sections))
        return self.model_copy(update={"cases": (), "setup": setup, "sections": sections})


def summarise(store: Store, record: RunRecord) -> RunSummary:
    run, results = record.run, record.results
    sample, penalty = Sample(results), run.grader.settings.penalty
    statuses = Counter(result.grade.status for result in results)
    verdict_name = verdict_names(record.corpus)
    counted, versions = census(record, sample), prompt_versions(store, record)
    usage = Usage.total(result.attempt.usage for result in results)
    checker = checker_note(store, record)
    found = further_findings(store, record, checker)
    limits = [*found.caveats, *caveats(record, counted, usage, versions)]
    return RunSummary(
        id=run.id,
        model=run.model,
        marks=marks_of(store, run),
        n=len(sample.by_case),
        counts={status.value: statuses[status] for status in (*SCORED, CaseStatus.ERROR)},
        right=sample.rate(is_right),
        proven=sample.rate(is_proven),
        gap=sample.rate(is_undefended),
        score=sample.score(penalty),
        wrong=sample.rate(is_wrong),
        ladder=ladder(record),
        bounds=error_bounds(results, penalty),
        proven_when_right=sample.rate_among(is_proven, is_right),
        defended_when_wrong=sample.rate_among(
            lambda result: bool(result.grade.defended),
            lambda result: is_wrong(result) and result.grade.defended is not None,
        ),
        coverage=sample.rate(gives_verdict),
        claims_per_answer=sample.where(gives_verdict).mean(lambda result: len(result.grade.claims)),
        fell_at=falls(results, CaseStatus.UNDEFENDED),
        no_answer_kinds=falls(results, CaseStatus.NO_ANSWER),
        error_kinds=falls(results, CaseStatus.ERROR),
        pending=statuses[CaseStatus.PENDING],
        void=statuses[CaseStatus.VOID],
        missing=run.planned - len(results),
        census=counted,
        baselines=baselines(sample, verdict_name, penalty),
        checker=checker,
        reader=reader_figures(record, sample),
        citations=citations(sample, support_checked=run.grader.settings.judge.name != NO_JUDGE),
        abstention=abstention(sample),
        forecasting=forecasting(sample),
        mechanism=mechanism_figures(sample, verdict_name),
        breakdowns=breakdowns(sample, verdict_name, penalty),
        prompt_versions=versions,
        usage=usage,
        grading_usage=store.calls.usage_beside_answers(run.id),
        setup=run.model_copy(update={"corpus_folder": None, "prompt_overrides": {}}),
        caveats=tuple(limit.text for limit in limits),
        caveats_about={
            topic: tuple(limit.text for limit in limits if topic in limit.about) for topic in get_args(Topic)
        },
        sections=found.sections,
        cases=tuple(map(case_result, results)),
    )


def case_result(result: Result) -> CaseResult:
    attempt, grade = result.attempt, result.grade
    return CaseResult(
        case=attempt.case,
        repeat=attempt.repeat,
        status=grade.status,
        defended=grade.defended,
        verdict=attempt.answer.verdict if attempt.answer else None,
        reasons=grade.reasons,
        claims=tuple(ClaimResult(status=claim.status, reason=claim.reason) for claim in grade.claims),
    )
