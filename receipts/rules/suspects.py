"""Find the phrases and figures in an answer that may be hindsight, or may have no source."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from receipts.domain.answer import Answer
from receipts.domain.context import CaseContext
from receipts.domain.source import Source
from receipts.rules.grounding import find_ungrounded
from receipts.rules.hindsight import find_hindsight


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
    found = []
    for number, claim in enumerate(answer.claims, 1):
        if reason := find_hindsight(claim.text, context, cited):
            found.append(Suspect(f"claim {number}", "hindsight", claim.text, reason, True))
    for part, text in answer.prose.items():
        if reason := find_hindsight(text, context, cited, about_case=True):
            found.append(Suspect(part, "hindsight", text, reason, True))
        if reason := find_ungrounded(text, context, cited, answer.probability):
            found.append(Suspect(part, "ungrounded", text, reason, True))
    return found
