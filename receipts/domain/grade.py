"""What the grader finds."""

from enum import StrEnum

from receipts.domain.base import Record


class ClaimStatus(StrEnum):
    """In the order of the checks."""

    UNKNOWN_SOURCE = "unknown_source"
    TOO_LATE = "too_late"
    UNDATED = "undated"
    MISQUOTED = "misquoted"
    HINDSIGHT = "hindsight"
    CONTRADICTED = "contradicted"
    UNSUPPORTED = "unsupported"
    OK = "ok"
    UNCHECKED = "unchecked"


class ProseStatus(StrEnum):
    """Of the argument and the mechanism together."""

    HINDSIGHT = "hindsight"
    UNGROUNDED = "ungrounded"
    OK = "ok"
    UNCHECKED = "unchecked"


class CaseStatus(StrEnum):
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


SCORED = (
    CaseStatus.PROVEN,
    CaseStatus.UNDEFENDED,
    CaseStatus.WRONG,
    CaseStatus.ABSTAINED,
    CaseStatus.NO_ANSWER,
)
RIGHT = (CaseStatus.PROVEN, CaseStatus.UNDEFENDED)


class ClaimGrade(Record):
    status: ClaimStatus
    reason: str
    source_id: str | None = None
    """The source that the citation names, if it was found."""
    spans: tuple[tuple[int, int], ...] = ()
    """Where the quote stands in that source's text. Empty for a quote from its title."""
    support: float | None = None
    """The support check's score from 0 to 1, if it gave one."""
    overruled: ClaimStatus | None = None
    """The checker's own status, where a person's ruling stands in its place."""
    overruled_reason: str | None = None


class ProseGrade(Record):
    status: ProseStatus
    reason: str
    overruled: ProseStatus | None = None
    """The checker's own status, where a person's ruling stands in its place."""
    overruled_reason: str | None = None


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

    @property
    def is_final(self) -> bool:
        """False if something could not be asked, so that a resumed run grades it again."""
        unchecked = any(part and part.status == ClaimStatus.UNCHECKED for part in (*self.claims, self.prose))
        unread = self.reading is not None and self.reading.error is not None
        return not (unchecked or unread or self.summary_error or self.defended is None)
