"""The audit of the exact messages for a case: its own text, the wording round it and the worked examples."""

from collections.abc import Iterator, Sequence

from receipts.audit.cues import checks_called_for
from receipts.audit.exposure import Exposures
from receipts.audit.full import find_leaks
from receipts.audit.identity import names_in
from receipts.audit.leaks import Leak, Part, one_for_each_passage, parts_of
from receipts.audit.reading import read_part
from receipts.audit.subject import Subject
from receipts.domain.call import Message
from receipts.domain.dossier import Dossier
from receipts.domain.run import Passage


def audit_prompt(
    dossier: Dossier, messages: Sequence[Message], examples: Sequence[Passage], exposures: Exposures
) -> list[Leak]:
    """The worst first. What a template leaves out of the messages is no leak."""
    case = dossier.case
    sent = _unfenced("\n\n".join(message["content"] for message in messages))
    parts = [part for part in parts_of(dossier) if part.text.strip() in sent]
    shown = [Part(f"example {number}", example.text) for number, example in enumerate(examples, 1)]
    wording = Part(
        "the wording",
        _without(sent, [*(_unfenced(part.text) for part in shown), *(part.text.strip() for part in parts)]),
    )
    subject = Subject(case)
    return one_for_each_passage([
        *(leak for leak in find_leaks(dossier) if leak.part.text[slice(*leak.span)][:80].strip() in sent),
        *read_part(wording, subject, checks_called_for(wording.text, subject), alone=False),
        *_in_the_wording(wording, dossier, exposures),
        *(leak for part, example in zip(shown, examples, strict=True) for leak in _exposed(part, example, dossier, exposures)),
        *(leak for leak in names_in([*parts, wording, *shown], case) if leak.kind == "name" or leak.part not in shown),
    ])  # fmt: skip


def _in_the_wording(wording: Part, dossier: Dossier, exposures: Exposures) -> Iterator[Leak]:
    """A worked example or a key may be written into the corpus's guidance or a template."""
    for paragraph in wording.text.split("\n\n"):
        yield from _exposed(
            Part(wording.place, paragraph), Passage(route="example", text=paragraph), dossier, exposures
        )


def _exposed(part: Part, passage: Passage, dossier: Dossier, exposures: Exposures) -> Iterator[Leak]:
    case = dossier.case
    for exposure in [each for each in exposures.shown_by(passage, case) if each.case == case.id][:1]:
        found = Part(part.place, exposure.passage)
        yield Leak(case.id, "severe", "outcome", found, (0, len(found.text)), "shows this case's answer")


def _without(sent: str, texts: Sequence[str]) -> str:
    """The case comes last in a prompt, so of two places with the same words it is in the later."""
    for text in sorted(filter(None, texts), key=len, reverse=True):
        before, found, after = sent.rpartition(text)
        sent = f"{before}\n\n{after}" if found else sent
    return sent


def _unfenced(text: str) -> str:
    return text.replace("<\\/", "</")
