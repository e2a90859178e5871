"""Run the chosen probes on one model."""

from collections.abc import Sequence
from dataclasses import dataclass

from receipts.domain.base import Record
from receipts.domain.grade import CaseStatus
from receipts.domain.run import Run, RunRecord
from receipts.domain.settings import Grading
from receipts.llm.cost import likely_tokens
from receipts.llm.route import Route
from receipts.probes.findings import Attempted, conclude
from receipts.probes.interview import STOPPED, Interview
from receipts.probes.memory import Recall, recall_cases
from receipts.probes.probe import Observed, Probe
from receipts.probes.queries import Address
from receipts.probes.recognition import RECOGNITION
from receipts.probes.result import ProbeResult
from receipts.probes.subject import Subject
from receipts.runner.caller import Line
from receipts.runner.estimate import answering_workload
from receipts.runner.execute import execute
from receipts.runner.jobs import Job, asking_job
from receipts.runner.questions import Questions
from receipts.runner.session import Session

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
        grading: Grading | None,
        *,
        folder: str | None = None,
        line: Line | None = None,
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
