"""Audit the exact messages for a case: its own text, the wording round it and the worked examples."""

from collections.abc import Iterator, Sequence

from receipts.audit.cases import find_leaks
from receipts.audit.exposure import Exposures
from receipts.audit.identity import names_in
from receipts.domain.call import Message
from receipts.domain.case import Case
from receipts.domain.context import CaseContext
from receipts.domain.run import Passage
from receipts.rules.leaks import Leak, Part, one_for_each_passage, parts_of
from receipts.rules.prompts import read_part
from receipts.rules.subject import Subject

_OPENING = 80
"""A template may cut a source short, so a passage counts as sent if this much of it is."""


def audit_prompt(
    context: CaseContext, messages: Sequence[Message], examples: Sequence[Passage], exposures: Exposures
) -> list[Leak]:
    """Return a prompt's leaks, the worst first. What a template leaves out of the messages is no leak."""
    case, subject = context.case, Subject(context.case, context.vocabulary)
    sent = _unfenced("\n\n".join(message["content"] for message in messages))
    own = [part for part in parts_of(context) if _unfenced(part.text).strip() in sent]
    worked = [Part(f"example {number}", example.text) for number, example in enumerate(examples, 1)]
    wording = Part("the wording", _without(sent, [*worked, *own]))

    leaks = [
        leak
        for leak in find_leaks(context)
        if _unfenced(leak.part.text[slice(*leak.span)])[:_OPENING].strip() in sent
    ]
    leaks += _in_the_wording(wording, subject, exposures)
    for part, example in zip(worked, examples, strict=True):
        leaks += _shown_answer(part.place, example, case, exposures)
    # An example is bound to name things, and only this case's names matter there.
    leaks += (
        leak
        for leak in names_in([*own, wording, *worked], subject)
        if leak.kind == "name" or leak.part not in worked
    )
    return one_for_each_passage(leaks)


def _in_the_wording(wording: Part, subject: Subject, exposures: Exposures) -> Iterator[Leak]:
    """Every case gets the same wording, so a key in it leaks only the cases that it is the key to."""
    yield from read_part(wording, subject, "shared")
    for paragraph in filter(str.strip, wording.text.split("\n\n")):
        yield from _shown_answer(
            wording.place, Passage(route="memory", text=paragraph), subject.case, exposures
        )


def _shown_answer(place: str, passage: Passage, case: Case, exposures: Exposures) -> Iterator[Leak]:
    shown = (each.passage for each in exposures.shown_by(passage, case) if each.case == case.id)
    if words := next(shown, None):
        part, span = Part(place, words), (0, len(words))
        yield Leak(case.id, "severe", "outcome", part, span, "shows this case's answer")


def _without(sent: str, parts: Sequence[Part]) -> str:
    """Remove each part from a prompt where it last stands, since the case comes after the wording."""
    for text in sorted((_unfenced(part.text).strip() for part in parts), key=len, reverse=True):
        if text and text in sent:
            before, _, after = sent.rpartition(text)
            sent = f"{before}\n\n{after}"
    return sent


def _unfenced(text: str) -> str:
    return text.replace("<\\/", "</")
