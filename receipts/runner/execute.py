"""Run jobs. Grading follows the answers through a queue, so a slow judge never holds up a call."""

import asyncio
from collections.abc import Iterator, Sequence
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
    await together(_Work(session, job).do() for job in jobs)
    for job, run in zip(jobs, runs, strict=True):
        seal_if_live(session.store, run)
        await store_control(session.store, run, job.judging.corpus)
    return runs


class _Work:
    """The asking and grading that one job still needs."""

    def __init__(self, session: Session, job: Job) -> None:
        self._session = session
        self._job = job
        self._runs = session.store.runs
        self._to_grade: asyncio.Queue[Slot | None] = asyncio.Queue()
        name = job.run.model + (f" ({job.run.variant})" if job.run.variant else "")
        self._asking_task, self._grading_task = f"Asking {name}", f"Grading {name}"

    async def do(self) -> None:
        job, progress = self._job, self._session.progress
        answered = set(self._runs.slots(job.run, errors=False))
        to_ask = [slot for slot in job.asked.slots if slot not in answered] if job.asked else []
        stored = set(self._runs.slots(job.run)) - set(to_ask)
        grades = self._runs.grades(job.run)
        graded = {slot for slot, grade in grades if job.judging.stands(job.run, slot, grade)}
        for slot in sorted(stored - graded):
            self._to_grade.put_nowait(slot)
        if job.asked:
            progress.start(self._asking_task, len(job.asked.slots), len(job.asked.slots) - len(to_ask))
        progress.start(self._grading_task, len(stored) + len(to_ask), len(stored & graded))
        grading = (self._grade() for _ in range(job.judging.workers))
        await together([self._ask_all(to_ask), *grading])

    async def _ask_all(self, slots: Sequence[Slot]) -> None:
        if asked := self._job.asked:
            waiting = iter(slots)
            await together(self._ask(asked, waiting) for _ in range(asked.workers))
        for _ in range(self._job.judging.workers):
            self._to_grade.put_nowait(None)

    async def _ask(self, asked: Asked, slots: Iterator[Slot]) -> None:
        with self._session.until_stopped():
            for slot in slots:
                with suppress(NotYetError):
                    self._runs.put_attempt(self._job.run, *await answer(asked.client, asked.questions, slot))
                    self._to_grade.put_nowait(slot)
                    self._session.progress.advance(self._asking_task)
                # A stored reply never waits, and Ctrl-C must still get its turn.
                await asyncio.sleep(0)

    async def _grade(self) -> None:
        run = self._job.run
        while slot := await self._to_grade.get():
            attempt, context = self._runs.attempt(run, slot)
            graded = await self._job.judging.grade(run, attempt, context)
            with self._session.store.connection.transaction():
                # Another copy of the run may since have replaced an error with an answer, and graded that.
                is_error = attempt.failure and attempt.failure.is_error
                if not is_error or self._runs.attempt(run, slot)[0] == attempt:
                    self._runs.put_grade(run, slot, graded.grade, graded.cited)
            self._session.progress.advance(self._grading_task)
            await asyncio.sleep(0)
