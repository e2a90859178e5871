"""Run the chosen probes on one model, and decide their findings under one correction."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from receipts.domain.base import Record
from receipts.domain.grade import CaseStatus
from receipts.domain.run import Run, RunRecord
from receipts.domain.settings import GradingSettings
from receipts.llm.budget import likely_tokens
from receipts.llm.routes import Route
from receipts.probes.ask import STOPPED, Interview
from receipts.probes.memory import Recall, recall_cases
from receipts.probes.power import detectable_effect
from receipts.probes.probe import Observed, Probe
from receipts.probes.queries import Address
from receipts.probes.recognition import RECOGNITION
from receipts.probes.result import FEWEST_CASES, Effect, Finding, Measured, ProbeResult
from receipts.probes.subject import Subject
from receipts.runner.client import Sender
from receipts.runner.estimate import answering_workload
from receipts.runner.execute import execute
from receipts.runner.jobs import Job, asking_job
from receipts.runner.questions import Questions
from receipts.runner.session import Session
from receipts.stats.estimates import ALPHA
from receipts.stats.significance import holm

_MOST_FAILED = 0.2


@dataclass(frozen=True)
class Attempted:
    probe: Probe
    measured: Measured = field(default_factory=Measured)
    obstacle: str | None = None
    """Why it has no figures."""
    calls: int = 0
    failures: Sequence[str] = ()

    @property
    def effects(self) -> list[Effect]:
        """Those of a void probe are shown, but are no tests."""
        effects = filter(None, self.measured.effects)
        return [effect.model_copy(update={"p": None}) if self.measured.void else effect for effect in effects]


def conclude(model: str, attempts: Sequence[Attempted]) -> list[ProbeResult]:
    """Holm's correction runs over every test of every probe."""
    adjusted = iter(holm([effect.p for attempt in attempts for effect in attempt.effects]))
    tests = sum(effect.p is not None for attempt in attempts for effect in attempt.effects)
    results = []
    for attempt in attempts:
        effects = [effect.model_copy(update={"p_holm": next(adjusted)}) for effect in attempt.effects]
        deciding = min(effects, key=lambda effect: 2 if effect.p is None else effect.p, default=None)
        finding, reason = _finding(attempt, deciding)
        share = size = None
        if deciding and finding is Finding.NOT_DETECTED:
            share = attempt.measured.detectable_share(ALPHA / tests)
            size = detectable_effect((deciding.high - deciding.low) / 2, ALPHA / tests)
        results.append(
            ProbeResult(
                name=attempt.probe.name,
                title=attempt.probe.title,
                model=model,
                finding=finding,
                reason=reason,
                effect=deciding,
                effects=tuple(effects),
                remarks=attempt.measured.remarks,
                blind_spot=attempt.probe.blind_spot,
                charts=attempt.measured.charts,
                calls=attempt.calls,
                failed=len(attempt.failures),
                first_failure=next(iter(attempt.failures), None),
                detectable_share=share,
                detectable_effect=size,
            )
        )
    return results


def _finding(attempt: Attempted, deciding: Effect | None) -> tuple[Finding, str]:
    if attempt.obstacle:
        return Finding.UNAVAILABLE, attempt.obstacle
    if deciding and deciding.p_holm is not None and deciding.p_holm < ALPHA:
        return Finding.FLAGGED, "the effect is beyond chance, after correction for every test made"
    if len(attempt.failures) > _MOST_FAILED * attempt.calls:
        return (
            Finding.INCONCLUSIVE,
            f"{len(attempt.failures)} of its {attempt.calls} calls gave no usable reply",
        )
    if deciding is None or deciding.p is None:
        return Finding.INCONCLUSIVE, attempt.measured.void or f"it needs at least {FEWEST_CASES} cases"
    return Finding.NOT_DETECTED, "no test is beyond chance, which does not show that there is no memory"


_NO_SCORED_RUN = "it needs the scored run, which was turned off"
_REPLY_TOKENS = 60


class Step(Record):
    """The calls that one probe adds to those before it. Repairs, retries and judges are not counted."""

    model: str
    name: str
    calls: int = 0
    stored: int = 0
    """Further calls, whose replies are already paid for."""
    cost: float | None = 0
    """An estimate in US dollars. None if the price is unknown."""
    obstacle: str | None = None


@dataclass(frozen=True)
class Probed:
    subject: Subject
    results: list[ProbeResult]
    recalls: dict[str, Recall]
    """By case. Empty unless recognition was run."""
    scores: dict[str, dict[str, float]]
    """By probe and case."""
    scored: Run | None


class Battery:
    def __init__(
        self,
        session: Session,
        subject: Subject,
        probes: Sequence[Probe],
        grading: GradingSettings | None,
        *,
        folder: str | None = None,
        line: Sender | None = None,
    ) -> None:
        """Without `grading` there is no scored run. No model is called yet."""

        def job(questions: Questions) -> Job:
            assert grading
            return asking_job(session, questions, subject.model, grading, folder=folder, line=line)

        self._session, self._subject, self._probes = session, subject, probes
        self._interview = Interview(session, subject, line)
        self._obstacles = {
            probe.name: _NO_SCORED_RUN if probe.variant and not grading else probe.obstacle(subject)
            for probe in probes
        }
        able = [probe for probe in probes if not self._obstacles[probe.name]]
        self._queries = {probe.name: list(probe.queries(subject)) for probe in able}
        self._jobs = {probe.name: job(probe.variant(subject)) for probe in able if probe.variant}
        self._scored = (
            job(subject.questions) if grading and (self._jobs or RECOGNITION.name in self._queries) else None
        )

    def plan(self, route: Route) -> list[Step]:
        """A probe that stands in for another is counted, though it may not be needed."""
        model, counted = self._subject.model.shown_name, set[Address]()
        steps = (
            [self._with_job(Step(model=model, name="scored run"), self._scored, route)]
            if self._scored
            else []
        )
        for probe in self._probes:
            own = [query for query in self._queries.get(probe.name, ()) if query.address not in counted]
            counted |= {query.address for query in own}
            unpaid = [query for query in own if not self._interview.is_stored(query)]
            tokens = sum(likely_tokens(query.request.messages) for query in unpaid)
            step = Step(
                model=model,
                name=probe.name,
                calls=len(unpaid),
                stored=len(own) - len(unpaid),
                cost=route.price.cost(tokens, len(unpaid) * _REPLY_TOKENS) if route.price else None,
                obstacle=self._obstacles[probe.name],
            )
            steps.append(
                self._with_job(step, self._jobs[probe.name], route) if probe.name in self._jobs else step
            )
        return steps

    def _with_job(self, step: Step, job: Job, route: Route) -> Step:
        assert job.asked
        work = answering_workload(
            route, job.asked, set(self._session.store.runs.slots(job.run, errors=False))
        )
        cost = None if work.cost is None or step.cost is None else work.cost + step.cost
        return step.model_copy(
            update={"calls": step.calls + work.calls, "stored": step.stored + work.stored, "cost": cost}
        )

    async def run(self) -> Probed:
        scored = await self._record(self._scored)
        attempts: dict[str, Attempted] = {}
        recalls: dict[str, Recall] = {}
        for probe in self._probes:
            better = attempts.get(probe.stands_in_for or "")
            if better and not better.obstacle:
                obstacle = (
                    f"it is not needed where {better.probe.title} can be run; --only {probe.name} runs it"
                )
                attempts[probe.name] = Attempted(probe, obstacle=obstacle)
            elif self._obstacles[probe.name]:
                attempts[probe.name] = Attempted(probe, obstacle=self._obstacles[probe.name])
            else:
                task = f"Probing {self._subject.model.shown_name}: {probe.name}"
                replies = await self._interview.ask(task, self._queries[probe.name])
                variant = await self._record(self._jobs.get(probe.name))
                attempts[probe.name] = self._measure(probe, Observed(replies, scored, variant))
                if probe.name == RECOGNITION.name:
                    recalls = recall_cases(self._subject, replies)
        results = conclude(self._subject.model.shown_name, list(attempts.values()))
        scores = {name: attempt.measured.scores for name, attempt in attempts.items()}
        return Probed(self._subject, results, recalls, scores, scored.run if scored else None)

    async def _record(self, job: Job | None) -> RunRecord | None:
        if job is None:
            return None
        [run] = await execute(self._session, [job])
        return self._session.store.runs.record(run)

    def _measure(self, probe: Probe, observed: Observed) -> Attempted:
        queries, failed = self._queries[probe.name], self._interview.failures
        calls, failures = (
            len(queries),
            [failed[query.address] for query in queries if query.address in failed],
        )
        if variant := observed.variant:
            calls += variant.run.planned
            unusable = (CaseStatus.ERROR, CaseStatus.NO_ANSWER)
            failures += [
                "; ".join(each.grade.reasons) for each in variant.results if each.grade.status in unusable
            ]
            failures += [STOPPED] * (variant.run.planned - len(variant.results))
        if STOPPED in failures or len(failures) == calls:
            obstacle = STOPPED if STOPPED in failures else "none of its calls gave a usable reply"
            return Attempted(probe, obstacle=obstacle, calls=calls, failures=failures)
        return Attempted(probe, probe.measure(self._subject, observed), None, calls, failures)
