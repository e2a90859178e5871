"""The records that grading produces, for each claim and for a whole answer."""

from enum import StrEnum
from typing import Literal

from receipts.domain.base import Record


class ClaimStatus(StrEnum):
    """The first check that a claim fails. The members are in the order of the checks."""

    UNKNOWN_SOURCE = "unknown_source"
    TOO_LATE = "too_late"
    UNDATED = "undated"
    MISQUOTED = "misquoted"
    HINDSIGHT = "hindsight"
    CONTRADICTED = "contradicted"
    UNSUPPORTED = "unsupported"
    OK = "ok"
    UNCHECKED = "unchecked"


EXACT_FAULTS = (ClaimStatus.UNKNOWN_SOURCE, ClaimStatus.TOO_LATE, ClaimStatus.UNDATED, ClaimStatus.MISQUOTED)
"""The faults that code finds, with no judge."""
JUDGED_STATUSES = (ClaimStatus.OK, ClaimStatus.UNSUPPORTED, ClaimStatus.CONTRADICTED, ClaimStatus.HINDSIGHT)
"""The statuses that a judge can give a claim."""


class Bearing(StrEnum):
    """How a claim bears on the answer's verdict, in the judge's view."""

    FOR = "for"
    AGAINST = "against"
    NONE = "none"


class ProseStatus(StrEnum):
    """The finding on an answer as a whole: its argument, its mechanism and the case that it makes."""

    HINDSIGHT = "hindsight"
    UNGROUNDED = "ungrounded"
    """It rests on a figure or a named study that is in neither the question nor a source."""
    UNCITED = "uncited"
    """The verdict depends on a specific finding that no source gives."""
    DOES_NOT_FOLLOW = "does_not_follow"
    """The sound claims give no real reason for the verdict."""
    ONE_SIDED = "one_sided"
    """It passes over a source that plainly overturns it."""
    OK = "ok"
    UNCHECKED = "unchecked"


class CaseStatus(StrEnum):
    """What one answer to one case counts as."""

    PROVEN = "proven"
    UNDEFENDED = "undefended"
    WRONG = "wrong"
    ABSTAINED = "abstained"
    NO_ANSWER = "no_answer"
    ERROR = "error"
    PENDING = "pending"
    """The case has no outcome yet. In no rate."""
    VOID = "void"
    """Asked as unresolved, but the outcome was already public. In no rate."""


RIGHT = (CaseStatus.PROVEN, CaseStatus.UNDEFENDED)
SCORED = (*RIGHT, CaseStatus.WRONG, CaseStatus.ABSTAINED, CaseStatus.NO_ANSWER)


class ClaimGrade(Record):
    """The ruling on one claim."""

    status: ClaimStatus
    reason: str
    source_id: str | None = None
    """The source that the citation names, if it was found."""
    spans: tuple[tuple[int, int], ...] = ()
    """Where the quote stands in that source's text. Empty for a quote from its title."""
    support: float | None = None
    """The support check's score from 0 to 1, if it gave one."""
    overruled: ClaimStatus | None = None
    """The judge's own status, if a person has overruled it."""
    overruled_reason: str | None = None
    bearing: Bearing | None = None
    """If the judge gave one, it replaces the claim's own `favours`."""
    overruled_bearing: Bearing | Literal["unstated"] | None = None
    """The judge's own bearing (`unstated` if it gave none), if a person has overruled it."""
    words: str = ""
    """The words of the claim that the judge objected to."""
    doubts: tuple[str, ...] = ()
    """What the judge noted without failing the claim."""
    copied: bool = False
    """The claim merely copies its quote."""


class ProseGrade(Record):
    """The ruling on an answer as a whole."""

    status: ProseStatus
    reason: str
    overruled: ProseStatus | None = None
    """The judge's own status, if a person has overruled it."""
    overruled_reason: str | None = None
    words: str = ""
    """The words that the judge objected to: a source's for `one_sided`, otherwise the answer's."""
    doubts: tuple[str, ...] = ()
    """What the judge noted without failing the answer."""


class CheckGrade(Record):
    """The result of one of the user's own checks."""

    name: str
    passed: bool | None
    """None if the check raised an exception."""
    reason: str = ""


class Reading(Record):
    """What a second model made of the quotes that held."""

    verdict: str | None = None
    probability: float | None = None
    control_verdict: str | None = None
    """Its verdict from the masked question alone. None if it could not tell."""
    control_probability: float | None = None
    agrees: bool = False
    void: bool = False
    """It knew the outcome without the quotes, so its agreement counts for nothing."""
    error: str | None = None
    """Why it could not be asked."""

    @property
    def confirms(self) -> bool:
        return self.agrees and not self.void and self.error is None


class Grade(Record):
    """Everything that grading found about one answer."""

    status: CaseStatus
    defended: bool | None = False
    """Decided without the verdict, so a wrong answer can be defended. None if a check could not run."""
    claims: tuple[ClaimGrade, ...] = ()
    prose: ProseGrade | None = None
    """None for an answer without a verdict."""
    reasons: tuple[str, ...] = ()
    """Why the answer is not defended, or why there is none."""
    fell_at: str | None = None
    """The kind of the first such reason: a claim status, a failure kind, or a rule of defence."""
    dated: bool = False
    """It has claims, and each cites a known source from before the decision."""
    quoted: bool = False
    """It is dated, and each quote is in its source."""
    reading: Reading | None = None
    summary_matches: bool | None = None
    """A judge's view of whether the stated mechanism is the recorded one."""
    summary_error: str | None = None
    """Why the judge could not be asked for that view."""
    checks: tuple[CheckGrade, ...] = ()

    @property
    def right_but_unjudged(self) -> bool:
        """Whether the verdict is right, and the status is `error` only because its defence is unknown."""
        return self.status is CaseStatus.ERROR and self.defended is None

    @property
    def is_right(self) -> bool:
        """Whether the verdict is right, which needs no judge."""
        return self.status in RIGHT or self.right_but_unjudged

    @property
    def doubts(self) -> tuple[str, ...]:
        """Everything that the judge noted without failing the answer."""
        noted = [f"claim {at}: {doubt}" for at, claim in enumerate(self.claims, 1) for doubt in claim.doubts]
        return (*noted, *(self.prose.doubts if self.prose else ()))

    @property
    def is_final(self) -> bool:
        """Whether every check ran. If not, a resumed run grades the answer again."""
        unchecked = any(part and part.status == ClaimStatus.UNCHECKED for part in (*self.claims, self.prose))
        unchecked = unchecked or any(check.passed is None for check in self.checks)
        unread = self.reading is not None and self.reading.error is not None
        return not (unchecked or unread or self.summary_error or self.defended is None)
