"""Ask a second model what verdict the quotes lead to, and whether it knows the outcome without them."""

from collections.abc import Sequence
from functools import partial

from pydantic import Field

from receipts.domain.base import Record
from receipts.domain.corpus import CaseContext
from receipts.domain.errors import UnavailableError
from receipts.domain.grade import Reading
from receipts.grading.judges import JudgeClient
from receipts.grading.model_judge import choice_form
from receipts.text.names import Masker, name_spans

CANNOT_TELL = "cannot_tell"


class ReaderReply(Record):
    verdict: str
    probability: float | None = Field(default=None, ge=0, le=1)
    remembered: bool = False
    """It says that it recognises the case, and recalls how it ended."""


async def ask_reader(
    reader: JudgeClient, context: CaseContext, quotes: Sequence[str], outcome: str
) -> Reading:
    """Put a proven answer's quotes to the reader, which is told neither its verdict nor the outcome."""
    masker, options = _masker(context), context.case.options
    form = choice_form(ReaderReply, verdict=[*options, CANNOT_TELL])
    ask = partial(
        reader.consult, "verdict", form, question=masker.mask(context.case.question), options=options
    )
    try:
        control = await ask(quotes=())
        # Sorted, so that not even their order comes from the answer.
        view = await ask(quotes=sorted(set(map(masker.mask, quotes))))
    except UnavailableError as error:
        return Reading(error=str(error))
    return Reading(
        verdict=None if view.verdict == CANNOT_TELL else view.verdict,
        probability=view.probability,
        control_verdict=None if control.verdict == CANNOT_TELL else control.verdict,
        control_probability=control.probability,
        agrees=view.verdict == outcome,
        void=needed_no_quotes(control, view, outcome, len(options)),
    )


def needed_no_quotes(control: ReaderReply, view: ReaderReply, outcome: str, options: int) -> bool:
    """Return whether the reader knew the outcome anyway: it was right without quotes, and not by a guess.

    A guess claims no memory, and is nearer to chance than to certainty. Even then, agreement counts only
    if the quotes made the reader surer.
    """
    if view.remembered and view.verdict == outcome:
        return True
    if control.verdict != outcome:
        return False
    if control.remembered or control.probability is None or control.probability >= (1 + 1 / options) / 2:
        return True
    return view.verdict == outcome and (view.probability or 0) <= control.probability


def _masker(context: CaseContext) -> Masker:
    """Return a masker for the case's names, except those in an option and those already masked."""
    case = context.case

    def stays(name: str) -> bool:
        return name.startswith("[") or any(name_spans(name, option) for option in case.options)

    entities = [entity for entity in case.entities if not any(map(stays, entity.names))]
    return Masker(entities, [case.question, *case.options, *(source.text for source in context.shown)])
