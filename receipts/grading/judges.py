"""What the grader asks of the judges and services that are passed to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from pydantic import BaseModel

from receipts.domain.answer import Answer
from receipts.domain.case import Case
from receipts.domain.context import CaseContext
from receipts.domain.grade import ClaimStatus
from receipts.domain.source import Source
from receipts.llm.structured_output import Form

T = TypeVar("T", bound=BaseModel)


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

    async def rule(self, receipts: Sequence[Receipt], context: CaseContext | None) -> list[Ruling]:
        """Hindsight, then support, for each receipt. Without a case there is no date, so support alone."""

    async def hindsight(self, answer: Answer, context: CaseContext, cited: Sequence[Source]) -> Ruling:
        """On the argument and the mechanism: `ok` or `hindsight`."""

    async def same_mechanism(self, question: str, stated: str, recorded: str) -> bool | None:
        """None if this judge cannot compare summaries; UnavailableError if it could not be asked."""


class JudgeClient(Protocol):
    """A model in the grader's service."""

    @property
    def version(self) -> str:
        """Of the model and its templates."""

    async def consult(self, prompt: str, form: Form[T], /, **values: object) -> T:
        """`prompt` names a pair of templates. UnavailableError if no usable reply could be had."""


class Library(Protocol):
    async def find(self, citation: str, case: Case) -> Source | None:
        """A source that was not shown. None if there is no such; UnavailableError if that is not known."""
