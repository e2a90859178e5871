"""Write requests for a batch service, and read its results. The runner's sender only collects requests."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from receipts.domain.base import Record
from receipts.domain.call import Call, Message, Reply, now
from receipts.domain.errors import Fault, InputError
from receipts.domain.model import Model
from receipts.domain.notes import Note
from receipts.domain.run import Run
from receipts.domain.settings import GradingSettings
from receipts.files.output import Inputs, write_output
from receipts.files.text import json_lines
from receipts.llm import parameters
from receipts.llm.errors import Cause, RequestError
from receipts.llm.replies import is_completion, read_completion
from receipts.llm.routes import Route, find_route
from receipts.llm.structured_output import Exchange, Form, T
from receipts.llm.transport import Request
from receipts.runner.client import CachedClient
from receipts.runner.grading import judging_models
from receipts.runner.jobs import Job, NotYetError, asking_job
from receipts.runner.questions import Questions
from receipts.runner.session import Session
from receipts.store import Store

LIMITS = {
    "openai": (50_000, 200_000_000),
    "azure": (100_000, 200_000_000),
    "anthropic": (100_000, 256_000_000),
    "hosted_vllm": (10**12, 10**18),
}
"""The providers whose batch files can be written, with the most requests and bytes in one."""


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
        refused, keys = parameters.unsupported(route), sorted(self.wanted)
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
        dropped=tuple(sorted(parameters.unsupported(outbox.route))),
        grading=grading and grading.recorded(),
        prompt_overrides=session.templates.overrides if grading else {},
    )
    data: Any = {"export": export.model_dump(mode="json", exclude_defaults=True), "keys": [*outbox.wanted]}
    with calls.transaction():
        for key, request in outbox.wanted.items():
            calls.export(run.id, key, request.messages)
        session.store.add_note(Note(kind="batch", subject=f"batch:{run.id}", at=now(), data=data))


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


@dataclass
class Results:
    """What files of results held: the exports that they answer, the failed requests, and faulty lines."""

    exports: dict[tuple[str, str], Export] = field(default_factory=dict)
    """By the run's id and the export's digest."""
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
            exports = {run_id: exports_of(run_id)[key] for run_id in requests}
            run_id, export = next(iter(exports.items()))
            try:
                found = read_result(line, find_route(export.model))
            except ValueError as error:
                results.faults.append(Fault(str(path), number, "", str(error)))
                continue
            results.exports |= {(name, each.digest()): each for name, each in exports.items()}
            if isinstance(found, RequestError):
                results.failures[key] = found
            else:
                reply = found.model_copy(update={"dropped": export.dropped})
                call = Call(key=key, messages=requests[run_id], reply=reply, at=now())
                store.calls.put(call, run_id, export.role)
    return results


def _exports_of(store: Store, run_id: str) -> Mapping[str, Export]:
    """Return the latest export of each of a run's requests, by key."""
    # Version 0.1.0 exported only answers, and kept no note of an export.
    model = store.runs.find(run_id).model_settings
    found = defaultdict[str, Export](lambda: Export.model_validate({"model": model}))
    notes: Iterator[Any] = (note.data for note in store.notes(f"batch:{run_id}"))
    for data in notes:
        found |= dict.fromkeys(data["keys"], Export.model_validate(data["export"]))
    return found


def importing_job(session: Session, run: Run, grading: GradingSettings, outbox: Outbox) -> Job:
    """Plan the job that turns a run's imported replies into answers, even if the prompts have changed."""
    store = session.store
    corpus, exported = store.documents.corpus(run.corpus_hash), store.calls.exported_for(run.id)
    # Version 0.1.0 lost the order of the levers, which shapes the schema. The exported prompt shows it.
    text = next(iter(exported.values()))[0]["content"]
    levers = dict(sorted(corpus.info.levers.items(), key=lambda lever: text.find(": ".join(lever))))
    corpus = replace(corpus, info=corpus.info.model_copy(update={"levers": levers}))
    model = outbox.route.model.model_copy(update={"label": run.model})
    job = asking_job(session, Questions(corpus, run.asking, session.templates), model, grading, sender=outbox)
    if job.run.id == run.id or not job.asked:
        return job
    session.progress.say(
        f"Warning: run {run.id} was exported under other prompts. Its answers are read as they were asked, "
        "but exporting again starts a new run."
        + " Quotes are checked against the sources as they would be shown today."
        * (run.asking.condition != "raw" or run.asking.evidence == "search")
    )
    for slot in store.runs.slots(run, errors=False):
        for key in store.runs.attempt(run, slot)[0].calls:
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
            request = Request(earlier, form.response_format)
            if len(earlier) == len(messages) and self.key(request, salt) == key:
                return await super().ask(self.exported.pop(key), form, salt=salt)
        raise NotYetError


def require_format(route: Route) -> None:
    """Raise InputError unless batch files can be written for the model's provider."""
    if route.provider not in LIMITS:
        raise InputError(
            f"batch files can be written for {', '.join(LIMITS)}, but not for {route.model.shown_name}, "
            "whose batch service has another format or none. For one that takes OpenAI's, use "
            "-m openai/NAME with its --api-base."
        )


def request_line(route: Route, request: Request, key: str, refused: set[str]) -> dict[str, Any]:
    """Return a request in the batch format of its provider, without the refused parameters."""
    sent = parameters.for_provider(route, parameters.without(request.parameters(route), refused))
    try:
        body = parameters.translated(route, sent)
    except RequestError as error:
        raise InputError(f"{route.model.shown_name} would refuse every request: {error}") from None
    body = {"model": route.remote_name, "messages": sent["messages"], **body, **body.get("extra_body", {})}
    body, url = parameters.without(body, {"stream", "json_mode", "extra_body"}), "/v1/chat/completions"
    if route.provider == "anthropic":
        if system := [message["content"] for message in body["messages"] if message["role"] == "system"]:
            body["system"] = "\n\n".join(system)
        body["messages"] = [message for message in body["messages"] if message["role"] != "system"]
        # Anthropic requires a limit. litellm sends 4,096 for a model that it does not list.
        return {"custom_id": key, "params": {"max_tokens": route.max_output_tokens or 4096, **body}}
    if route.uses_responses:
        body, url = parameters.for_responses(body), "/v1/responses"
    elif route.provider == "azure" or (route.provider == "openai" and not route.model.api_base):
        # OpenAI's reasoning models refuse the older name, and a batch has no second try.
        body = parameters.without(body, {"max_tokens"})
    return {"custom_id": key, "method": "POST", "url": url, "body": body}


def in_parts(route: Route, lines: Iterable[str]) -> Iterator[list[str]]:
    """Split lines of ASCII into files that the provider takes. With no lines, there is one empty file."""
    most_lines, most_bytes = LIMITS[route.provider]
    part, size = list[str](), 0
    for line in lines:
        if part and (len(part) == most_lines or size + len(line) > most_bytes):
            yield part
            part, size = [], 0
        part.append(line)
        size += len(line)
    yield part


def read_result(line: Mapping[str, Any], route: Route) -> Reply | RequestError:
    """Read one line of results, in OpenAI's format or Anthropic's. ValueError if it is not a result."""
    if not line.keys() & {"response", "error", "result"}:
        raise ValueError("it has no `response`, `result` or `error`; is this the file of requests?")
    try:
        envelope = line.get("response") or line.get("result") or {}
        # Some runners give the completion itself, without the envelope.
        body = envelope.get("body") or envelope.get("message") or envelope
        status, error = envelope.get("status_code"), line.get("error") or body.get("error")
    except AttributeError:
        raise ValueError("its `response` is not a chat completion") from None
    if error or status not in (200, None) or not is_completion(body):
        failure = RequestError.in_body(error or body, status)
        if failure.cause is Cause.POLICY:
            return failure.as_refusal()
        return RequestError(f"the batch service failed: {failure}", failure.cause)
    try:
        reply = read_completion(body)
    except RequestError as broken:
        return broken
    price = route.batch_price
    return reply.model_copy(update={"cost": price.of_reply(reply)}) if price else reply
