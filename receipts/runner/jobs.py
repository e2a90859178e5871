"""A job is what is left to do on one run. Planning one calls no model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

from receipts.audit.conditions import apply_condition
from receipts.domain.base import digest_of
from receipts.domain.call import now
from receipts.domain.corpus import Corpus
from receipts.domain.hosts import require_allowed
from receipts.domain.model import Model
from receipts.domain.run import Attempt, GraderInfo, Run, Slot
from receipts.domain.settings import NO_JUDGE, GradingSettings, RunSettings, Shard
from receipts.runner.client import CachedClient, Sender, identity_of, weights_of
from receipts.runner.exported import ExportedRun
from receipts.runner.grading import Judging, prepare_judging
from receipts.runner.notices import warn_before_calls
from receipts.runner.questions import Questions, case_context
from receipts.runner.replay import replaying
from receipts.runner.session import Session
from receipts.sources.resolver import Services
from receipts.store.marks import put_mark


@dataclass(frozen=True)
class Asked:
    """The asking half of a job."""

    questions: Questions
    client: CachedClient
    slots: Sequence[Slot]
    workers: int


@dataclass(frozen=True)
class Job:
    """A run, with the way to grade it and, unless its answers are all given, to ask for them."""

    run: Run
    judging: Judging
    asked: Asked | None = None


def asking_job(
    session: Session,
    questions: Questions,
    model: Model,
    grading: GradingSettings,
    *,
    folder: str | None = None,
    shard: Shard | None = None,
    line: Sender | None = None,
) -> Job:
    """Plan a model's run. `line` replaces the live connection, and `folder` is where the corpus is."""
    questions = questions.for_model(model)
    corpus, asking = questions.corpus, questions.asking
    variant = questions.variant.name if questions.variant else None
    prompts = (corpus.digest, asking.digest(), questions.prompt.digest, questions.digest, variant)
    run_id = _run_id(identity_of(model), model.shown_name, *prompts)
    judging = judging_for(session, corpus, asking, grading, run_id)
    setup = {
        "model_settings": model.recorded(),
        "model_identity": weights_of(model),
        "prompt_hash": questions.prompt.digest,
        "prompt_overrides": questions.templates.overrides,
        "variant": variant,
    }
    run = _new_run(run_id, model.shown_name, judging, asking, len(questions.slots), folder, **setup)
    warn_before_calls(session, run, questions)
    slots = [slot for place, slot in enumerate(questions.slots) if shard is None or shard.holds(place)]
    client = session.client(model, corpus.info, run_id, "answer", line)
    # Spare workers keep the connections busy while others wait to retry.
    return Job(run, judging, Asked(questions, client, slots, 2 * model.concurrency))


def imported_job(
    session: Session,
    corpus: Corpus,
    model: str,
    attempts: Sequence[Attempt],
    asking: RunSettings,
    grading: GradingSettings,
    folder: str | None = None,
) -> Job:
    """Store answers made elsewhere, and plan their grading. Their order does not change the run's id."""
    contents = sorted(attempt.model_copy(update={"at": ""}).digest() for attempt in attempts)
    run_id = _run_id(model, corpus.digest, asking.digest(), contents)
    judging = judging_for(session, corpus, asking, grading, run_id)
    run = _new_run(run_id, model, judging, asking, len(attempts), folder)
    return _stored(session, Job(run, judging), ((each, ()) for each in attempts))


def export_job(
    session: Session,
    corpus: Corpus,
    exported: ExportedRun,
    grading: GradingSettings,
    folder: str | None,
    *,
    replay: bool,
) -> Job:
    """Store the answers of an export, and plan their grading: with its own rulings, if `replay`."""
    asking, run_id = exported.settings, _run_id(corpus.digest, exported.digest())
    judging = judging_for(session, corpus, asking, _unjudged(grading) if replay else grading, run_id)
    if replay:
        original = GraderInfo(version=exported.grader_version, settings=exported.grading, corpus_hash="")
        judging = replaying(judging, original, exported.rulings().get)
    setup = {"model_settings": exported.model_settings, "prompt_hash": exported.prompt_hash}
    run = _new_run(run_id, exported.model, judging, asking, exported.planned, folder, **setup)
    job = _stored(session, Job(run, judging), ((each.attempt(), each.found) for each in exported.answers))
    if not session.store.notes(run.id, (note := exported.note(run.id)).kind):
        session.store.add_note(note)
        for mark in exported.marks:
            put_mark(session.store, run, mark.label, mark.reason)
    return job


def regrading_job(
    session: Session, run: Run, corpus: Corpus, grading: GradingSettings, *, replay: bool = False
) -> Job:
    """Plan the grading of a stored run. With `replay`, its rulings stand and no judge is called."""
    grading = _unjudged(grading) if replay else grading
    # The corpus's folder may since have forbidden a host. `Session.client` does this check for models.
    for service in Services(online=True, info=corpus.info).by_scheme.values() if grading.online else ():
        if not service.refusal:
            require_allowed(session.current(corpus.info), service.web.address, "--online")
    judging = judging_for(session, corpus, run.asking, grading, run.id)
    if replay:
        judging = replaying(judging, run.grader, lambda slot: session.store.runs.grade(run, slot))
    job = Job(run.model_copy(update={"grader": judging.info}), judging)
    warn_before_calls(session, job.run)
    return job


def judging_for(
    session: Session, corpus: Corpus, asking: RunSettings, grading: GradingSettings, run_id: str
) -> Judging:
    """Return the judging that the settings ask for, with the user's own judge and checks."""
    own = {"judge": grading.own_judge, "checks": grading.checks}
    return prepare_judging(session, corpus, asking, grading, run_id, **own)


def _unjudged(grading: GradingSettings) -> GradingSettings:
    return grading.recorded().model_copy(update={"judge": Model(name=NO_JUDGE), "reader": None})


def _stored(session: Session, job: Job, answers: Iterable[tuple[Attempt, Sequence[str]]]) -> Job:
    """Store a job's run and its answers, each with the ids of any sources that its searches found."""
    corpus, asking = job.judging.corpus, job.run.asking
    warn_before_calls(session, job.run)
    with session.store.connection.transaction():
        session.store.documents.put_corpus(corpus)
        session.store.runs.put(job.run)
        for attempt, found in answers:
            context = case_context(corpus.cases_by_id[attempt.case], corpus, asking)
            if shown := tuple(corpus.sources[name] for name in found):
                context = apply_condition(replace(context, shown=shown), asking.condition)
            session.store.runs.put_attempt(job.run, attempt, context)
    return job


def _run_id(*parts: object) -> str:
    # The letter stops a spreadsheet from reading an id as a number.
    return "r" + digest_of(*parts)[:11]


def _new_run(
    name: str,
    model: str,
    judging: Judging,
    asking: RunSettings,
    planned: int,
    folder: str | None,
    **setup: Any,
) -> Run:
    return Run(
        id=name,
        model=model,
        corpus=judging.corpus.info.name,
        corpus_hash=judging.corpus.digest,
        corpus_folder=folder,
        asking=asking,
        grader=judging.info,
        planned=planned,
        created_at=now(),
        receipts_version=version("receipts-test"),
        **setup,
    )
