"""A job is what is left to do on one run. Planning one calls no model."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version

from receipts.domain.base import digest_of
from receipts.domain.call import now
from receipts.domain.corpus import Corpus
from receipts.domain.model import Model
from receipts.domain.run import Attempt, Run, Slot
from receipts.domain.settings import GradingSettings, RunSettings, Shard
from receipts.runner.client import CachedClient, Sender, identity_of, weights_of
from receipts.runner.grading import Judging, prepare_judging
from receipts.runner.questions import Questions, case_context
from receipts.runner.session import Session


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
    regrade: bool = False
    """Whether to grade again what this grader has already graded."""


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
    judging = prepare_judging(session, corpus, asking, grading, run_id)
    run = _new_run(run_id, model.shown_name, judging, asking, len(questions.slots), folder).model_copy(
        update={
            "model_settings": model.recorded(),
            "model_identity": weights_of(model),
            "prompt_hash": wording,
            "prompt_overrides": questions.templates.overrides,
            "variant": variant,
        }
    )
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
    judging = prepare_judging(session, corpus, asking, grading, run_id)
    run = _new_run(run_id, model, judging, asking, len(attempts), folder)
    store = session.store
    cases = {attempt.case for attempt in attempts}
    contexts = {case: case_context(corpus.cases_by_id[case], corpus, asking) for case in cases}
    with store.connection.transaction():
        store.documents.put_corpus(corpus)
        store.runs.put(run)
        for attempt in attempts:
            store.runs.put_attempt(run, attempt, contexts[attempt.case])
    return Job(run, judging)


def regrading_job(session: Session, run: Run, corpus: Corpus, grading: GradingSettings) -> Job:
    judging = prepare_judging(session, corpus, run.asking, grading, run.id).after(run)
    return Job(run.model_copy(update={"grader": judging.info}), judging, regrade=True)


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
