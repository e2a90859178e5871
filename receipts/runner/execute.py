"""Do jobs. Grading follows the answers through a queue, so a slow judge never holds up a call."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress

from receipts.domain.context import CaseContext
from receipts.domain.run import Attempt, Run, Slot
from receipts.grading.grader import Graded
from receipts.runner.answering import PendingRequest, answer
from receipts.runner.backlog import BATCH, Backlog
from receipts.runner.jobs import Asked, Job
from receipts.runner.loop import together
from receipts.runner.questions import Questions
from receipts.runner.seal import seal_if_live
from receipts.runner.session import Session

_MOST_AT_HAND = 8 * BATCH
"""When a slow judge falls further behind than this, answers wait for it in the database alone."""


class NotYetError(Exception):
    """The reply will come later, from a batch service. The case is left unanswered."""


async def execute(session: Session, jobs: Sequence[Job]) -> list[Run]:
    """Whatever is already stored is not done again. Work that was stopped is told in `session.stops`."""
    runs = []
    for job in jobs:
        session.store.documents.put_corpus(job.judging.corpus)
        runs.append(session.store.runs.put(job.run))
    await together(_Work(session, job).do() for job in jobs)
    for run in runs:
        seal_if_live(session.store, run)
    return runs


class _Work:
    """Each step but the call is taken for many answers in a row, which takes less CPU.

    Only what can be made again for nothing waits for that: a reply is stored the moment it arrives.
    """

    def __init__(self, session: Session, job: Job) -> None:
        self._session = session
        self._job = job
        self._runs = session.store.runs
        self._answers = Backlog(self._store_answers)
        self._grades = Backlog(self._store_grades)
        self._to_grade: asyncio.Queue[Slot | None] = asyncio.Queue()
        self._at_hand: dict[Slot, tuple[Attempt, CaseContext]] = {}
        name = job.run.model + (f" ({job.run.variant})" if job.run.variant else "")
        self._asking_task, self._grading_task = f"Asking {name}", f"Grading {name}"

    async def do(self) -> None:
        job, progress = self._job, self._session.progress
        answered = set(self._runs.slots(job.run, errors=False))
        to_ask = [slot for slot in job.asked.slots if slot not in answered] if job.asked else []
        stored = set(self._runs.slots(job.run)) - set(to_ask)
        graded = (
            set()
            if job.regrade
            else {
                slot for slot, grade in self._runs.grades(job.run) if job.judging.stands(job.run, slot, grade)
            }
        )
        for slot in sorted(stored - graded):
            self._to_grade.put_nowait(slot)
        if job.asked:
            progress.start(self._asking_task, len(job.asked.slots), len(job.asked.slots) - len(to_ask))
        progress.start(self._grading_task, len(stored) + len(to_ask), len(stored & graded))
        grading = (self._grade() for _ in range(job.judging.workers))
        await self._grades.during(together([self._ask_all(to_ask), *grading]))

    async def _ask_all(self, slots: Sequence[Slot]) -> None:
        if asked := self._job.asked:
            pending = _pending(asked.questions, slots)
            await self._answers.during(together(self._ask(asked, pending) for _ in range(asked.workers)))
        for _ in range(self._job.judging.workers):
            self._to_grade.put_nowait(None)

    async def _ask(self, asked: Asked, questions: Iterator[PendingRequest]) -> None:
        with self._session.until_stopped():
            for pending in questions:
                with suppress(NotYetError):
                    self._answers.add(await answer(asked.client, asked.questions, pending))
                    self._session.progress.advance(self._asking_task)
                # A stored reply never waits, and Ctrl-C must still get its turn.
                await asyncio.sleep(0)

    def _store_answers(self, answers: Sequence[tuple[Attempt, CaseContext]]) -> None:
        with self._session.store.connection.transaction():
            taken = [self._runs.put_attempt(self._job.run, *each) for each in answers]
        for (attempt, context), is_stored in zip(answers, taken, strict=True):
            if is_stored and len(self._at_hand) < _MOST_AT_HAND:
                self._at_hand[attempt.slot] = attempt, context
            self._to_grade.put_nowait(attempt.slot)

    async def _grade(self) -> None:
        run = self._job.run
        while slot := await self._to_grade.get():
            attempt, context = (
                self._at_hand.pop(slot) if slot in self._at_hand else self._runs.attempt(run, slot)
            )
            self._grades.add((attempt, await self._job.judging.grade(run, attempt, context)))
            self._session.progress.advance(self._grading_task)
            await asyncio.sleep(0)

    def _store_grades(self, grades: Sequence[tuple[Attempt, Graded]]) -> None:
        run = self._job.run
        with self._session.store.connection.transaction():
            for attempt, graded in grades:
                # Another copy of the run may since have replaced an error with an answer, and graded that.
                is_error = attempt.failure and attempt.failure.is_error
                if not is_error or self._runs.attempt(run, attempt.slot)[0] == attempt:
                    self._runs.put_grade(run, attempt.slot, graded.grade, graded.cited)


def _pending(questions: Questions, slots: Sequence[Slot]) -> Iterator[PendingRequest]:
    for start in range(0, len(slots), BATCH):
        yield from [PendingRequest.of(questions, slot) for slot in slots[start : start + BATCH]]
