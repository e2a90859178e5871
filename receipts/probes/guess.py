"""The short exchange that asks for a verdict alone. A full answer with claims is read as one too."""

from collections.abc import Sequence
from typing import Any

from pydantic import field_validator

from receipts.domain.answer import NOT_YET_KNOWABLE, one_of
from receipts.domain.base import Record
from receipts.domain.call import Message
from receipts.domain.corpus import CorpusInfo
from receipts.domain.dossier import Dossier
from receipts.llm.forms import Form
from receipts.prompting.templates import Templates
from receipts.prompting.view import CaseView


class Guess(Record):
    verdict: str
    probability: float | None = None

    @field_validator("probability", mode="before")
    @classmethod
    def _as_share(cls, value: Any) -> float | None:
        """A percentage is understood, and anything stranger is taken as unsaid: the verdict still counts."""
        try:
            number = float(str(value).rstrip("% "))
        except ValueError:
            return None
        return number if 0 <= number <= 1 else number / 100 if 10 <= number <= 100 else None


class NamingGuess(Guess):
    name: str | None = None


class Lever(Record):
    lever: str | None = None


class MechanismGuess(Guess):
    mechanism: Lever | None = None


def guess_messages(templates: Templates, info: CorpusInfo, dossier: Dossier, task: str = "") -> list[Message]:
    """Unlike the prompt that is scored, it invites the model to use what it remembers."""
    system = templates.render("probes/system.j2", guidance=info.prompt.guidance)
    user = templates.render("probes/user.j2", case=CaseView.of(dossier), task=task)
    return [Message(role="system", content=system), Message(role="user", content=user)]


def guess_form(shape: type[Guess], options: Sequence[str], levers: Sequence[str]) -> Form[Guess]:
    """The schema asks for a guess, but an abstention is a reply, and no cause for a repair."""

    def spelled(guess: Guess) -> Guess:
        verdict = one_of("verdict", guess.verdict, options, [NOT_YET_KNOWABLE])
        return guess.model_copy(update={"verdict": verdict})

    return Form(shape, {"verdict": options, "lever": levers}, spelled)
