"""A job is what is left to do on one run. Planning one calls no model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from receipts.audit.conditions import apply_condition
from receipts.corpus.info import read_info
from receipts.domain.base import digest_of
from receipts.domain.call import now
from receipts.domain.corpus import Corpus
from receipts.domain.errors import Fault, FaultyInputError
from receipts.domain.hosts import allows, require_allowed
from receipts.domain.model import Model
from receipts.domain.run import Attempt, GraderInfo, Run, Slot
from receipts.domain.settings import NO_JUDGE, GradingSettings, RunSettings, Shard
from receipts.files.text import find_file
from receipts.runner.client import CachedClient, Sender, identity_of, weights_of
from receipts.runner.exported import ExportedRun
from receipts.runner.grading import Judging, judging_models, prepare_judging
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
    wording = questions.prompt.digest
    run_id = _run_id(
        identity_of(model),
        model.shown_name,
        corpus.digest,
        asking.digest(),
        wording,
        questions.digest,
        variant,
    )
    judging = judging_for(session, corpus, asking, grading, run_id)
    run = _new_run(run_id, model.shown_name, judging, asking, len(questions.slots), folder).model_copy(
        update={
            "model_settings": model.recorded(),
            "model_identity": weights_of(model),
            "prompt_hash": wording,
            "prompt_overrides": questions.templates.overrides,
            "variant": variant,
        }
    )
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
    run = _new_run(run_id, exported.model, judging, asking, exported.planned, folder).model_copy(
        update={"model_settings": exported.model_settings, "prompt_hash": exported.prompt_hash}
    )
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
    _require_current_hosts(session, run, corpus, grading)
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


def _require_current_hosts(session: Session, run: Run, stored: Corpus, grading: GradingSettings) -> None:
    """Refuse a host that the corpus allowed when the run was made, but that its folder now forbids."""
    models = judging_models(grading).values()
    file = find_file(Path(run.corpus_folder), "corpus.toml") if run.corpus_folder else None
    if file is None or not (models or grading.online):
        return
    faults: list[Fault] = []
    if (info := read_info(file, run.corpus, faults)) is None:
        raise FaultyInputError("nothing was sent, because the file that lists the allowed hosts", faults)
    for model in models:
        session.check(model, info, needs_key=False)
    for service in Services(online=True).by_scheme.values() if grading.online else ():
        if allows(stored.info, service.web.address):
            require_allowed(info, service.web.address, "--online")


def _run_id(*parts: object) -> str:
    # The letter stops a spreadsheet from reading an id as a number.
    return "r" + digest_of(*parts)[:11]


def _new_run(
    run_id: str, model: str, judging: Judging, asking: RunSettings, planned: int, folder: str | None
) -> Run:
    return Run(
        id=run_id,
        model=model,
        corpus=judging.corpus.info.name,
        corpus_hash=judging.corpus.digest,
        corpus_folder=folder,
        asking=asking,
        grader=judging.info,
        planned=planned,
        created_at=now(),
        receipts_version=version("receipts-test"),
    )
