"""Plan what is left to do on a run, which calls no model, and then do it."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from operator import attrgetter
from typing import Any

from receipts.audit.conditions import apply_condition
from receipts.domain.base import digest_of
from receipts.domain.call import now
from receipts.domain.corpus import Corpus
from receipts.domain.model import Model
from receipts.domain.run import Attempt, GraderInfo, Run, Slot
from receipts.domain.settings import NO_JUDGE, GradingSettings, RunSettings, Shard
from receipts.grading.grader import has_checks, is_provisional, judge_version
from receipts.runner.answering import Asked, answer
from receipts.runner.client import Sender, identity_of, weights_of
from receipts.runner.control import store_control
from receipts.runner.exported import ExportedRun
from receipts.runner.grading import Judging, judging_models, prepare_judging
from receipts.runner.loop import together
from receipts.runner.questions import Questions, case_context
from receipts.runner.regrading import replaying
from receipts.runner.seal import seal_if_live
from receipts.runner.session import Session
from receipts.sources.resolver import Services
from receipts.store import Store
from receipts.store.store import put_mark
from receipts.text.display import counted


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
    sender: Sender | None = None,
) -> Job:
    """Plan a model's run. `sender` replaces the live connection, and `folder` is where the corpus is."""
    questions = questions.for_model(model)
    corpus, asking = questions.corpus, questions.asking
    variant = questions.variant.name if questions.variant else None
    prompts = (corpus.digest, asking.digest(), questions.prompt.digest, questions.digest, variant)
    identity = (identity_of(model), model.shown_name, *prompts)
    setup = {
        "model": model.shown_name,
        "model_settings": model.recorded(),
        "model_identity": weights_of(model),
        "corpus_folder": folder,
        "prompt_hash": questions.prompt.digest,
        "prompt_overrides": questions.templates.overrides,
        "variant": variant,
    }
    job = _new_job(session, identity, corpus, asking, grading, planned=len(questions.slots), **setup)
    warn_before_calls(session, job.run, questions)
    slots = [slot for place, slot in enumerate(questions.slots) if shard is None or shard.holds(place)]
    client = session.client(model, corpus.info, job.run.id, "answer", sender)
    # Spare workers keep the connections busy while others wait to retry.
    return replace(job, asked=Asked(questions, client, slots, 2 * model.concurrency))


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
    identity = (model, corpus.digest, asking.digest(), contents)
    setup = {"model": model, "planned": len(attempts), "corpus_folder": folder}
    job = _new_job(session, identity, corpus, asking, grading, **setup)
    return _stored(session, job, ((each, ()) for each in attempts))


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
    grading, identity = _unjudged(grading) if replay else grading, (corpus.digest, exported.digest())
    setup = {name: getattr(exported, name) for name in ("model", "model_settings", "prompt_hash", "planned")}
    job = _new_job(session, identity, corpus, exported.settings, grading, corpus_folder=folder, **setup)
    if replay:
        original = GraderInfo(version=exported.grader_version, settings=exported.grading, corpus_hash="")
        job = _graded_by(job.run, replaying(job.judging, original, exported.rulings().get))
    run = _stored(session, job, ((each.attempt(), each.found) for each in exported.answers)).run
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
            session.require_allowed(corpus.info, service.web.address, "--online")
    judging = prepare_judging(session, corpus, run.asking, grading, run.id)
    if replay:
        judging = replaying(judging, run.grader, lambda slot: session.store.runs.grade(run, slot))
    job = _graded_by(run, judging)
    warn_before_calls(session, job.run)
    return job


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


def _graded_by(run: Run, judging: Judging) -> Job:
    return Job(run.model_copy(update={"grader": judging.info}), judging)


def _new_job(
    session: Session,
    key: Sequence[object],
    corpus: Corpus,
    asking: RunSettings,
    grading: GradingSettings,
    **setup: Any,
) -> Job:
    """Return the job of the run whose id is a digest of `key`. `setup` has the rest of its fields."""
    # The letter stops a spreadsheet from reading an id as a number.
    run_id = "r" + digest_of(*key)[:11]
    judging = prepare_judging(session, corpus, asking, grading, run_id)
    setup |= {"corpus": corpus.info.name, "corpus_hash": corpus.digest, "asking": asking}
    setup |= {"created_at": now(), "receipts_version": version("receipts-test")}
    return Job(Run(id=run_id, grader=judging.info, **setup), judging)


def warn_before_calls(session: Session, run: Run, questions: Questions | None = None) -> None:
    """Give the warnings about a run's job. Call it before the run is stored under its new grader."""
    for warning in () if run.variant else _warnings(session.store, run, questions):
        session.progress.say(f"Warning: {warning}")


def _warnings(store: Store, run: Run, questions: Questions | None) -> Iterator[str]:
    runs, grader = store.runs.all(), run.grader
    has_model_judge = "judge" in judging_models(grader.settings)
    if judges_itself(run):
        name = grader.settings.judge.name
        yield f"{name} is judging its own answers, which may flatter them. Prefer another --judge."
    if has_model_judge and is_provisional(grader):
        yield (
            "your templates are for judging claim by claim, so the case as a whole is not judged and the "
            "result is provisional. For the whole test, override judge/answer_system.j2 instead."
        )
    if before := next((each.grader for each in runs if each.id == run.id), None):
        is_same_judge = has_model_judge and before.settings.judge == grader.settings.judge
        if is_same_judge and judge_version(before) != judge_version(grader):
            yield (
                f"the judge's prompt has changed since run {run.id} was graded, so judging will be paid for "
                f"again. `receipts regrade {run.id} --dry-run` gives the price."
            )
        if has_checks(before) and not has_checks(grader):
            yield f"run {run.id} is now graded without the checks that it had. To keep them, pass checks=."
    elif questions:
        # This would have resumed one of these runs, but for a prompt that now reads differently.
        settings = attrgetter("model", "model_settings", "corpus_hash", "asking")
        alike = (each for each in runs if settings(each) == settings(run))
        earlier = [each for each in alike if store.runs.slots(each, errors=False)]
        if earlier and (changed := _count_changed(store, earlier[-1], questions)):
            yield (
                f"the answer prompt has changed since run {earlier[-1].id} of {run.model}, so this is a new "
                f"run, and {counted(changed, 'stored answer')} will be asked and paid for again. To keep "
                f"those instead, stop now and use `receipts regrade {earlier[-1].id}`."
            )


def _count_changed(store: Store, run: Run, questions: Questions) -> int:
    """Count a run's answers whose messages would be different today."""
    changed = 0
    for slot in store.runs.slots(run, errors=False):
        attempt, found = store.runs.attempt(run, slot)
        sent = [list(call.messages) for key in attempt.calls if (call := store.calls.get(key))]
        today = questions.messages(found if questions.searcher else questions.context(slot))
        changed += bool(sent) and today not in sent
    return changed


def judges_itself(run: Run) -> bool:
    """Return whether a run's judge is the model that answered, through whichever provider."""
    judge = judging_models(run.grader.settings).get("judge")
    answerer = run.model_settings.name if run.model_settings else run.model
    return judge is not None and judge.name.split("/")[-1].casefold() == answerer.split("/")[-1].casefold()


class NotYetError(Exception):
    """The reply will come later, from a batch service. The case is left unanswered."""


async def execute(session: Session, jobs: Sequence[Job]) -> list[Run]:
    """Ask and grade whatever is not already stored. `session.stops` says why any work was left undone."""
    runs = []
    for job in jobs:
        session.store.documents.put_corpus(job.judging.corpus)
        runs.append(session.store.runs.put(job.run))
    await together(_work(session, job) for job in jobs)
    for job, run in zip(jobs, runs, strict=True):
        seal_if_live(session.store, run)
        await store_control(session.store, run, job.judging.corpus)
    return runs


async def _work(session: Session, job: Job) -> None:
    """Ask and grade one job. Grading follows through a queue, so a slow judge never holds up a call."""
    run, runs, progress, asked = job.run, session.store.runs, session.progress, job.asked
    name = run.model + (f" ({run.variant})" if run.variant else "")
    answered = set(runs.slots(run, errors=False))
    to_ask = [slot for slot in asked.slots if slot not in answered] if asked else []
    stored = set(runs.slots(run)) - set(to_ask)
    graded = {slot for slot, grade in runs.grades(run) if job.judging.stands(run, slot, grade)}
    to_grade, unasked = asyncio.Queue[Slot | None](), iter(to_ask)
    for slot in sorted(stored - graded):
        to_grade.put_nowait(slot)

    async def ask(asked: Asked) -> None:
        with session.until_stopped():
            for slot in unasked:
                with suppress(NotYetError):
                    runs.put_attempt(run, *await answer(asked.client, asked.questions, slot))
                    to_grade.put_nowait(slot)
                    progress.advance(f"Asking {name}")
                # A stored reply never waits, and Ctrl-C must still get its turn.
                await asyncio.sleep(0)

    async def ask_all() -> None:
        if asked:
            await together(ask(asked) for _ in range(asked.workers))
        for _ in range(job.judging.workers):
            to_grade.put_nowait(None)

    async def grade() -> None:
        while slot := await to_grade.get():
            attempt, context = runs.attempt(run, slot)
            found = await job.judging.grade(run, attempt, context)
            with session.store.connection.transaction():
                # Another copy of the run may since have replaced an error with an answer, and graded that.
                is_error = attempt.failure and attempt.failure.is_error
                if not is_error or runs.attempt(run, slot)[0] == attempt:
                    runs.put_grade(run, slot, found.grade, found.cited)
            progress.advance(f"Grading {name}")
            await asyncio.sleep(0)

    if asked:
        progress.start(f"Asking {name}", len(asked.slots), len(asked.slots) - len(to_ask))
    progress.start(f"Grading {name}", len(stored) + len(to_ask), len(stored & graded))
    await together([ask_all(), *(grade() for _ in range(job.judging.workers))])
