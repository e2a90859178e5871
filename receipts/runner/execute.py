"""Run jobs. Grading follows the answers through a queue, so a slow judge never holds up a call."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from receipts.domain.run import Run, Slot
from receipts.runner.answering import answer
from receipts.runner.control import store_control
from receipts.runner.jobs import Asked, Job
from receipts.runner.loop import together
from receipts.runner.seal import seal_if_live
from receipts.runner.session import Session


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
    """Do the asking and grading that one job still needs."""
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
                if (
                    not (attempt.failure and attempt.failure.is_error)
                    or runs.attempt(run, slot)[0] == attempt
                ):
                    runs.put_grade(run, slot, found.grade, found.cited)
            progress.advance(f"Grading {name}")
            await asyncio.sleep(0)

    if asked:
        progress.start(f"Asking {name}", len(asked.slots), len(asked.slots) - len(to_ask))
    progress.start(f"Grading {name}", len(stored) + len(to_ask), len(stored & graded))
    await together([ask_all(), *(grade() for _ in range(job.judging.workers))])
