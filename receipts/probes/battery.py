"""Choose probes, count their calls, run them on one model, and store what they found."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from receipts.domain.base import Record, digest_of
from receipts.domain.call import now
from receipts.domain.errors import InputError, UnavailableError
from receipts.domain.grade import CaseStatus
from receipts.domain.notes import Note, Section, about_model
from receipts.domain.run import Result, Run
from receipts.domain.settings import GradingSettings
from receipts.llm.budget import likely_tokens
from receipts.llm.errors import RequestError
from receipts.llm.logprobs import ScoringSender
from receipts.llm.routes import Route
from receipts.llm.transport import ModelStoppedError
from receipts.probes.cutoff import CUTOFF
from receipts.probes.queries import Cutoff, Query, Subject
from receipts.probes.reasoning import COUNTER_BRIEF, MECHANISM, PERTURBATION, SWEEP
from receipts.probes.recognition import RECOGNITION, Memory, Recall, after_cutoff, recall_cases
from receipts.probes.replies import Heard, Replies
from receipts.probes.result import Finding, Measured, Probe, ProbeResult, conclude
from receipts.probes.texts import CANARY, MIN_K, SAMIA
from receipts.prompting.prompts import CaseView
from receipts.runner.answering import answering_workload
from receipts.runner.client import CachedClient, identity_of, weights_of
from receipts.runner.functions import showing
from receipts.runner.grading import work_through
from receipts.runner.jobs import Job, asking_job, execute
from receipts.runner.session import Session
from receipts.store import Store

DEFAULT_PROBES = (RECOGNITION, CUTOFF, COUNTER_BRIEF, PERTURBATION, MECHANISM)
"""The probes that look for knowledge of outcomes."""
PROBES = (*DEFAULT_PROBES, CANARY, MIN_K, SAMIA, SWEEP)

_SCORED_RUN = "scored run"
_STOPPED = "the work was stopped first"
_NO_LOGPROBS = "the server gave no log-probabilities for the prompt"
_REPLY_TOKENS = 60
_DECIDED = (Finding.FLAGGED, Finding.NOT_DETECTED)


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
        grades = (each.grade for each in replies.variant)
        failures += ["; ".join(grade.reasons) for grade in grades if grade.status in unusable]
        failures += [_STOPPED] * (planned - len(replies.variant))
        calls = len(self._queries[probe.name]) + planned
        if _STOPPED in failures or len(failures) == calls:
            obstacle = _STOPPED if _STOPPED in failures else "none of its calls gave a usable reply"
            return Measured(obstacle=obstacle, calls=calls, failures=failures)
        return probe.measure(self._subject, replies)._replace(calls=calls, failures=failures)

    async def _ask(self, probe: Probe) -> Replies:
        task, queries = f"Probing {self._subject.model.shown_name}: {probe.name}", self._queries[probe.name]
        new = [query for query in queries if query.address not in self._replies]
        scoring, workers = [query for query in new if query.scoring], 2 * self._subject.model.concurrency
        first = [query for query in new if not query.scoring] + scoring[:1]
        await work_through(self._session, task, first, self._fetch, workers)
        # Most servers cannot score a text, and one try shows it.
        if scoring and isinstance(failure := self._replies[scoring[0].address], str):
            self._replies |= {query.address: failure for query in scoring}
        elif scoring[1:]:
            await work_through(self._session, f"{task} (scoring)", scoring[1:], self._fetch, workers)
        heard = (found for query in queries if isinstance(found := self._replies[query.address], Heard))
        return Replies(heard, [query for query in queries if isinstance(self._replies[query.address], str)])

    async def _fetch(self, query: Query) -> None:
        self._replies[query.address] = _STOPPED
        with self._session.until_stopped():
            self._replies[query.address] = await (self._score if query.scoring else self._send)(query)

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
        sender = ScoringSender(session.check(model, info, needs_key=False), session.budget)
        return session.client(model, info, self._budget_id, "probe", sender)

    async def _score(self, query: Query) -> Heard | str:
        try:
            reply = (await self._scorer.call(query.request, salt=query.address)).reply
        except ModelStoppedError as error:
            return f"{_NO_LOGPROBS}, as most do not. {error}"
        except (RequestError, InputError, UnavailableError) as error:
            return str(error)
        return Heard(query, reply) if reply.logprobs else _NO_LOGPROBS


class _MemoryNote(Record):
    model: tuple[str, str | None]
    """Its name and, for the embedded model, its weights."""
    cases: dict[str, Recall]
    cutoff: Cutoff | None = None


class StoredProbe(Record):
    """A finding with the cases that it covered, so that a later, smaller probe erases nothing."""

    name: str
    finding: Finding
    cases: frozenset[str] | None = None
    """None in a note of version 0.1, which is taken to cover the whole corpus."""
    section: Section

    def replaces(self, other: "StoredProbe", *, is_later: bool) -> bool:
        """Return whether this result makes another not worth showing. Only a later one replaces a flag."""
        covers = self.cases is None or (other.cases is not None and self.cases >= other.cases)
        if self is other or self.name != other.name or not covers:
            return False
        if (self.finding in _DECIDED) != (other.finding in _DECIDED):
            return self.finding in _DECIDED
        is_larger = self.cases != other.cases
        return is_later or (is_larger and other.finding is Finding.NOT_DETECTED)


def put_probed(store: Store, probed: Probed, sections: Sequence[Section]) -> None:
    """Store each probe's result with its section for reports, each case's sign of memory, and the cutoff."""
    subject, model = probed.subject, probed.subject.model
    about = about_model(subject.corpus.digest, model.shown_name)
    for result, section in zip(probed.results, sections, strict=True):
        data = result.model_dump(mode="json", exclude={"charts", "first_failure"})
        data["cases"] = [case.id for case in subject.cases]
        store.add_note(Note(kind=f"probe {result.name}", subject=about, at=now(), data=data, section=section))
    if probed.recalls or subject.cutoff:
        identity = model.recorded().name, weights_of(model)
        note = _MemoryNote(model=identity, cases=probed.recalls, cutoff=subject.cutoff)
        store.add_note(Note(kind="memory", subject=about, at=now(), data=note.model_dump(mode="json")))


def stored_probes(store: Store, run: Run, cases: Collection[str]) -> list[StoredProbe]:
    """Return the results that stand for the run's model on any of these cases."""
    notes = (note for note in store.notes(about_model(run.corpus_hash, run.model)) if "probe " in note.kind)
    found = [StoredProbe.model_validate({**note.data, "section": note.section}) for note in notes]
    return [
        each
        for place, each in enumerate(found)
        if (each.cases is None or not each.cases.isdisjoint(cases))
        and not any(other.replaces(each, is_later=at > place) for at, other in enumerate(found))
    ]


def flagged_names(probes: Iterable[StoredProbe]) -> list[str]:
    """Return the name of each probe that flagged the model, once."""
    return list(dict.fromkeys(each.name for each in probes if each.finding is Finding.FLAGGED))


def stored_recalls(store: Store, run: Run) -> dict[str, Recall]:
    """Return what is known of the run's model by case, under its latest stated cutoff.

    The rule for one case learns from the others, so the largest probe decides, and then the latest.
    Other weights under the same name do not count.
    """
    stored = store.notes(about_model(run.corpus_hash, run.model), "memory")
    notes = [_MemoryNote.model_validate(note.data) for note in stored]
    if run.model_settings:
        notes = [note for note in notes if note.model == (run.model_settings.name, run.model_identity)]
    recalls: dict[str, Recall] = {}
    for note in sorted(notes, key=lambda note: len(note.cases)):
        for case, recall in note.cases.items():
            if recall.memory is not Memory.UNKNOWN or case not in recalls:
                recalls[case] = recall
    if not recalls:
        return {}
    corpus = store.documents.corpus(run.corpus_hash)
    cutoff = next((note.cutoff for note in reversed(notes) if note.cutoff), None)
    unprobed = {case.id: Recall() for case in corpus.cases if case.outcome}
    return after_cutoff(unprobed | recalls, corpus, cutoff)
