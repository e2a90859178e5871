"""All the metrics of one run, and the gates that test them. Every format of report is drawn from these."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, AliasChoices, AliasPath, Field

from receipts.domain.base import Record
from receipts.domain.call import Usage
from receipts.domain.dates import DateInterval
from receipts.domain.grade import SCORED, CaseStatus, ClaimStatus, ProseStatus
from receipts.domain.run import Run
from receipts.grading.grader import is_provisional
from receipts.metrics import breakdowns as parts
from receipts.metrics.baselines import BaselineChoice, Baselines, Skill, baselines, skill_baseline
from receipts.metrics.breakdowns import Breakdowns, CutoffSplit, MainMetrics, MechanismMetrics
from receipts.metrics.citations import Citations, Ladder, ReaderMetrics, citations, ladder, reader_metrics
from receipts.metrics.forecasts import Abstention, Forecasting, OwnOdds, abstention, forecasting, own_odds
from receipts.metrics.graded import Bounds, Census, GradedRun, MissingKind, census
from receipts.metrics.sample import JUDGED, AnswerRow, gives_verdict, is_proven, is_right, is_wrong
from receipts.stats.estimates import ROUNDING, Difference, Estimate
from receipts.store import Store
from receipts.store.store import Mark
from receipts.text.display import counted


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
    # Many claims get the same ruling, and sharing one record for it saves a large report much memory.
    claims: tuple[Annotated[ClaimResult, AfterValidator(lru_cache(lambda claim: claim))], ...]


class RunIdentity(Record):
    id: str
    model: str
    marks: tuple[Mark, ...]
    provisional: bool
    """No judge has ruled on whether the receipts make a case."""


class RunMetrics(MainMetrics, RunIdentity):
    """The metrics of one run. One that is undefined is None."""

    skill: Skill | None
    counts: dict[str, int]
    """Answers by status. Each repeat counts."""
    ladder: Ladder
    bounds: dict[str, Bounds] | None
    """Of right, proven, gap, score and skill. None if no answer is missing."""
    skill_at_worst: Difference | None = Field(exclude=True)
    proven_when_right: Estimate | None
    defended_when_wrong: Estimate | None
    claims_per_answer: float | None
    """Of the answers that give a verdict."""
    fell_at: dict[str, int]
    """Why right answers were not defended, by the first rule broken."""
    argument_findings: dict[str, int]
    """Answers, right or wrong, by the fault found in their case as a whole."""
    no_answer_kinds: dict[str, int]
    error_kinds: dict[str, int]
    unruled: int
    """Verdicts that count in the rates, although a claim or the argument has no usable ruling."""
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
    store: Store, graded: GradedRun, baseline: BaselineChoice, cutoff: DateInterval | None
) -> RunMetrics:
    """Compute a run's metrics, with its skill over `baseline` and its results either side of `cutoff`."""
    run, rows, sample, penalty = graded.run, graded.rows, graded.sample, graded.penalty
    statuses, findings = Counter(row.status for row in rows), Counter(r.prose_status for r in sample.rows)
    anchor, reader = skill_baseline(graded, baseline), reader_metrics(graded)
    bounds = skill_at_worst = None
    if graded.missing and graded.cases:
        worst, best = anchor.range_of_skill(graded)
        bounds, skill_at_worst = {name: graded.bounds(name) for name in ("right", *JUDGED)}, worst.test()
        bounds["skill"] = Bounds(worst=worst.mean(), best=best.mean())

    def first_faults(status: CaseStatus) -> dict[str, int]:
        return dict(Counter(str(row.fell_at) for row in rows if row.status is status).most_common())

    return RunMetrics(
        id=run.id,
        model=run.model,
        marks=graded.marks,
        provisional=is_provisional(run.grader),
        **parts.main_metrics(sample, penalty),
        skill=anchor.skill(sample, penalty),
        counts={status.value: statuses[status] for status in (*SCORED, CaseStatus.ERROR)},
        ladder=ladder(graded, reader),
        bounds=bounds,
        skill_at_worst=skill_at_worst,
        proven_when_right=sample.rate(is_proven, lambda row: is_right(row) and not row.unjudged),
        defended_when_wrong=sample.rate(
            lambda row: bool(row.defended), lambda row: is_wrong(row) and row.defended is not None
        ),
        claims_per_answer=sample.where(gives_verdict).mean(lambda row: len(row.claims)),
        fell_at=first_faults(CaseStatus.UNDEFENDED),
        argument_findings={s.value: findings[s] for s in ProseStatus if s not in ("ok", "unchecked")},
        no_answer_kinds=first_faults(CaseStatus.NO_ANSWER),
        error_kinds=first_faults(CaseStatus.ERROR),
        unruled=sum(map(_lacks_ruling, sample.rows)),
        overruled=sum(bool(r.prose_overruled) + sum(bool(c.overruled) for c in r.claims) for r in rows),
        pending=statuses[CaseStatus.PENDING],
        void=statuses[CaseStatus.VOID],
        missing=graded.missing.get("unasked", 0) + graded.missing.get("repeats", 0),
        missing_kinds=graded.missing,
        census=census(graded),
        baselines=baselines(graded) if sample.rows else None,
        reader=reader,
        citations=citations(graded),
        abstention=abstention(sample, penalty),
        forecasting=forecasting(graded),
        own_odds=own_odds(sample),
        cutoff=parts.cutoff_split(graded, cutoff, anchor) if cutoff else None,
        mechanism=parts.mechanism_metrics(graded),
        breakdowns=parts.breakdowns(graded),
        prompt_versions=_prompt_versions(store, graded),
        usage=graded.usage,
        grading_usage=store.calls.usage_beside_answers(run.id),
        unanswered_cost=store.calls.unanswered_cost(run.id),
        setup=run.model_copy(update={"corpus_folder": None, "prompt_overrides": {}}),
        cases=tuple(CaseResult.model_validate(row, from_attributes=True) for row in rows),
    )


def _lacks_ruling(row: AnswerRow) -> bool:
    statuses = (row.prose_status, *(claim.status for claim in row.claims))
    return gives_verdict(row) and not row.unjudged and "unchecked" in statuses


def _prompt_versions(store: Store, graded: GradedRun) -> int | None:
    """Count the prompts that this database has seen tried on the run's `measure` cases, if it has any."""
    if not (held_out := {row.case.id for row in graded.rows if row.case.split == "measure"}):
        return None
    # Corpora are matched by name, since a change to a corpus's wording changes its hash too.
    asked = (run for run in store.runs.all() if run.prompt_hash and run.corpus == graded.run.corpus)
    tried = (run for run in asked if any(case in held_out for case, _ in store.runs.slots(run, errors=False)))
    return len({(run.prompt_hash, run.asking.examples) for run in tried})


def gate_breaches(run: RunMetrics, fail_under: float | None, max_gap: float | None) -> Iterator[str]:
    """Yield each reason that a run does not pass, with every missing answer at its worst."""
    yield from (f"it is marked {mark.label}" for mark in run.marks)
    if run.setup.asking.evidence == "ungated":
        yield "it is a control that was shown sources from after the decision"
    if unasked := run.missing_kinds.get("unasked"):
        yield f"it is unfinished, by {counted(unasked, 'answer')}"
    skipped = {"case": run.census.skipped, "repeat": run.missing_kinds.get("repeats", 0)}
    skips = "it leaves out" if run.setup.asking.selects_cases else "its answers skip"
    yield from (f"{skips} {counted(count, noun)}" for noun, count in skipped.items() if count)
    right, proven, gap, skill = (
        run.bounds[name].worst if run.bounds else getattr(getattr(run, name), "value", 0)
        for name in ("right", "proven", "gap", "skill")
    )
    missing = "errors" if run.missing_kinds.keys() <= {"error", "unjudged"} else "missing answers"
    at_worst = f" with its {missing} counted against it" if run.bounds else ""
    if fail_under and proven < fail_under - ROUNDING:
        yield f"proven is {proven:.4g}{at_worst}, under {fail_under:g}"
    if max_gap is not None and gap > max_gap + ROUNDING:
        yield f"the gap is {gap:.4g}{at_worst}, over {max_gap:g}"
    guess = run.baselines and (run.baselines.commonest or run.baselines.chance)
    if max_gap is not None and not fail_under and guess and right <= guess.right + ROUNDING:
        yield (
            f"right is {right:.4g}{at_worst}, and a gap says little of a model that is right no more often "
            f"than a guess ({guess.right:.4g}; --fail-under sets another floor)"
        )
    elif fail_under == 0 and not proven:
        yield "it proved nothing"
    if skill <= ROUNDING:
        yield f"skill is {round(skill, 9) + 0:.4g}{at_worst}: it does not beat its baseline"
