"""How a run's claims and answers fared in the checks, and how far its judge can be trusted."""

from collections import Counter

import numpy as np

from receipts.domain.base import Record
from receipts.domain.grade import EXACT_FAULTS, JUDGED_STATUSES, ClaimStatus
from receipts.domain.run import Run
from receipts.domain.settings import LOCAL, NO_JUDGE
from receipts.grading import calibration
from receipts.grading.calibration import AnswerMeasurement, Measurement, Tally
from receipts.grading.defence import PROSE_KINDS, claim_breaches
from receipts.grading.grader import judge_version
from receipts.metrics.graded import GradedRun
from receipts.metrics.sample import (
    AnswerRow,
    ClaimRow,
    Sample,
    answer_row,
    is_proven,
    is_right,
    is_undefended,
)
from receipts.review.sample import CorrectedGap, corrected_gap
from receipts.runner.control import control_results
from receipts.stats.estimates import ALPHA, Estimate
from receipts.store import Store

LEAKED = (ClaimStatus.TOO_LATE, ClaimStatus.UNDATED, ClaimStatus.HINDSIGHT)


class Citations(Record):
    """The claims of the analysed answers. An unchecked claim is in no rate but `copied`."""

    claims: int
    statuses: dict[str, int]
    recall: Estimate | None
    """Claims that hold, of all claims. None where support was not checked."""
    precision: Estimate | None
    """Claims that hold, of those that cite anything. None where support was not checked."""
    leak_share: Estimate | None
    """Claims that are too late, undated or hindsight, of all claims."""
    copied: Estimate | None
    """Claims that merely copy their quote, of all claims."""
    source_kinds: tuple[str, ...]
    """The values of `text_kind` among the cited sources."""


def citations(graded: GradedRun) -> Citations:
    """Count the run's claims by status, and give the shares that hold, leak or copy."""
    claims, rate = [claim for row in graded.sample.rows for claim in row.claims], graded.sample.claim_rate
    statuses = Counter(claim.status for claim in claims)
    support_checked = graded.run.grader.settings.judge.name != NO_JUDGE
    cited = filter(None, map(graded.corpus.sources.get, {claim.source_id or "" for claim in claims}))
    return Citations(
        claims=len(claims),
        statuses={status.value: statuses[status] for status in ClaimStatus},
        recall=rate(_holds, _is_checked) if support_checked else None,
        precision=rate(_holds, _is_checked_citation) if support_checked else None,
        leak_share=rate(lambda claim: claim.status in LEAKED, _is_checked),
        copied=rate(lambda claim: claim.copied, lambda claim: True),
        source_kinds=tuple(sorted({source.text_kind for source in cited})),
    )


def _holds(claim: ClaimRow) -> bool:
    return claim.status is ClaimStatus.OK


def _is_checked(claim: ClaimRow) -> bool:
    return claim.status is not ClaimStatus.UNCHECKED


def _is_checked_citation(claim: ClaimRow) -> bool:
    return _is_checked(claim) and (claim.cites or claim.status is not ClaimStatus.UNKNOWN_SOURCE)


class Ladder(Record):
    """Counts of right answers whose claims pass every check so far."""

    right: int
    dated: int
    quoted: int
    proven: int
    confirmed: int | None
    """None without a reader."""


class ReaderMetrics(Record):
    """What the reader made of the proven answers. The four counts add up to their number."""

    model: str
    confirmed: int = 0
    disagreed: int = 0
    void: int = 0
    """The reader knew the outcome without the quotes."""
    errors: int = 0
    void_cases: int
    rate: Estimate | None
    """Confirmed, of the proven answers on which the reader could give a view."""


def ladder(graded: GradedRun, reader: ReaderMetrics | None) -> Ladder:
    """Count the right answers that pass each check in turn."""
    right = list(filter(is_right, graded.rows))
    return Ladder(
        right=len(right),
        dated=sum(row.dated for row in right),
        quoted=sum(row.quoted for row in right),
        proven=sum(map(is_proven, right)),
        confirmed=reader.confirmed if reader else None,
    )


def reader_metrics(graded: GradedRun) -> ReaderMetrics | None:
    """Return what the reader made of the proven answers, or None if the run has no reader."""
    if (reader := graded.run.grader.settings.reader) is None:
        return None
    proven, views = graded.sample.where(is_proven), ("confirmed", "disagreed")
    return ReaderMetrics(
        model=reader.shown_name,
        **Counter(map(_view, proven.rows)),
        void_cases=len({row.case.id for row in proven.rows if _view(row) == "void"}),
        rate=proven.rate(lambda row: _view(row) == "confirmed", lambda row: _view(row) in views),
    )


def _view(row: AnswerRow) -> str:
    if row.reading is None or row.reading.error is not None:
        return "errors"
    return "void" if row.reading.void else "confirmed" if row.reading.agrees else "disagreed"


_DRAWS = 10_000


class Control(Record):
    """An answerer that knows every outcome, copies any true sentences and says that they favour it."""

    n: int
    proven: Estimate
    score: Estimate
    graded_by: str


class GraderError(Record):
    """Metrics on a run's judge. Parts of the gap are shares of all cases, as the gap is."""

    measured: Measurement | None
    """On labelled claims."""
    answers: AnswerMeasurement | None
    """On labelled whole answers."""
    corrected: CorrectedGap | None
    control: Control | None
    gap: float | None
    gap_from_claim_rulings: float | None
    """Right answers that failed only by the judge's rulings on their claims."""
    gap_from_argument_rulings: float | None
    """Right answers that failed as a whole, and by no check of source, date or quote."""
    gap_from_error: Estimate | None
    """The gap that false alarms at the `measured` rate would give if every claim were sound. It ignores
    false passes, and assumes that the rate holds on this corpus, so no report shows it."""
    gap_within_error: None = None
    """Always None: see `corrected`."""


def grader_error(store: Store, graded: GradedRun) -> GraderError:
    """Gather the metrics on a run's judge. It writes nothing."""
    run, sample = graded.run, graded.sample
    version, is_checked = judge_version(run.grader), run.grader.settings.judge.name != NO_JUDGE
    measured = calibration.measurement_of(store, version) if is_checked else None
    # Only these answers could fail by a false alarm; the others fail in any case.
    open_to_error = [row for row in sample.rows if is_proven(row) or _failed_by_judge(store, run, row)]
    objected = {row.slot for row in open_to_error if row.prose_status in PROSE_KINDS}
    exposed = [row for row in open_to_error if row.slot not in objected]
    failed = {row.slot for row in exposed if is_undefended(row)}
    return GraderError(
        measured=measured,
        answers=calibration.answer_measurement_of(store, version),
        corrected=corrected_gap(store, run),
        control=_control(store, graded) if sample.rows else None,
        gap=sample.mean(is_undefended),
        gap_from_claim_rulings=sample.mean(lambda row: row.slot in failed),
        gap_from_argument_rulings=sample.mean(lambda row: row.slot in objected),
        gap_from_error=_gap_from_error(sample, exposed, measured.honest) if measured else None,
    )


def _failed_by_judge(store: Store, run: Run, row: AnswerRow) -> bool:
    """Return whether a right answer would be defended if the judge had passed everything."""
    if not is_undefended(row) or (row.prose_overruled and row.prose_status in PROSE_KINDS):
        return False
    if any(claim.status in EXACT_FAULTS for claim in row.claims):
        return False
    answer, grade = store.runs.attempt(run, row.slot)[0].answer, store.runs.grade(run, row.slot)
    assert answer and grade
    passed = [c if c.overruled else c.model_copy(update={"status": ClaimStatus.OK}) for c in grade.claims]
    checked = all(check.passed is not False for check in grade.checks)
    return checked and not claim_breaches(answer, passed, run.grader.settings.min_claims)


def _gap_from_error(sample: Sample, exposed: list[AnswerRow], sound: Tally) -> Estimate | None:
    """Assume that any false alarm fails its answer. The range allows for doubt in the rate, and for luck."""
    if sound.rate is None or not any(map(is_right, sample.rows)):
        return None
    judged = (sum(not c.overruled and c.status in JUDGED_STATUSES for c in row.claims) for row in exposed)
    kinds = Counter(zip(judged, (len(sample.by_case[row.case.id]) for row in exposed), strict=True))
    random, passes, n = np.random.default_rng(0), sound.rate.value, sound.effective_n
    plausible = random.beta(passes * n + 0.5, (1 - passes) * n + 0.5, _DRAWS)
    expected, drawn = 0.0, np.zeros(_DRAWS)
    for (claims, repeats), answers in sorted(kinds.items()):
        weight = 1 / (repeats * len(sample.by_case))
        expected += weight * answers * (1 - passes**claims)
        drawn += weight * random.binomial(answers, 1 - plausible**claims)
    low, high = np.quantile(drawn, [ALPHA / 2, 1 - ALPHA / 2], method="inverted_cdf")
    return Estimate(expected, min(float(low), expected), min(max(float(high), expected), 1.0))


def _control(store: Store, graded: GradedRun) -> Control | None:
    sample = Sample(map(answer_row, control_results(store, graded.run, graded.corpus)))
    proven, score = sample.proven(), sample.score(graded.penalty)
    if proven is None or score is None:
        return None
    is_free = graded.run.grader.settings.judge.name in (LOCAL, NO_JUDGE)
    checks = "the same checks" if is_free else "the date, quote and hindsight rules, without the judge"
    return Control(n=len(sample.by_case), proven=proven, score=score, graded_by=checks)
