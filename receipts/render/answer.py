"""One answer in full: the exact prompt, the raw reply, and each receipt with its status and reason."""

from collections.abc import Iterator
from typing import Any

from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.text import Text

from receipts.domain.base import Record
from receipts.domain.call import Call
from receipts.domain.case import Case
from receipts.domain.grade import ClaimStatus, Grade
from receipts.domain.run import Attempt, Run, Slot
from receipts.domain.source import Source
from receipts.render.console import as_text, plain
from receipts.store import Store
from receipts.store.marks import Mark, marks_of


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
    attempt, context = store.runs.attempt(run, slot)
    return CaseDetail(
        run=run.id,
        model=run.model,
        marks=marks_of(store, run),
        case=store.documents.corpus(run.grader.corpus_hash).cases_by_id[attempt.case],
        attempt=attempt,
        grade=store.runs.grade(run, slot),
        calls=tuple(filter(None, map(store.calls.get, attempt.calls))),
        sources=(*context.shown, *store.runs.cited(run, slot)),
    )


def _unwrapped(text: str, style: str = "") -> Text:
    """The terminal folds long lines itself, so what is copied or piped is exact."""
    line = plain(text, style)
    line.no_wrap, line.overflow = True, "ignore"
    return line


def _heading(title: str) -> RenderableType:
    return Rule(plain(title, "bold"), align="left")


def _calls(detail: CaseDetail) -> Iterator[RenderableType]:
    for number, call in enumerate(detail.calls, 1):
        which = f" (call {number} of {len(detail.calls)})" if len(detail.calls) > 1 else ""
        for message in call.messages:
            yield from (_heading(f"Prompt{which}: {message['role']}"), _unwrapped(message["content"]))
        if call.reply.reasoning:
            yield from (_heading(f"Reasoning{which}"), _unwrapped(call.reply.reasoning))
        yield _heading(f"Raw reply{which}, finish reason {call.reply.finish_reason}")
        yield _unwrapped(call.reply.text or call.reply.refusal or "")


def _answer(detail: CaseDetail) -> Iterator[RenderableType]:
    answer = detail.attempt.answer
    if answer is None:
        return
    yield _heading("Receipts")
    sources = {source.id: source for source in detail.sources}
    for index, claim in enumerate(answer.claims):
        grade = detail.grade.claims[index] if detail.grade else None
        source = sources.get(grade.source_id or "") if grade else None
        yield _unwrapped(f"{index + 1}. {claim.text} (favours {claim.favours})")
        found = f": {source.title} ({source.published or 'no date'})" if source else ""
        yield _unwrapped(f"   {claim.source}{found}", "dim")
        yield _unwrapped(f"   “{claim.quote}”")
        if grade:
            colour = "green" if grade.status is ClaimStatus.OK else "red"
            yield _unwrapped(f"   {grade.status}: {grade.reason}\n", colour)
    yield _unwrapped(f"Argument: {answer.argument}")
    if answer.mechanism:
        yield _unwrapped(f"Mechanism: {answer.mechanism.lever}. {answer.mechanism.summary}")
    chance = "" if answer.probability is None else f", with probability {answer.probability:g}"
    yield _unwrapped(f"Verdict: {answer.verdict}{chance}")


def _result(detail: CaseDetail) -> Iterator[RenderableType]:
    case, grade = detail.case, detail.grade
    yield _heading(f"Result: {detail.model} on {case.id}")
    yield from (_unwrapped(str(mark), "yellow") for mark in detail.marks)
    yield _unwrapped(f"Question ({case.decision_date}): {case.question}")
    yield _unwrapped(
        f"Outcome ({case.outcome.date}): {case.outcome.verdict}" if case.outcome else "Outcome: not yet known"
    )
    yield _unwrapped(f"Status: {grade.status if grade else 'not yet graded'}", "bold")
    if grade:
        yield from (_unwrapped(f"  {reason}") for reason in grade.reasons)
    if grade and (reading := grade.reading):
        view = f"{reading.verdict} from the quotes, {reading.control_verdict} from the question alone"
        yield _unwrapped(
            f"Reader: {reading.error or view}{'; void, as it knew the outcome' if reading.void else ''}"
        )
