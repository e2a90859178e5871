"""The protocols of judges and checks, what they are given and what they return."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar, runtime_checkable

from pydantic import BaseModel

from receipts.domain.answer import Answer
from receipts.domain.case import Case
from receipts.domain.context import CaseContext
from receipts.domain.dates import Timing, timing
from receipts.domain.grade import Bearing, ClaimStatus, ProseStatus
from receipts.domain.source import Source
from receipts.llm.structured_output import Form
from receipts.prompting.view import CaseView, SourceView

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
    """A judge's ruling on one claim."""

    status: ClaimStatus
    """`ok`, `unsupported`, `contradicted` or `hindsight`; `unchecked` if the judge could not tell."""
    reason: str = ""
    score: float | None = None
    """From 0 to 1; the check passes a claim at 0.5 and above."""
    bearing: Bearing | None = None
    """`for`, `against` or `none`. Without one, the claim's own `favours` stands."""
    words: str = ""
    """The words of the claim that are at fault."""
    doubts: tuple[str, ...] = ()
    """Remarks that are shown but do not fail the claim."""


@dataclass(frozen=True)
class Judgement:
    """A judge's ruling on a whole answer."""

    claims: Sequence[Ruling]
    """One for each claim of the submission's answer, in order."""
    finding: ProseStatus = ProseStatus.OK
    """`ok`, `hindsight`, `ungrounded`, `uncited`, `does_not_follow`, `one_sided` or `unchecked`."""
    reason: str = ""
    words: str = ""
    """The words that are at fault."""
    doubts: tuple[str, ...] = ()
    """Remarks that are shown but do not fail the answer."""


@dataclass(frozen=True)
class Submission:
    """An answer with its question and sources, as a judge or a check sees it. It holds no outcome."""

    answer: Answer
    """It has only the claims whose source, date and quote held, and each cites a label in `sources`."""
    _receipts: tuple[Receipt, ...]
    _context: CaseContext

    @property
    def question(self) -> str:
        return self._context.case.question

    @property
    def options(self) -> tuple[str, ...]:
        return self._context.case.options

    @property
    def decision_date(self) -> str:
        return str(self._context.case.decision_date)

    @property
    def sources(self) -> tuple[SourceView, ...]:
        """The sources from before the decision that were shown or cited: `label`, `date`, `title`, `text`."""
        decided, views = self._context.case.decision_date, CaseView.of(self._context).sources
        pairs = zip(self._context.shown, views, strict=True)
        return tuple(view for source, view in pairs if timing(source.published, decided) is Timing.BEFORE)


def evidence_of(submission: Submission) -> tuple[tuple[Receipt, ...], CaseContext]:
    """Return what the built-in judges read besides the public fields: each claim's receipt, and the case.

    The context's `shown` includes the early sources that were cited from memory. Only a provisional judge
    gets a context with later sources or an outcome in it.
    """
    return submission._receipts, submission._context


@runtime_checkable
class Judge(Protocol):
    """Rules on an answer's claims and on its case as a whole. Pass your own as `judge=`."""

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str:
        """Change it whenever a ruling could change: grades are stored under the name and the version."""

    def judge(self, submission: Submission, /) -> Judgement | Awaitable[Judgement]:
        """Return the rulings on one answer. An exception leaves the answer `unchecked`."""


@runtime_checkable
class Check(Protocol):
    """A further rule that a defended answer must meet. Pass your own in `checks=`."""

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str:
        """Change it whenever a result could change: grades are stored under the name and the version."""

    def check(self, submission: Submission, /) -> str | Awaitable[str | None] | None:
        """Return why the answer fails, or None if it passes. An exception leaves it `unchecked`."""


class SupportCheck(Protocol):
    @property
    def version(self) -> str:
        """Changes whenever a ruling could, so that it can key a cache."""

    def check(self, receipts: Sequence[Receipt]) -> list[Ruling]:
        """`ok`, `unsupported` or `contradicted` for each. It blocks; UnavailableError if it cannot run."""


class ClaimJudge(Protocol):
    """Rules on claims that belong to no answer. Where it cannot be asked, its ruling is `unchecked`."""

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
