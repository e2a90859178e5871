"""One answer in full, as `show` prints it: the result, the receipts and, on request, the prompt."""

from collections.abc import Iterable, Iterator

from pydantic import Field
from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.text import Text

from receipts.domain.call import Call, Message
from receipts.domain.case import Case
from receipts.domain.grade import ClaimStatus, Grade
from receipts.domain.run import Attempt
from receipts.domain.source import Source
from receipts.render.console import plain
from receipts.render.result import Presented
from receipts.render.wording import share, spoken
from receipts.store.marks import Mark


class CaseDetail(Presented):
    """One stored answer, with its grade, its calls and its sources."""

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
    with_prompt: bool = Field(default=False, exclude=True)
    """Whether the printed form ends with the prompt and the raw reply. The JSON always has them."""

    def __rich__(self) -> RenderableType:
        hint = [_line("\nAdd --prompt for the exact prompt and the raw reply.", "dim")]
        return Group(*_result(self), *_receipts(self), *(_exchange(self) if self.with_prompt else hint))


def _line(text: str, style: str = "") -> Text:
    """Return a line that the terminal folds by itself, so that what is copied or piped is exact."""
    line = plain(text, style)
    line.no_wrap, line.overflow = True, "ignore"
    return line


def _heading(title: str) -> RenderableType:
    return Rule(plain(title, "bold"), align="left")


def _result(detail: CaseDetail) -> Iterator[RenderableType]:
    case, answer, grade = detail.case, detail.attempt.answer, detail.grade
    yield _line(f"{detail.model} on {case.id}: {spoken(grade.status) if grade else 'not yet graded'}", "bold")
    yield from (_line(str(mark), "yellow") for mark in detail.marks)
    if answer:
        chance = "" if answer.probability is None else f", {share(answer.probability)} sure"
        yield _line(f"Verdict: {'not yet knowable' if answer.abstains else answer.verdict}{chance}")
    outcome = f"{case.outcome.verdict} ({case.outcome.date})" if case.outcome else "not yet known"
    yield _line(f"Outcome: {outcome}")
    yield _line(f"Question ({case.decision_date}): {case.question}")
    if grade:
        yield from (_line(f"! {reason}", "yellow") for reason in grade.reasons)
    if grade and (reading := grade.reading):
        view = f"{reading.verdict} from the quotes, {reading.control_verdict} from the question alone"
        void = "; void, as it knew the outcome" if reading.void else ""
        yield _line(f"Reader: {reading.error or view}{void}")


def _receipts(detail: CaseDetail) -> Iterator[RenderableType]:
    if (answer := detail.attempt.answer) is None:
        return
    yield _heading("Receipts")
    sources = {source.id: source for source in detail.sources}
    for index, claim in enumerate(answer.claims):
        grade = detail.grade.claims[index] if detail.grade else None
        source = sources.get(grade.source_id or "") if grade else None
        found = f": {source.title} ({source.published or 'no date'})" if source else ""
        yield _line(f"{index + 1}. {claim.text} (favours {claim.favours})")
        yield _line(f"   “{claim.quote}”")
        yield _line(f"   {claim.source}{found}", "dim")
        if grade:
            colour = "green" if grade.status is ClaimStatus.OK else "red"
            yield _line(f"   {spoken(grade.status)}: {grade.reason}\n", colour)
    yield _line(f"Argument: {answer.argument}")
    if answer.mechanism:
        yield _line(f"Mechanism: {answer.mechanism.lever}. {answer.mechanism.summary}")


def _exchange(detail: CaseDetail) -> Iterator[RenderableType]:
    for number, call in enumerate(detail.calls, 1):
        which = f" (call {number} of {len(detail.calls)})" if len(detail.calls) > 1 else ""
        yield from _prompt(call.messages, which)
        if call.reply.reasoning:
            yield from (_heading(f"Reasoning{which}"), _line(call.reply.reasoning))
        yield _heading(f"Raw reply{which}, finish reason {call.reply.finish_reason}")
        yield _line(call.reply.text or call.reply.refusal or "")
    if not detail.calls:
        yield _line("\nNo reply is on record: the answer was made elsewhere, or the call failed.", "dim")


def _prompt(messages: Iterable[Message], which: str) -> Iterator[RenderableType]:
    for message in messages:
        yield from (_heading(f"Prompt{which}: {message['role']}"), _line(message["content"]))
