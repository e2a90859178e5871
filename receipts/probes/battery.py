"""Choose probes, count their calls, and run them on one model."""

import asyncio
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from receipts.domain.base import Record, digest_of
from receipts.domain.errors import InputError, UnavailableError
from receipts.domain.grade import CaseStatus
from receipts.domain.run import Result, Run
from receipts.domain.settings import GradingSettings
from receipts.llm.budget import likely_tokens
from receipts.llm.errors import RequestError
from receipts.llm.logprobs import ScoringLine
from receipts.llm.routes import Route
from receipts.llm.transport import ModelStoppedError
from receipts.probes.cutoff import CUTOFF
from receipts.probes.queries import Query, Subject
from receipts.probes.reasoning import COUNTER_BRIEF, MECHANISM, PERTURBATION, SWEEP
from receipts.probes.recognition import RECOGNITION, Recall, recall_cases
from receipts.probes.replies import Heard, Replies
from receipts.probes.result import Measured, Probe, ProbeResult, conclude
from receipts.probes.texts import CANARY, MIN_K, SAMIA
from receipts.prompting.prompts import CaseView
from receipts.runner.answering import answering_workload
from receipts.runner.client import CachedClient, identity_of
from receipts.runner.functions import showing
from receipts.runner.jobs import Job, asking_job, execute
from receipts.runner.loop import together
from receipts.runner.session import Session

DEFAULT_PROBES = (RECOGNITION, CUTOFF, COUNTER_BRIEF, PERTURBATION, MECHANISM)
"""The probes that look for knowledge of outcomes."""
PROBES = (*DEFAULT_PROBES, CANARY, MIN_K, SAMIA, SWEEP)

_SCORED_RUN = "scored run"
_STOPPED = "the work was stopped first"
_NO_LOGPROBS = "the server gave no log-probabilities for the prompt"
_REPLY_TOKENS = 60


def choose_probes(only: Sequence[str] = (), *, every: bool = False) -> Sequence[Probe]:
    """Return the probes with these names or titles, in any spelling. An item may be a list with commas."""

    def key(name: str) -> str:
        return "".join(filter(str.isalnum, name.casefold()))

    if only and every:
        raise InputError("give --all or --only, not both")
    if not only:
        return PROBES if every else DEFAULT_PROBES
    known = {key(spelling): probe.name for probe in PROBES for spelling in (probe.name, probe.title)}
    names = [name for item in only for name in item.strip(", ").split(",")]
    if unknown := [name for name in names if key(name) not in known]:
        raise InputError(f"there is no probe {unknown[0]!r}; they are {', '.join(p.name for p in PROBES)}")
    wanted = {known[key(name)] for name in names}
    return [probe._replace(stands_in_for=None) for probe in PROBES if probe.name in wanted]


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


class Probed(NamedTuple):
    """What the probes found of one model."""

    subject: Subject
    results: list[ProbeResult]
    recalls: dict[str, Recall]
    """By case. Empty unless recognition was run."""
    measured: dict[str, Measured]
    scored: Run | None


class Battery:
    """The chosen probes on one model. Without `grading` there is no scored run. Only `run` calls a model."""

    def __init__(
        self,
        session: Session,
        subject: Subject,
        probes: Sequence[Probe],
        grading: GradingSettings | None,
        folder: str | None = None,
    ) -> None:
        self._session, self._subject, self._probes = session, subject, probes
        self._budget_id = "p" + digest_of(identity_of(subject.model), subject.corpus.digest)[:11]
        self._client = session.client(subject.model, subject.corpus.info, self._budget_id, "probe")
        self._replies: dict[tuple[str, str, int], Heard | str] = {}
        """The reply to each query so far, or why there is none."""
        unscored = None if grading else "it needs the scored run, which was turned off"
        self._obstacles = {p.name: (unscored if p.variant else None) or p.obstacle(subject) for p in probes}
        able = [probe for probe in probes if not self._obstacles[probe.name]]
        self._queries = {probe.name: list(probe.queries(subject)) for probe in able}
        runs = {probe.name: probe.variant(subject) for probe in able if probe.variant}
        if runs or RECOGNITION.name in self._queries:
            runs[_SCORED_RUN] = subject.questions
        self._jobs = {
            name: asking_job(session, questions, subject.model, grading, folder=folder)
            for name, questions in runs.items()
            if grading
        }

    def plan(self, route: Route) -> Iterator[Step]:
        """Count each probe's calls. A stand-in for another probe is counted, though it may not be needed."""
        store, model, counted = self._session.store, self._subject.model.shown_name, set[object]()
        for name in [_SCORED_RUN, *self._obstacles] if _SCORED_RUN in self._jobs else self._obstacles:
            own = [query for query in self._queries.get(name, ()) if query.address not in counted]
            counted.update(query.address for query in own)
            new = [each for each in own if not store.calls.has(self._client.key(each.request, each.address))]
            tokens = sum(likely_tokens(query.request.messages) for query in new)
            cost = route.price.cost(tokens, len(new) * _REPLY_TOKENS) if route.price else None
            calls, stored, obstacle = len(new), len(own) - len(new), self._obstacles.get(name)
            if (job := self._jobs.get(name)) and job.asked:
                work = answering_workload(route, job.asked, set(store.runs.slots(job.run, errors=False)))
                calls, stored = calls + work.calls, stored + work.stored
                cost = None if cost is None or work.cost is None else cost + work.cost
            yield Step(model=model, name=name, calls=calls, stored=stored, cost=cost, obstacle=obstacle)

    async def run(self) -> Probed:
        """Make the scored run and each probe's calls, and decide the findings."""
        scored, subject = self._jobs.get(_SCORED_RUN), self._subject
        answers, measured, recalls = await self._execute(scored), dict[str, Measured](), {}
        for probe in self._probes:
            obstacle, better = self._obstacles[probe.name], probe.stands_in_for
            if better in measured and not measured[better].obstacle:
                obstacle = f"it is not needed where {better} can be run; --only {probe.name} runs it"
            if obstacle:
                measured[probe.name] = Measured(obstacle=obstacle)
                continue
            replies = await self._ask(probe)
            replies.scored, replies.variant = answers, await self._execute(self._jobs.get(probe.name))
            measured[probe.name] = self._measure(probe, replies)
            if probe.name == RECOGNITION.name:
                recalls = recall_cases(subject, replies)
        results = conclude(subject.model.shown_name, list(zip(self._probes, measured.values(), strict=True)))
        return Probed(subject, results, recalls, measured, scored.run if scored else None)

    async def _execute(self, job: Job | None) -> list[Result]:
        runs = await execute(self._session, [job]) if job else []
        return [result for run in runs for result in self._session.store.runs.results(run)]

    def _measure(self, probe: Probe, replies: Replies) -> Measured:
        planned = self._jobs[probe.name].run.planned if probe.variant else 0
        unusable = (CaseStatus.ERROR, CaseStatus.NO_ANSWER)
        failures = [str(self._replies[query.address]) for query in replies.failed]
        failures += [
            "; ".join(each.grade.reasons) for each in replies.variant if each.grade.status in unusable
        ]
        failures += [_STOPPED] * (planned - len(replies.variant))
        calls = len(self._queries[probe.name]) + planned
        if _STOPPED in failures or len(failures) == calls:
            obstacle = _STOPPED if _STOPPED in failures else "none of its calls gave a usable reply"
            return Measured(obstacle=obstacle, calls=calls, failures=failures)
        return probe.measure(self._subject, replies)._replace(calls=calls, failures=failures)

    async def _ask(self, probe: Probe) -> Replies:
        task, queries = f"Probing {self._subject.model.shown_name}: {probe.name}", self._queries[probe.name]
        new = [query for query in queries if query.address not in self._replies]
        self._session.progress.start(task, len(queries), len(queries) - len(new))
        scoring = [query for query in new if query.scoring]
        await self._send_all(task, [query for query in new if not query.scoring] + scoring[:1])
        # Most servers cannot score a text, and one try shows it.
        if scoring and isinstance(failure := self._replies[scoring[0].address], str):
            self._replies |= {query.address: failure for query in scoring}
        else:
            await self._send_all(task, scoring[1:])
        heard = (found for query in queries if isinstance(found := self._replies[query.address], Heard))
        return Replies(heard, [query for query in queries if isinstance(self._replies[query.address], str)])

    async def _send_all(self, task: str, queries: Sequence[Query]) -> None:
        async def work(waiting: Iterator[Query]) -> None:
            for query in waiting:
                self._replies[query.address] = _STOPPED
                with self._session.until_stopped():
                    self._replies[query.address] = await (self._score if query.scoring else self._send)(query)
                self._session.progress.advance(task)
                # A stored reply never waits, and Ctrl-C must still get its turn.
                await asyncio.sleep(0)

        shared = iter(queries)
        await together(work(shared) for _ in range(2 * self._subject.model.concurrency))

    async def _send(self, query: Query) -> Heard | str:
        client = showing(self._client, CaseView.of(query.context) if query.context else None)
        if query.form:
            exchange = await client.ask(query.request.messages, query.form, salt=query.address)
            failure = exchange.failure
            return failure.detail if failure else Heard(query, exchange.calls[-1].reply, exchange.value)
        try:
            reply = (await client.call(query.request, salt=query.address)).reply
        except RequestError as error:
            return str(error)
        is_usable = reply.text.strip() and not reply.refusal
        return Heard(query, reply) if is_usable else "the reply was empty or a refusal"

    @cached_property
    def _scorer(self) -> CachedClient:
        """A client with its own connection, so that a server which cannot score is still asked the rest."""
        session, model, info = self._session, self._subject.model, self._subject.corpus.info
        line = ScoringLine(session.check(model, info, needs_key=False), session.budget)
        return session.client(model, info, self._budget_id, "probe", line)

    async def _score(self, query: Query) -> Heard | str:
        try:
            reply = (await self._scorer.call(query.request, salt=query.address)).reply
        except ModelStoppedError as error:
            return f"{_NO_LOGPROBS}, as most do not. {error}"
        except (RequestError, InputError, UnavailableError) as error:
            return str(error)
        return Heard(query, reply) if reply.logprobs else _NO_LOGPROBS
