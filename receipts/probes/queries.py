"""One call that a probe wants, and what it heard back."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from receipts.domain.call import Reply
from receipts.domain.case import Case
from receipts.llm.forms import Form
from receipts.llm.transport import Request
from receipts.probes.guess import Guess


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
