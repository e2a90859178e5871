"""Requests that travel in files. The runner works as usual, with a sender that only collects them."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from receipts.domain.base import Record, canonical_json
from receipts.domain.call import Call, Message, Reply, now
from receipts.domain.errors import Fault
from receipts.domain.model import Model
from receipts.domain.notes import Note
from receipts.domain.run import Run
from receipts.domain.settings import GradingSettings
from receipts.files.output import Inputs, write_output
from receipts.files.text import json_lines
from receipts.llm.batch import in_parts, read_result, request_line, require_format
from receipts.llm.errors import Cause, RequestError
from receipts.llm.parameters import unsupported
from receipts.llm.routes import Route, find_route
from receipts.llm.structured_output import Exchange, Form, T
from receipts.llm.transport import Request
from receipts.runner.client import CachedClient
from receipts.runner.execute import NotYetError
from receipts.runner.grading import judging_models
from receipts.runner.jobs import Job, asking_job
from receipts.runner.questions import Questions
from receipts.runner.session import Session
from receipts.store import Store

_KIND = "batch"


@dataclass
class Outbox:
    """A sender that collects the requests which have no stored reply."""

    route: Route
    failures: Mapping[str, RequestError] = field(default_factory=dict)
    """Requests that a batch service has failed, by key."""
    role: str = "judge"
    wanted: dict[str, Request] = field(default_factory=dict)

    async def send(self, request: Request, key: str) -> Reply:
        if problem := self.route.too_long(request.messages):
            raise RequestError(problem, Cause.TOO_LONG)
        if key in self.failures:
            raise self.failures[key]
        self.wanted[key] = request
        if self.role == "answer":
            raise NotYetError
        raise RequestError("its reply is still to come from a batch service", Cause.TRANSIENT)

    def write(self, out: str | Path, inputs: Inputs = ()) -> list[Path]:
        """Write the requests to `out`, and what passes the service's limits to NAME-2, NAME-3 and so on."""
        require_format(self.route)
        # The file leaves this machine, so it gets the parameters as they are stored, without keys.
        model, path = self.route.model, Path(out)
        route = replace(self.route, model=model.model_copy(update={"params": model.recorded().params}))
        refused, keys = unsupported(route), sorted(self.wanted)
        lines = (json.dumps(request_line(route, self.wanted[key], key, refused)) + "\n" for key in keys)
        return [
            write_output(path.with_stem(f"{path.stem}-{number}") if number > 1 else path, part, inputs=inputs)
            for number, part in enumerate(in_parts(route, lines), 1)
        ]


class Export(Record):
    """What an import needs to know about the requests that one export wrote for one run."""

    role: str = "answer"
    model: Model
    """As stored, with its prices."""
    dropped: tuple[str, ...] = ()
    grading: GradingSettings | None = None
    """For a judge or reader."""
    prompt_overrides: Mapping[str, str] = {}


def store_export(session: Session, run: Run, outbox: Outbox, grading: GradingSettings | None = None) -> None:
    """Keep an outbox's requests, so that their results can be imported later."""
    model, calls = outbox.route.model, session.store.calls
    export = Export(
        role=outbox.role,
        model=model.recorded().model_copy(update=model.model_dump(include={"input_price", "output_price"})),
        dropped=tuple(sorted(unsupported(outbox.route))),
        grading=grading and grading.recorded(),
        prompt_overrides=session.templates.overrides if grading else {},
    )
    data: Any = {"export": export.model_dump(mode="json", exclude_defaults=True), "keys": [*outbox.wanted]}
    with calls.transaction():
        for key, request in outbox.wanted.items():
            calls.export(run.id, key, request.messages)
        session.store.add_note(Note(kind=_KIND, subject=f"{_KIND}:{run.id}", at=now(), data=data))


def use_outboxes(
    session: Session, grading: GradingSettings, failures: Mapping[str, RequestError] | None = None
) -> list[Outbox]:
    """Make the judge and the reader collect their requests. Return the outboxes, the judge's first."""
    outboxes: dict[str, Outbox] = {}
    for role, model in judging_models(grading).items():
        outbox = outboxes.setdefault(model.digest(), Outbox(find_route(model), failures or {}, role))
        session.use_sender(model, outbox)
    return list(outboxes.values())


async def rehearse(session: Session, job: Job) -> None:
    """Grade a run's answers and keep no grade, so that its outboxes hold what grading would send."""
    for slot in session.store.runs.slots(job.run, errors=False):
        await job.judging.grade(job.run, *session.store.runs.attempt(job.run, slot))


class Batch(NamedTuple):
    """One export for one run."""

    run: Run
    export: Export
    route: Route


@dataclass
class Results:
    """What files of results held: the exports that they answer, the failed requests, and faulty lines."""

    batches: dict[int, Batch] = field(default_factory=dict)
    failures: dict[str, RequestError] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)


def store_results(store: Store, paths: Iterable[Path]) -> Results:
    """Store the replies in files of results. Each was paid for, so a faulty line keeps no other out."""
    results, exports_of = Results(), cache(partial(_exports_of, store))
    for path in paths:
        for number, line in json_lines(path, results.faults):
            key = str(line.get("custom_id"))
            if not (requests := store.calls.exported(key)):
                problem = f"no such request was exported from {store.connection.path}"
                results.faults.append(Fault(str(path), number, "custom_id", problem))
                continue
            batches = [exports_of(run_id)[key] for run_id in requests]
            run, export, route = batches[0]
            try:
                found = read_result(line, route)
            except ValueError as error:
                results.faults.append(Fault(str(path), number, "", str(error)))
                continue
            results.batches |= {id(each): each for each in batches}
            if isinstance(found, RequestError):
                results.failures[key] = found
            else:
                reply = found.model_copy(update={"dropped": export.dropped})
                call = Call(key=key, messages=requests[run.id], reply=reply, at=now())
                store.calls.put(call, run.id, export.role)
    return results


def _exports_of(store: Store, run_id: str) -> Mapping[str, Batch]:
    """Return the latest export of each of a run's requests, by key."""
    run = store.runs.find(run_id)

    @cache
    def batch(settings: str) -> Batch:
        export = Export.model_validate_json(settings)
        return Batch(run, export, find_route(export.model))

    # Version 0.1.0 exported only answers, and kept no note of an export.
    found = defaultdict[str, Batch](lambda: batch(Export(model=run.model_settings).canonical()))
    notes: Iterator[Any] = (note.data for note in store.notes(f"{_KIND}:{run_id}"))
    for data in notes:
        found |= dict.fromkeys(data["keys"], batch(canonical_json(data["export"])))
    return found


def importing_job(session: Session, run: Run, grading: GradingSettings, outbox: Outbox) -> Job:
    """Plan the job that turns a run's imported replies into answers, even if the prompts have changed."""
    corpus, exported = (
        session.store.documents.corpus(run.corpus_hash),
        session.store.calls.exported_for(run.id),
    )
    # Version 0.1.0 lost the order of the levers, which shapes the schema. The exported prompt shows it.
    text = next(iter(exported.values()))[0]["content"]
    levers = dict(sorted(corpus.info.levers.items(), key=lambda lever: text.find(": ".join(lever))))
    corpus = replace(corpus, info=corpus.info.model_copy(update={"levers": levers}))
    model = outbox.route.model.model_copy(update={"label": run.model})
    job = asking_job(session, Questions(corpus, run.asking, session.templates), model, grading, line=outbox)
    if job.run.id == run.id or not job.asked:
        return job
    session.progress.say(
        f"Warning: run {run.id} was exported under other prompts. Its answers are read as they were asked, "
        "but exporting again starts a new run."
        + " Quotes are checked against the sources as they would be shown today."
        * (run.asking.condition != "raw" or run.asking.evidence == "search")
    )
    for slot in session.store.runs.slots(run, errors=False):
        for key in session.store.runs.attempt(run, slot)[0].calls:
            exported.pop(key, None)
    asked = replace(job.asked, client=_AsExported(**vars(job.asked.client), exported=exported))
    return Job(run.model_copy(update={"grader": job.run.grader}), job.judging, asked)


@dataclass(frozen=True)
class _AsExported(CachedClient):
    """Asks with the messages that were exported for a case, in place of those that it would get today."""

    exported: dict[str, list[Message]] = field(default_factory=dict)

    async def ask(self, messages: Sequence[Message], form: Form[T], *, salt: object = None) -> Exchange[T]:
        # A key is a digest of the case and repeat too, so only that case's request can reproduce it.
        for key, earlier in self.exported.items():
            if (
                len(earlier) == len(messages)
                and self.key(Request(earlier, form.response_format), salt) == key
            ):
                return await super().ask(self.exported.pop(key), form, salt=salt)
        raise NotYetError
