"""All the metrics of one run. Every report, in every format, is drawn from these."""

from collections import Counter

from pydantic import AliasChoices, AliasPath, Field

from receipts.domain.base import Record
from receipts.domain.call import Usage
from receipts.domain.dates import DateInterval
from receipts.domain.grade import SCORED, CaseStatus, ClaimStatus
from receipts.domain.run import Run
from receipts.grading.grader import is_provisional
from receipts.metrics.baselines import BaselineChoice, Baselines, Skill, baselines, skill_baseline
from receipts.metrics.breakdowns import Breakdowns, CutoffSplit, breakdowns, cutoff_split
from receipts.metrics.citations import (
    Citations,
    Ladder,
    ReaderMetrics,
    argument_findings,
    citations,
    first_faults,
    ladder,
    reader_metrics,
)
from receipts.metrics.forecasts import Abstention, Forecasting, OwnOdds, abstention, forecasting, own_odds
from receipts.metrics.mechanism import MechanismMetrics, mechanism_metrics
from receipts.metrics.missing import Bounds, Census, Expected, MissingKind, census
from receipts.metrics.rows import GradedRun, gives_verdict, is_proven, is_right, is_wrong
from receipts.metrics.sample import Sample, verdict_names
from receipts.stats.estimates import Estimate
from receipts.store import Store
from receipts.store.marks import Mark


class ClaimResult(Record):
    status: ClaimStatus
    reason: str


class CaseResult(Record):
    case: str = Field(validation_alias=AliasChoices(AliasPath("case", "id"), "case"))
    repeat: int
    status: CaseStatus
    defended: bool | None
    verdict: str | None
    reasons: tuple[str, ...]
    claims: tuple[ClaimResult, ...]


class RunMetrics(Record):
    """The metrics of one run. One that is undefined is None."""

    id: str
    model: str
    marks: tuple[Mark, ...]
    provisional: bool
    """No judge has ruled on whether the receipts make a case."""
    n: int
    """Cases with an answer that is known to be right, wrong or without a verdict."""
    counts: dict[str, int]
    """Answers by status. Each repeat counts."""
    right: Estimate | None
    proven: Estimate | None
    gap: Estimate | None
    score: Estimate | None
    skill: Skill | None
    wrong: Estimate | None
    ladder: Ladder
    bounds: dict[str, Bounds] | None
    """Of right, proven, gap, score and skill. None if no answer is missing."""
    proven_when_right: Estimate | None
    defended_when_wrong: Estimate | None
    coverage: Estimate | None
    claims_per_answer: float | None
    """Of the answers that give a verdict."""
    fell_at: dict[str, int]
    """Why right answers were not defended, by the first rule broken."""
    argument_findings: dict[str, int]
    no_answer_kinds: dict[str, int]
    error_kinds: dict[str, int]
    overruled: int
    """Rulings on claims and arguments that a person replaced."""
    pending: int
    void: int
    missing: int
    """Answers that are not yet asked or graded, and repeats that imported answers leave out."""
    missing_kinds: dict[MissingKind, int]
    """Every answer that the bounds allow for, by kind."""
    census: Census
    baselines: Baselines | None
    reader: ReaderMetrics | None
    citations: Citations
    abstention: Abstention
    forecasting: Forecasting
    own_odds: OwnOdds | None
    cutoff: CutoffSplit | None
    """None unless a cutoff was given."""
    mechanism: MechanismMetrics | None
    breakdowns: Breakdowns
    prompt_versions: int | None
    """How many prompts this database has seen tried on the run's `measure` cases."""
    usage: Usage
    """Of the answers, whether they were paid for now or before."""
    grading_usage: Usage
    unanswered_cost: float
    """The most that calls which timed out or broke may have cost besides, in US dollars."""
    setup: Run
    cases: tuple[CaseResult, ...]


def run_metrics(
    store: Store, graded: GradedRun, baseline: BaselineChoice = None, cutoff: DateInterval | None = None
) -> RunMetrics:
    """Compute a run's metrics, with its skill over `baseline` and its results either side of `cutoff`."""
    run, rows, penalty = graded.run, graded.rows, graded.penalty
    sample, expected, verdict_name = Sample(rows), Expected(graded), verdict_names(graded.corpus)
    statuses = Counter(row.status for row in rows)
    anchor = skill_baseline(graded, sample, baseline)
    rulings = [row.prose_overruled for row in rows] + [
        claim.overruled for row in rows for claim in row.claims
    ]
    return RunMetrics(
        id=run.id,
        model=run.model,
        marks=graded.marks,
        provisional=is_provisional(run.grader),
        n=len(sample.by_case),
        counts={status.value: statuses[status] for status in (*SCORED, CaseStatus.ERROR)},
        right=sample.rate(is_right),
        proven=sample.proven(),
        gap=sample.gap(),
        score=sample.score(penalty),
        skill=anchor.skill(sample),
        wrong=sample.rate(is_wrong),
        ladder=ladder(graded),
        bounds=expected.bounds() | {"skill": anchor.bounds(expected)}
        if expected.missing and expected.cases
        else None,
        proven_when_right=sample.rate(is_proven, lambda row: is_right(row) and not row.unjudged),
        defended_when_wrong=sample.rate(
            lambda row: bool(row.defended), lambda row: is_wrong(row) and row.defended is not None
        ),
        coverage=sample.rate(gives_verdict),
        claims_per_answer=sample.where(gives_verdict).mean(lambda row: len(row.claims)),
        fell_at=first_faults(rows, CaseStatus.UNDEFENDED),
        argument_findings=argument_findings(sample),
        no_answer_kinds=first_faults(rows, CaseStatus.NO_ANSWER),
        error_kinds=first_faults(rows, CaseStatus.ERROR),
        overruled=sum(ruling is not None for ruling in rulings),
        pending=statuses[CaseStatus.PENDING],
        void=statuses[CaseStatus.VOID],
        missing=expected.missing.get("unasked", 0) + expected.missing.get("repeats", 0),
        missing_kinds=expected.missing,
        census=census(graded, sample, expected),
        baselines=baselines(sample, verdict_name, penalty),
        reader=reader_metrics(graded, sample),
        citations=citations(graded, sample),
        abstention=abstention(sample, penalty),
        forecasting=forecasting(sample, verdict_name),
        own_odds=own_odds(sample),
        cutoff=cutoff_split(sample, cutoff, anchor) if cutoff else None,
        mechanism=mechanism_metrics(sample, verdict_name),
        breakdowns=breakdowns(sample, verdict_name, penalty),
        prompt_versions=_prompt_versions(store, graded),
        usage=graded.usage,
        grading_usage=store.calls.usage_beside_answers(run.id),
        unanswered_cost=store.calls.unanswered_cost(run.id),
        setup=run.model_copy(update={"corpus_folder": None, "prompt_overrides": {}}),
        cases=tuple(CaseResult.model_validate(row, from_attributes=True) for row in rows),
    )


def _prompt_versions(store: Store, graded: GradedRun) -> int | None:
    """Count the prompts that this database has seen tried on the run's `measure` cases, if it has any.

    Corpora are matched by name, since a change to a corpus's wording changes its hash too.
    """
    held_out = {row.case.id for row in graded.rows if row.case.split == "measure"}
    if not held_out:
        return None
    versions: set[tuple[str, int]] = set()
    for run in store.runs.all():
        if run.prompt_hash is None or run.corpus != graded.run.corpus:
            continue
        version = (run.prompt_hash, run.asking.examples)
        if version not in versions and any(
            case in held_out for case, _ in store.runs.slots(run, errors=False)
        ):
            versions.add(version)
    return len(versions)
