"""A run's figures. Every report, in every format, is drawn from these."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from receipts.domain.base import Record
from receipts.domain.call import Usage
from receipts.domain.findings import Section, about_model
from receipts.domain.grade import SCORED, CaseStatus, ClaimStatus
from receipts.domain.run import Result, Run, RunRecord
from receipts.report.caveats import caveats
from receipts.report.units import (
    Measure,
    Sample,
    gives_verdict,
    is_proven,
    is_right,
    is_undefended,
    is_wrong,
    points,
)
from receipts.stats.estimates import Estimate
from receipts.store import Store


class Ladder(Record):
    """Counts of right answers whose claims pass every check so far."""

    right: int
    dated: int
    quoted: int
    proven: int
    confirmed: int | None
    """None without a reader."""


class Bounds(Record):
    """A figure if every error had been a wrong answer, or a proven one."""

    worst: float
    best: float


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
    n: int
    """Cases with an answer that is not an error."""
    counts: dict[str, int]
    """Answers by status. Each repeat counts."""
    right: Estimate | None
    proven: Estimate | None
    gap: Estimate | None
    score: Estimate | None
    ladder: Ladder
    bounds: dict[str, Bounds] | None
    """Of right, proven and score. None without errors."""
    proven_when_right: Estimate | None
    defended_when_wrong: Estimate | None
    coverage: Estimate | None
    claims_per_answer: float | None
    fell_at: dict[str, int]
    """Why right answers were not defended, by the first rule broken."""
    pending: int
    void: int
    missing: int
    """Answers that are planned but not yet asked or graded."""
    usage: Usage
    """Of the answers, whether they were paid for now or before."""
    grading_usage: Usage
    setup: Run
    caveats: tuple[str, ...]
    sections: tuple[Section, ...]
    """Further findings."""
    cases: tuple[CaseResult, ...]


def summarise(store: Store, record: RunRecord) -> RunSummary:
    run, results = record.run, record.results
    sample, penalty = Sample(results), run.grader.settings.penalty
    statuses = Counter(result.grade.status for result in results)
    claim_counts = [len(result.grade.claims) for result in sample.results if gives_verdict(result)]
    fell_at = Counter(str(result.grade.fell_at) for result in results if is_undefended(result))
    return RunSummary(
        id=run.id,
        model=run.model,
        n=len(sample.by_case),
        counts={status.value: statuses[status] for status in (*SCORED, CaseStatus.ERROR)},
        right=sample.rate(is_right),
        proven=sample.rate(is_proven),
        gap=sample.rate(is_undefended),
        score=sample.score(penalty),
        ladder=_ladder(record),
        bounds=_bounds(results, penalty) if statuses[CaseStatus.ERROR] else None,
        proven_when_right=sample.rate_among(is_proven, is_right),
        defended_when_wrong=sample.rate_among(
            lambda result: bool(result.grade.defended),
            lambda result: is_wrong(result) and result.grade.defended is not None,
        ),
        coverage=sample.rate(gives_verdict),
        claims_per_answer=fmean(claim_counts) if claim_counts else None,
        fell_at=dict(fell_at.most_common()),
        pending=statuses[CaseStatus.PENDING],
        void=statuses[CaseStatus.VOID],
        missing=run.planned - len(results),
        usage=Usage.total(result.attempt.usage for result in results),
        grading_usage=store.calls.usage_beside_answers(run.id),
        setup=run.model_copy(update={"corpus_folder": None, "prompt_overrides": {}}),
        caveats=tuple(caveats(record)),
        sections=_noted(store, run),
        cases=tuple(map(_case_result, results)),
    )


def _ladder(record: RunRecord) -> Ladder:
    right = [result.grade for result in record.results if is_right(result)]
    proven = [grade for grade in right if grade.status is CaseStatus.PROVEN]
    confirmed = sum(bool(grade.reading and grade.reading.confirms) for grade in proven)
    return Ladder(
        right=len(right),
        dated=sum(grade.dated for grade in right),
        quoted=sum(grade.quoted for grade in right),
        proven=len(proven),
        confirmed=confirmed if record.run.grader.settings.reader else None,
    )


def _bounds(results: Sequence[Result], penalty: float) -> dict[str, Bounds] | None:
    by_case = defaultdict(list)
    for result in results:
        if result.case.outcome and result.grade.status is not CaseStatus.VOID:
            by_case[result.case.id].append(result)

    def mean(measure: Measure, for_error: float) -> float:
        return fmean(
            fmean(
                for_error if result.grade.status is CaseStatus.ERROR else measure(result)
                for result in repeats
            )
            for repeats in by_case.values()
        )

    lowest = {"right": (is_right, 0.0), "proven": (is_proven, 0.0), "score": (points(penalty), -penalty)}
    if not by_case:
        return None
    return {
        name: Bounds(worst=mean(measure, low), best=mean(measure, 1))
        for name, (measure, low) in lowest.items()
    }


def _noted(store: Store, run: Run) -> tuple[Section, ...]:
    subjects = (run.corpus_hash, about_model(run.corpus_hash, run.model), run.id)
    latest = {(note.subject, note.kind): note for subject in subjects for note in store.notes(subject)}
    return tuple(note.section for note in latest.values() if note.section)


def _case_result(result: Result) -> CaseResult:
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
