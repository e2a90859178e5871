"""Find the phrases and figures in an answer that may be hindsight, or may have no source.

Nothing here reads the outcome's verdict: defence is decided without it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from receipts.domain.answer import Answer
from receipts.domain.context import CaseContext
from receipts.domain.dates import Timing, timing
from receipts.domain.source import Source
from receipts.rules.clauses import excerpt
from receipts.rules.evidence import Evidence
from receipts.rules.grounding import (
    is_offered_as_fact,
    is_own_probability,
    unexplained_figures,
    unknown_studies,
)
from receipts.rules.hindsight import Hindsight, Objection
from receipts.rules.subject import Subject
from receipts.rules.topics import Document


@dataclass(frozen=True)
class Suspect:
    """Words of an answer that the rules object to."""

    part: str
    """`claim 1`, `claim 2` and so on, `argument` or `mechanism`."""
    kind: Literal["hindsight", "ungrounded"]
    words: str
    """The phrase or figure, as the answer has it."""
    reason: str
    """The objection, which quotes the passage."""
    firm: bool
    """Whether the local judge fails the answer for it. Otherwise it is a doubt, which is only noted."""
    exact: bool = False
    """Whether it comes from comparing the answer with later sources, which a model judge is not shown."""


def find_suspects(answer: Answer, context: CaseContext, cited: Sequence[Source] = ()) -> list[Suspect]:
    """Return the suspects in every part of an answer. `cited` are early sources beyond those shown."""
    case, subject = context.case, Subject(context.case, context.vocabulary)
    sources = list({source.id: source for source in (*context.shown, *cited)}.values())
    before = [each for each in sources if timing(each.published, case.decision_date) is Timing.BEFORE]
    question, quotes = (
        f"{case.question}\n\n{', '.join(case.options)}",
        [claim.quote for claim in answer.claims],
    )
    known = Evidence(sources, subject.lexicon, question, quotes)
    early = known if before == sources else Evidence(before, subject.lexicon, question, quotes)
    hindsight = Hindsight(subject, early, Evidence(context.later, subject.lexicon))
    claims = {f"claim {number}": claim.text for number, claim in enumerate(answer.claims, 1)}
    found: list[Suspect] = []
    for part, text in (claims | answer.prose).items():
        document = Document(text, subject, "answer")
        found += _suspects(
            part, "hindsight", document, hindsight.objections(document, is_claim=part in claims)
        )
        if part not in claims:
            found += _suspects(part, "ungrounded", document, _ungrounded(document, known, answer.probability))
    return found


def _suspects(
    part: str, kind: Literal["hindsight", "ungrounded"], document: Document, objections: Iterator[Objection]
) -> Iterator[Suspect]:
    for index, (start, end), why, firm, exact in objections:
        sentence = document.passage(index)
        yield Suspect(
            part, kind, sentence[start:end], f"{why}: “{excerpt(sentence, start, end)}”", firm, exact
        )


def _ungrounded(document: Document, known: Evidence, probability: float | None) -> Iterator[Objection]:
    subject, before = document.subject, ""
    for index in range(len(document.spans)):
        sentence = document.passage(index)
        for start, end in unknown_studies(sentence, known, subject):
            why = (
                f"it rests on a study, “{sentence[start:end]}”, that is in neither the question nor a source"
            )
            yield Objection(index, (start, end), why)
        for figure in unexplained_figures(sentence, before, known, subject):
            if not is_own_probability(figure, sentence, probability):
                why = (
                    f"it rests on a figure, “{sentence[figure.start : figure.end]}”, that is in {known.scope}"
                )
                is_firm = is_offered_as_fact(figure, sentence) and not known.adds_up_to(figure, sentence)
                yield Objection(index, (figure.start, figure.end), why, is_firm)
        before = sentence
