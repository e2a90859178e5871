"""The protocols of judges and checks, what they exchange, and the guards around the user's own."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from inspect import isawaitable
from typing import Annotated, Protocol, TypeVar, runtime_checkable

from pydantic import BaseModel, Field
from pydantic.dataclasses import dataclass as validated

from receipts.domain.answer import Answer
from receipts.domain.corpus import CaseContext, Source, Vocabulary
from receipts.domain.grade import JUDGED_STATUSES, Bearing, CheckGrade, ClaimStatus, ProseStatus
from receipts.llm.structured_output import Form
from receipts.prompting.prompts import SourceView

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
    vocabulary: Vocabulary | None = None
    """The corpus's own words for the support check. None stands for the medical ones."""


@validated(frozen=True)
class Ruling:
    """A judge's ruling on one claim."""

    status: ClaimStatus
    """`ok`, `unsupported`, `contradicted` or `hindsight`; `unchecked` if the judge could not tell."""
    reason: str = ""
    score: Annotated[float, Field(ge=0, le=1)] | None = None
    """From 0 to 1; the check passes a claim at 0.5 and above."""
    bearing: Bearing | None = None
    """`for`, `against` or `none`. Without one, the claim's own `favours` stands."""
    words: str = ""
    """The words of the claim that are at fault."""
    doubts: tuple[str, ...] = ()
    """Remarks that are shown but do not fail the claim."""


@validated(frozen=True)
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

    question: str
    options: tuple[str, ...]
    decision_date: str
    sources: tuple[SourceView, ...]
    """Those from before the decision that were shown or cited: `label`, `date`, `title` and `text`."""
    answer: Answer
    """It has only the claims whose source, date and quote held, and each cites a label in `sources`."""
    _receipts: Sequence[Receipt]
    _context: CaseContext
    """These two are for the built-in judges. Only a provisional one gets later sources or an outcome."""


def unchecked(submission: Submission, reason: str) -> Judgement:
    """Return the judgement that stands in for one that could not be had."""
    claims = [Ruling(ClaimStatus.UNCHECKED, reason)] * len(submission.answer.claims)
    return Judgement(claims, ProseStatus.UNCHECKED, reason)


class _Versioned(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str:
        """Change it whenever a result could change: grades are stored under the name and the version."""


@runtime_checkable
class Judge(_Versioned, Protocol):
    """Rules on an answer's claims and on its case as a whole. Pass your own as `judge=`."""

    def judge(self, submission: Submission, /) -> Judgement | Awaitable[Judgement]:
        """Return the rulings on one answer. An exception leaves the answer `unchecked`."""


@runtime_checkable
class Check(_Versioned, Protocol):
    """A further rule that a defended answer must meet. Pass your own in `checks=`."""

    def check(self, submission: Submission, /) -> str | Awaitable[str | None] | None:
        """Return why the answer fails, or None if it passes. An exception leaves it `unchecked`."""


class JudgeClient(Protocol):
    """A model that grading can put questions to: a judge or a reader."""

    version: str
    """A digest of the model and its templates."""

    async def consult(
        self, prompt: str, form: Form[T], unusable: Callable[[T], bool] | None = None, /, **values: object
    ) -> T:
        """Ask with the pair of templates that `prompt` names. Raise UnavailableError if there is no reply.

        A reply that is `unusable` is returned as it is, and a later command asks again.
        """


class CustomJudge:
    """Wraps the user's judge. An exception or a malformed result is `unchecked`."""

    def __init__(self, judge: Judge) -> None:
        self._judge, self.name = judge, judge.name
        self.version = f"{judge.name}@{judge.version}".replace("/", "_")

    async def judge(self, submission: Submission) -> Judgement:
        try:
            found = await _call(self._judge.judge, submission)
            if not isinstance(found, Judgement):
                raise TypeError(f"it returned {type(found).__name__}, not a Judgement")
            if len(found.claims) != (wanted := len(submission.answer.claims)):
                raise ValueError(f"it gave {len(found.claims)} rulings on {wanted} claims")
            if any(each.status not in (*JUDGED_STATUSES, ClaimStatus.UNCHECKED) for each in found.claims):
                raise ValueError("it ruled on a source, date or quote, which code decides")
        except Exception as error:
            return unchecked(submission, f"the judge {self.name} failed: {_described(error)}")
        unsaid = f"{self.name} gave no reason"
        claims = [replace(each, reason=each.reason or unsaid) for each in found.claims]
        return replace(found, claims=claims, reason=found.reason or unsaid)


async def run_check(check: Check, submission: Submission) -> CheckGrade:
    """Return the result of one check on one answer."""
    try:
        reason = await _call(check.check, submission)
        if not isinstance(reason, str | None):
            raise TypeError(f"it returned {type(reason).__name__}, not a reason or None")
        return CheckGrade(name=check.name, passed=not reason, reason=reason or "")
    except Exception as error:
        failure = f"the check {check.name} failed to run: {_described(error)}"
        return CheckGrade(name=check.name, passed=None, reason=failure)


async def _call(function: Callable[[Submission], object], submission: Submission) -> object:
    """Call a sync or async function. A thread keeps a blocking one from holding up other calls."""
    result = await asyncio.to_thread(function, submission)
    return await result if isawaitable(result) else result


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"[:400].encode(errors="replace").decode()
