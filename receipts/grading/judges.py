"""What the grader asks of the judges and services that are passed to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from receipts.domain.answer import Answer
from receipts.domain.case import Case
from receipts.domain.dossier import Dossier
from receipts.domain.grade import ClaimStatus
from receipts.domain.source import Source


@dataclass(frozen=True)
class Receipt:
    """A claim whose quote was found in its source."""

    claim: str
    quote: str
    """Empty where a citation from memory gave none."""
    source: Source
    spans: tuple[tuple[int, int], ...] = ()
    """Where the quote stands in the source's text. Empty if it is not there, as for a title."""
    question: str = ""
    """The case's question, whose names a claim may borrow."""


@dataclass(frozen=True)
class Ruling:
    status: ClaimStatus
    reason: str
    score: float | None = None
    """From 0 to 1; the check passes a claim at 0.5 and above."""


class SupportCheck(Protocol):
    @property
    def version(self) -> str:
        """Changes whenever a ruling could, so that it can key a cache."""

    def check(self, receipts: Sequence[Receipt]) -> list[Ruling]:
        """`ok`, `unsupported` or `contradicted` for each. It blocks; UnavailableError if it cannot run."""


class Judge(Protocol):
    """The checks that need judgement. Where it cannot be asked, its ruling is `unchecked`."""

    @property
    def version(self) -> str: ...

    async def rule(self, receipts: Sequence[Receipt], dossier: Dossier) -> list[Ruling]:
        """Hindsight, then support, for each receipt."""

    async def hindsight(self, answer: Answer, dossier: Dossier, cited: Sequence[Source]) -> Ruling:
        """On the argument and the mechanism: `ok` or `hindsight`."""


class Library(Protocol):
    async def find(self, citation: str, case: Case) -> Source | None:
        """A source that was not shown. None if there is no such; UnavailableError if that is not known."""
