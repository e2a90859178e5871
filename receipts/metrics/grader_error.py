"""How far a run's checker can be trusted, and how much of the gap its error alone could make."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from pydantic import computed_field

from receipts.domain.base import Record, digest_of
from receipts.domain.context import CaseContext
from receipts.domain.errors import ReceiptsError
from receipts.domain.grade import ClaimGrade, ClaimStatus
from receipts.domain.run import Result, RunRecord
from receipts.domain.settings import LOCAL, NO_JUDGE
from receipts.grading.calibration import Measurement, Tally, measurement_of
from receipts.grading.defence import claim_breaches, prose_breaches
from receipts.grading.grader import judge_version
from receipts.metrics.samples import Sample, is_proven, is_right, is_undefended
from receipts.render.sentences import checker_name
from receipts.render.wording import percent, scored, share
from receipts.runner.control import grade_copier
from receipts.stats.estimates import ALPHA, Estimate
from receipts.store import Store
from receipts.text.display import counted

CONTROL_CASES = 50
_DRAWS = 10_000
_ROUNDING = 1e-9
_JUDGED = (ClaimStatus.HINDSIGHT, ClaimStatus.CONTRADICTED, ClaimStatus.UNSUPPORTED)
_UNTRACED = (ClaimStatus.UNKNOWN_SOURCE, ClaimStatus.TOO_LATE, ClaimStatus.UNDATED, ClaimStatus.MISQUOTED)


class Control(Record):
    """It knows every outcome, copies any true sentences, and says that they favour its verdict."""

    n: int
    proven: Estimate
    score: Estimate
    graded_by: str


class CheckerNote(Record):
    """Parts of the gap are shares of all cases, as the gap is."""

    name: str | None
    """None where support was not checked."""
    measured: Measurement | None
    gap: float | None
    gap_from_claim_rulings: float | None
    """Right answers that fell only by the checker's rulings on their claims."""
    gap_from_argument_rulings: float | None
    """Right answers that fell by an objection to the argument, and by no check of source, date or quote."""
    gap_from_error: Estimate | None
    """The gap that false alarms alone would give if every judged claim were honest, and its 95% range."""
    control: Control | None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def gap_within_error(self) -> bool | None:
        """Whether false alarms could be the whole gap. None without a gap or a measured error."""
        if not self.gap or self.gap_from_error is None:
            return None
        return self.gap <= min(self.gap_from_claim_rulings or 0, self.gap_from_error.high) + _ROUNDING

    @computed_field  # type: ignore[prop-decorator]
    @property
    def lines(self) -> tuple[str, ...]:
        """The checker's error and what it means for the gap."""
        return (self._error_line(), *self._gap_lines())

    @computed_field  # type: ignore[prop-decorator]
    @property
    def control_line(self) -> str | None:
        """To stand beside `proven`."""
        if (control := self.control) is None:
            return None
        return (
            f"Control, not a model: knowing each outcome and copying any true sentences gets "
            f"{percent(control.proven)} proven and a score of {scored(control.score)} on "
            f"{counted(control.n, 'case')}, graded by {control.graded_by}."
        )

    def _error_line(self) -> str:
        if self.name is None:
            return "Support was not checked, so there is no checker's error to state."
        if self.measured is None:
            return (
                f"The error of {self.name} is unmeasured, so any of the gap that rests on its rulings may be "
                "its own. `receipts calibrate` with the same --judge and --db measures it."
            )
        honest, forged = self.measured.honest, self.measured.forged
        passes = (
            f" and passes {percent(forged.rate)} of {forged.total:,} unsound ones" if forged.total else ""
        )
        return (
            f"Checker's error: {self.name} fails {percent(honest.failure_rate)} of "
            f"{counted(honest.total, 'sound claim')}{passes} ({self.measured.claims})."
        )

    def _gap_lines(self) -> Iterator[str]:
        if (error := self.gap_from_error) is not None:
            possible = f"On these answers, that alone could make a gap of {percent(error)}."
            yield f"{possible} {self._against_gap(error)}" if self.gap else possible
        if self.gap_from_argument_rulings:
            yield (
                f"A gap of {share(self.gap_from_argument_rulings)} rests on objections to arguments. Those "
                "checks have false alarms too, most often on arguments dense with sums, and the checker's "
                "measured error leaves those out; `receipts review` shows each objection."
            )

    def _against_gap(self, error: Estimate) -> str:
        gap, ruled = share(self.gap), self.gap_from_claim_rulings or 0
        if self.gap_within_error:
            return f"The gap of {gap} is within the checker's error."
        if not ruled:
            return f"None of the gap of {gap} rests on its claim rulings alone."
        stands = "within" if ruled <= error.high + _ROUNDING else "beyond"
        if ruled >= (self.gap or 0) - _ROUNDING:
            return f"The gap of {gap} is beyond that."
        return (
            f"Of the gap of {gap}, {share(ruled)} rests on its claim rulings alone, which is {stands} that."
        )


def checker_note(store: Store, record: RunRecord) -> CheckerNote:
    run, sample = record.run, Sample(record.results)
    checked = run.grader.settings.judge.name != NO_JUDGE
    measured = measurement_of(store, judge_version(run.grader)) if checked else None
    min_claims = run.grader.settings.min_claims

    def turns_on_rulings(result: Result) -> bool:
        return is_proven(result) or (is_undefended(result) and _sound_but_for_rulings(result, min_claims))

    # Only these answers could be felled by a false alarm on a claim; the others fall in any case.
    open_to_error = {result.attempt.slot: result for result in sample.results if turns_on_rulings(result)}
    objected = {slot for slot, result in open_to_error.items() if prose_breaches(result.grade.prose)}
    exposed = [result for slot, result in open_to_error.items() if slot not in objected]
    fallen = {result.attempt.slot for result in exposed if is_undefended(result)}
    return CheckerNote(
        name=checker_name(run) if checked else None,
        measured=measured,
        gap=sample.mean(is_undefended),
        gap_from_claim_rulings=sample.mean(lambda result: result.attempt.slot in fallen),
        gap_from_argument_rulings=sample.mean(lambda result: result.attempt.slot in objected),
        gap_from_error=_gap_from_error(sample, exposed, measured.honest) if measured else None,
        control=_control(store, record, sample),
    )


def may_turn_on_quotes(result: Result) -> bool:
    """Whether telling if the checker alone felled the answer takes the words of its quotes."""
    return is_undefended(result) and not any(claim.status in _UNTRACED for claim in result.grade.claims)


def _sound_but_for_rulings(result: Result, min_claims: int) -> bool:
    answer, prose = result.attempt.answer, result.grade.prose
    if answer is None or (prose and prose.overruled and prose_breaches(prose)):
        return False
    passed = [
        claim.model_copy(update={"status": ClaimStatus.OK}) if _is_checkers_call(claim) else claim
        for claim in result.grade.claims
    ]
    return not claim_breaches(answer, passed, min_claims)


def _is_checkers_call(claim: ClaimGrade) -> bool:
    return claim.overruled is None and claim.status in (ClaimStatus.OK, *_JUDGED)


def _gap_from_error(sample: Sample, exposed: list[Result], honest: Tally) -> Estimate | None:
    """Any false alarm is taken to fell its answer. The range allows for doubt in the rate, and luck."""
    if honest.rate is None or not any(map(is_right, sample.results)):
        return None
    kinds = Counter(
        (sum(map(_is_checkers_call, result.grade.claims)), len(sample.by_case[result.case.id]))
        for result in exposed
    )
    random, passes, worth = np.random.default_rng(0), honest.rate.value, honest.effective_n
    plausible = random.beta(passes * worth + 0.5, (1 - passes) * worth + 0.5, _DRAWS)
    expected, drawn = 0.0, np.zeros(_DRAWS)
    for (claims, repeats), answers in sorted(kinds.items()):
        weight = 1 / (repeats * len(sample.by_case))
        expected += weight * answers * (1 - passes**claims)
        drawn += weight * random.binomial(answers, 1 - plausible**claims)
    low, high = np.quantile(drawn, [ALPHA / 2, 1 - ALPHA / 2], method="inverted_cdf")
    return Estimate(expected, min(float(low), expected), min(max(float(high), expected), 1.0))


def _control(store: Store, record: RunRecord, sample: Sample) -> Control | None:
    run, settings = record.run, record.run.grader.settings
    cases = sorted(sample.by_case, key=digest_of)[:CONTROL_CASES]
    key = digest_of("control", run.id, run.grader.digest(), cases)
    if cached := store.judgement(key):
        return Control.model_validate_json(cached)
    graded = Sample(
        grade_copier(record, [_evidence(store, record, sample.by_case[case][0]) for case in cases])
    )
    proven, score = graded.rate(is_proven), graded.score(settings.penalty)
    if proven is None or score is None:
        return None
    paid = settings.judge.name not in (LOCAL, NO_JUDGE)
    checks = "the date, quote and hindsight rules, without the judge" if paid else "the same checks"
    control = Control(n=len(graded.by_case), proven=proven, score=score, graded_by=checks)
    with suppress(ReceiptsError):  # A read-only database still gets its report.
        store.put_judgement(key, control.model_dump_json())
    return control


def _evidence(store: Store, record: RunRecord, result: Result) -> CaseContext:
    """What the model was shown or, where that was nothing, the case's own evidence."""
    context = store.runs.attempt(record.run, result.attempt.slot)[1]
    return (
        context if context.shown else CaseContext.of(record.corpus.cases_by_id[result.case.id], record.corpus)
    )
