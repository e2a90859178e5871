"""Print one answer in full, as `show` does: the result, the receipts and, on request, the prompt."""

from collections.abc import Iterable, Iterator

from pydantic import Field
from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.text import Text

from receipts.domain.call import Call, Message
from receipts.domain.corpus import Case, Corpus, Source
from receipts.domain.grade import Bearing, CaseStatus, ClaimGrade, ClaimStatus, Grade, ProseGrade
from receipts.domain.run import Attempt
from receipts.render.console import Presented, plain
from receipts.render.summary import Sign
from receipts.render.wording import share, spoken
from receipts.store.store import Mark
from receipts.text.passages import pages_of

_BEARINGS = {Bearing.FOR: "supports", Bearing.AGAINST: "counts against", Bearing.NONE: "has no bearing on"}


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
    pages: tuple[str | None, ...] = ()
    """For each claim, the page of its quote, such as "p. 3", if its source has pages."""
    signs: tuple[Sign, ...] = ()
    """The leaks and signs of memory that audits and probes found on this case."""
    provisional: bool = False
    with_prompt: bool = Field(default=False, exclude=True)
    """Whether the printed form ends with the prompt and the raw reply. The JSON always has them."""

    def __rich__(self) -> RenderableType:
        hint = [_line("\nAdd --prompt for the exact prompt and the raw reply.", "dim")]
        return Group(*self._result(), *self._receipts(), *(self._exchange() if self.with_prompt else hint))

    def _result(self) -> Iterator[RenderableType]:
        case, answer, grade = self.case, self.attempt.answer, self.grade
        status = spoken(grade.status) if grade else "not yet graded"
        caution = " (provisional: the case was not judged)" if self.provisional else ""
        yield _line(f"{self.model} on {case.id}: {status}{caution}", "bold")
        yield from (_line(str(mark), "yellow") for mark in self.marks)
        if answer:
            chance = "" if answer.probability is None else f", {share(answer.probability)} sure"
            yield _line(f"Verdict: {'not yet knowable' if answer.abstains else answer.verdict}{chance}")
        outcome = f"{case.outcome.verdict} ({case.outcome.date})" if case.outcome else "not yet known"
        yield _line(f"Outcome: {outcome}")
        yield _line(f"Question ({case.decision_date}): {case.question}")
        if grade:
            yield from (_line(f"! {finding}", "yellow") for finding in answer_findings(grade))
        yield from (_line(f"! {sign.kind.capitalize()}: {sign.text}", "yellow") for sign in self.signs)

    def _receipts(self) -> Iterator[RenderableType]:
        if (answer := self.attempt.answer) is None:
            return
        yield _heading("Receipts")
        sources = {source.id: source for source in self.sources}
        for index, claim in enumerate(answer.claims):
            grade = self.grade.claims[index] if self.grade else None
            source = sources.get(grade.source_id or "") if grade else None
            found = f": {source.title} ({source.published or 'no date'})" if source else ""
            yield _line(f"{index + 1}. {claim.text} (favours {claim.favours})")
            yield _line(f"   “{claim.quote}”")
            page = f", {self.pages[index]}" if grade and self.pages[index] else ""
            yield _line(f"   {claim.source}{found}{page}", "dim")
            if grade:
                colour = "green" if grade.status is ClaimStatus.OK else "red"
                yield _line(f"   {spoken(grade.status)}: {grade.reason}", colour)
                yield from (_line(f"   {remark}", "dim") for remark in claim_remarks(grade))
            yield ""
        yield _line(f"Argument: {answer.argument}")
        if answer.mechanism:
            yield _line(f"Mechanism: {answer.mechanism.lever}. {answer.mechanism.summary}")

    def _exchange(self) -> Iterator[RenderableType]:
        for number, call in enumerate(self.calls, 1):
            which = f" (call {number} of {len(self.calls)})" if len(self.calls) > 1 else ""
            yield from _prompt(call.messages, which)
            if call.reply.reasoning:
                yield from (_heading(f"Reasoning{which}"), _line(call.reply.reasoning))
            yield _heading(f"Raw reply{which}, finish reason {call.reply.finish_reason}")
            yield _line(call.reply.text or call.reply.refusal or "")
        if not self.calls:
            yield from _prompt(self.attempt.unanswered, "")
            yield _line(f"\n{no_reply(self.attempt)}", "dim")


def answer_findings(grade: Grade) -> Iterator[str]:
    """Yield what the checks, the judge and the reader found about an answer as a whole."""
    if grade.status is not CaseStatus.ABSTAINED:
        yield from grade.reasons
    if grade.prose:
        yield from _remarks(grade.prose)
    if (reading := grade.reading) and reading.error is not None:
        yield f"The reader could not be asked: {reading.error}"
    elif reading:
        view = "agrees" if reading.agrees else "disagrees"
        view = "knew the outcome without the quotes, so its view is void" if reading.void else view
        yield (
            f"The reader {view}. From the quotes that held it said {spoken(reading.verdict or 'nothing')}; "
            f"from the question alone, {spoken(reading.control_verdict or 'that it could not tell')}."
        )


def claim_remarks(grade: ClaimGrade) -> Iterator[str]:
    """Yield what was found about a claim besides its status and reason."""
    yield from _remarks(grade)
    if grade.bearing:
        yield f"In the judge's view it {_BEARINGS[grade.bearing]} the verdict."
    if grade.copied:
        yield "It merely copies its quote."


def quote_page(grade: ClaimGrade, corpus: Corpus, shown: Source | None) -> str | None:
    """Return the page of a claim's quote, given its source as the model saw it."""
    original = corpus.sources.get(grade.source_id or "")
    return pages_of(original, shown.text, grade.spans) if original and shown else None


def no_reply(attempt: Attempt) -> str:
    """Say why an answer has no call on record."""
    if attempt.failure and attempt.failure.is_error:
        return "No reply arrived."
    return "This answer was made elsewhere, so its prompt and raw reply are not on record."


def _remarks(grade: ClaimGrade | ProseGrade) -> Iterator[str]:
    if grade.words and grade.words not in grade.reason:
        yield f"The words at issue: “{grade.words}”"
    yield from (f"Noted, but not failed: {doubt}" for doubt in grade.doubts)
    if grade.overruled:
        yield f"A person overruled the judge, whose ruling was “{spoken(grade.overruled)}”."


def _line(text: str, style: str = "") -> Text:
    """Return a line that the terminal folds by itself, so that what is copied or piped is exact."""
    line = plain(text, style)
    line.no_wrap, line.overflow = True, "ignore"
    return line


def _heading(title: str) -> RenderableType:
    return Rule(plain(title, "bold"), align="left")


def _prompt(messages: Iterable[Message], which: str) -> Iterator[RenderableType]:
    for message in messages:
        yield from (_heading(f"Prompt{which}: {message['role']}"), _line(message["content"]))
