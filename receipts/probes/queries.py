"""The calls that probes make, and the verdicts that come back."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import field_validator

from receipts.domain.answer import NOT_YET_KNOWABLE, one_of
from receipts.domain.base import Record
from receipts.domain.call import Message, Reply
from receipts.domain.case import Case
from receipts.domain.context import CaseContext
from receipts.domain.corpus import CorpusInfo
from receipts.llm.structured_output import Form
from receipts.llm.transport import Request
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


def guess_messages(
    templates: Templates, info: CorpusInfo, context: CaseContext, task: str = ""
) -> list[Message]:
    """Unlike the prompt that is scored, it invites the model to use what it remembers."""
    system = templates.render("probes/system.j2", guidance=info.prompt.guidance)
    user = templates.render("probes/user.j2", case=CaseView.of(context), task=task)
    return [Message(role="system", content=system), Message(role="user", content=user)]


def guess_form(shape: type[Guess], options: Sequence[str], levers: Sequence[str]) -> Form[Guess]:
    """The schema asks for a guess, but an abstention is a reply, and no cause for a repair."""

    def spelled(guess: Guess) -> Guess:
        verdict = one_of("verdict", guess.verdict, options, [NOT_YET_KNOWABLE])
        return guess.model_copy(update={"verdict": verdict})

    return Form(shape, {"verdict": options, "lever": levers}, spelled)


class Address(NamedTuple):
    """It salts the call too, so a probe never takes the reply to a scored call, or to another repeat."""

    kind: str
    about: str
    repeat: int = 0


@dataclass(frozen=True)
class Query:
    address: Address
    request: Request
    case: Case | None = None
    form: Form[Any] | None = None
    """None where the reply is free text or log-probabilities."""
    scoring: bool = False
    """It asks how likely the model finds a text, and not for a reply."""
    view: CaseView | None = None
    """What the messages show of the case, for a Python function that stands as the model."""


@dataclass(frozen=True)
class Heard:
    """A usable reply."""

    query: Query
    reply: Reply
    guess: Guess | None = None


@dataclass(frozen=True)
class Guesses:
    """The usable replies to one case under one condition. There is at least one."""

    case: Case
    each: tuple[Guess, ...]


class Replies:
    """Failed calls are kept apart, so they cannot count as answers."""

    def __init__(self, heard: Iterable[Heard], failed: Iterable[Address] = ()) -> None:
        self._missed: dict[str, set[str]] = defaultdict(set)
        for address in failed:
            self._missed[address.kind].add(address.about)
        self._heard: dict[str, dict[str, list[Heard]]] = defaultdict(dict)
        for each in heard:
            self._heard[each.query.address.kind].setdefault(each.query.address.about, []).append(each)

    def of(self, kind: str) -> dict[str, list[Heard]]:
        """By what they are about."""
        return self._heard[kind]

    def missed(self, kind: str) -> set[str]:
        """What the failed calls were about."""
        return self._missed[kind]

    def guesses(self, *kinds: str) -> list[Guesses]:
        """Several kinds are pooled as repeats."""
        pooled: dict[str, Guesses] = {}
        for kind in kinds:
            for about, heard in self.of(kind).items():
                case = heard[0].query.case
                assert case
                earlier = pooled[about].each if about in pooled else ()
                pooled[about] = Guesses(case, (*earlier, *(each.guess for each in heard if each.guess)))
        return list(pooled.values())
