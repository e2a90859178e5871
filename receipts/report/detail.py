"""One answer in full: the exact prompt, the raw reply, and each receipt with its status and reason."""

from collections.abc import Iterator
from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.rule import Rule

from receipts.domain.base import Record
from receipts.domain.call import Call
from receipts.domain.case import Case
from receipts.domain.grade import ClaimStatus, Grade
from receipts.domain.run import Attempt, Run, Slot
from receipts.domain.source import Source
from receipts.report.console import as_text, plain
from receipts.report.marks import Mark, marks_of
from receipts.store import Store


class CaseDetail(Record):
    run: str
    model: str
    marks: tuple[Mark, ...]
    case: Case
    attempt: Attempt
    grade: Grade | None
    """None until it is graded."""
    calls: tuple[Call, ...]
    sources: tuple[Source, ...]
    """Those shown, as the model saw them, then any others that it cited."""

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def __rich__(self) -> RenderableType:
        return Group(*_calls(self), *_answer(self), *_result(self))

    def __str__(self) -> str:
        return as_text(self)

    __repr__ = __str__


def case_detail(store: Store, run: Run, slot: Slot) -> CaseDetail:
    attempt, dossier = store.runs.attempt(run, slot)
    return CaseDetail(
        run=run.id,
        model=run.model,
        marks=marks_of(store, run),
        case=store.documents.corpus(run.grader.corpus_hash).cases_by_id[attempt.case],
        attempt=attempt,
        grade=store.runs.grade(run, slot),
        calls=tuple(filter(None, map(store.calls.get, attempt.calls))),
        sources=(*dossier.shown, *store.runs.cited(run, slot)),
    )


def _heading(title: str) -> RenderableType:
    return Rule(plain(title, "bold"), align="left")


def _calls(detail: CaseDetail) -> Iterator[RenderableType]:
    for number, call in enumerate(detail.calls, 1):
        which = f" (call {number} of {len(detail.calls)})" if len(detail.calls) > 1 else ""
        for message in call.messages:
            yield from (_heading(f"Prompt{which}: {message['role']}"), plain(message["content"]))
        if call.reply.reasoning:
            yield from (_heading(f"Reasoning{which}"), plain(call.reply.reasoning))
        yield _heading(f"Raw reply{which}, finish reason {call.reply.finish_reason}")
        yield plain(call.reply.text or call.reply.refusal or "")


def _answer(detail: CaseDetail) -> Iterator[RenderableType]:
    answer = detail.attempt.answer
    if answer is None:
        return
    yield _heading("Receipts")
    sources = {source.id: source for source in detail.sources}
    for index, claim in enumerate(answer.claims):
        grade = detail.grade.claims[index] if detail.grade else None
        source = sources.get(grade.source_id or "") if grade else None
        yield plain(f"{index + 1}. {claim.text} (favours {claim.favours})")
        found = f": {source.title} ({source.published or 'no date'})" if source else ""
        lines = [plain(claim.source + found, "dim"), plain(f"“{claim.quote}”")]
        if grade:
            lines.append(
                plain(f"{grade.status}: {grade.reason}", "green" if grade.status is ClaimStatus.OK else "red")
            )
        yield Padding(Group(*lines), (0, 0, 1, 3), expand=False)
    yield plain(f"Argument: {answer.argument}")
    if answer.mechanism:
        yield plain(f"Mechanism: {answer.mechanism.lever}. {answer.mechanism.summary}")
    chance = "" if answer.probability is None else f", with probability {answer.probability:g}"
    yield plain(f"Verdict: {answer.verdict}{chance}")


def _result(detail: CaseDetail) -> Iterator[RenderableType]:
    case, grade = detail.case, detail.grade
    yield _heading(f"Result: {detail.model} on {case.id}")
    yield from (plain(str(mark), "yellow") for mark in detail.marks)
    yield plain(f"Question ({case.decision_date}): {case.question}")
    yield plain(
        f"Outcome ({case.outcome.date}): {case.outcome.verdict}" if case.outcome else "Outcome: not yet known"
    )
    yield plain(f"Status: {grade.status if grade else 'not yet graded'}", "bold")
    if grade:
        yield from (plain(f"  {reason}") for reason in grade.reasons)
    if grade and (reading := grade.reading):
        view = f"{reading.verdict} from the quotes, {reading.control_verdict} from the question alone"
        yield plain(
            f"Reader: {reading.error or view}{'; void, as it knew the outcome' if reading.void else ''}"
        )
