"""People's rulings. They are logged as notes on a run, and take the place of any judge's findings."""

from collections.abc import Iterable
from typing import Literal, Self, TypeVar

from receipts.domain.base import Record, digest_of
from receipts.domain.call import now
from receipts.domain.grade import Bearing, ClaimGrade, Grade, ProseGrade, ProseStatus
from receipts.domain.notes import Note
from receipts.domain.run import Attempt
from receipts.store import Store

KIND = "ruling"
CASE_FINDINGS = (ProseStatus.UNCITED, ProseStatus.DOES_NOT_FOLLOW, ProseStatus.ONE_SIDED)

PartGrade = TypeVar("PartGrade", ClaimGrade, ProseGrade)
Subject = Literal["text", "bearing", "answer"]
"""What was ruled on: the text of a claim or an argument, a claim's bearing, or the answer as a whole."""


class Override(Record):
    """One ruling by a person."""

    case: str
    answer: str
    """The key of the answer that was read, so that the ruling can never apply to another."""
    claim: int | None
    """Its place in the answer, from 0. None for the argument or the whole answer."""
    status: str | None
    """A status or a bearing. None withdraws an earlier ruling."""
    note: str = ""
    reviewer: str = ""
    subject: Subject = "text"

    def logged(self, run_id: str) -> Note:
        return Note(kind=KIND, subject=run_id, at=now(), data=self.model_dump(mode="json"))

    @property
    def reason(self) -> str:
        return f"ruled {self.status} by {self.reviewer or 'a reviewer'}" + (self.note and f": {self.note}")


class Overrides:
    """The rulings in force for one run: the latest on each claim, bearing and answer."""

    def __init__(self, log: Iterable[Override] = ()) -> None:
        self._latest = {(each.answer, each.claim, each.subject == "bearing"): each for each in log}
        self.cases = frozenset(each.case for each in self._latest.values())
        """The cases on which a ruling was ever made."""

    @classmethod
    def of(cls, store: Store, run_id: str) -> Self:
        return cls(Override.model_validate(note.data) for note in store.notes(run_id, KIND))

    def on(self, attempt: Attempt, claim: int | None, *, bearing: bool = False) -> Override | None:
        """Return the ruling on a claim's status or bearing, or with `claim` None on the answer."""
        if attempt.case not in self.cases:
            return None
        found = self._latest.get((answer_key(attempt), claim, bearing))
        return found if found and found.status else None

    def claims(self, attempt: Attempt, claims: Iterable[ClaimGrade]) -> list[ClaimGrade]:
        """Return the claims' grades with these rulings, and no others, applied."""
        return [
            _with_bearing(_with_status(claim, self.on(attempt, place)), self.on(attempt, place, bearing=True))
            for place, claim in enumerate(map(judges_own, claims))
        ]

    def prose(self, attempt: Attempt, prose: ProseGrade | None) -> ProseGrade | None:
        """Return the finding on the whole answer with these rulings, and no others, applied."""
        if prose is None:
            return None
        own, ruling = judges_own(prose), self.on(attempt, None)
        # Whoever passed only the argument's text has not said that the answer makes a case.
        if ruling and (ruling.subject, ruling.status) == ("text", "ok") and own.status in CASE_FINDINGS:
            return own
        return _with_status(own, ruling)

    def are_in(self, attempt: Attempt, grade: Grade) -> bool:
        """Return whether a stored grade already reflects these rulings."""
        claims, prose = self.claims(attempt, grade.claims), self.prose(attempt, grade.prose)
        return (tuple(claims), prose) == (grade.claims, grade.prose)


def answer_key(attempt: Attempt) -> str:
    return digest_of(attempt.case, attempt.answer and attempt.answer.digest())


def is_overruled(grade: Grade) -> bool:
    """Return whether a person's ruling has replaced any of the judge's findings."""
    claims = any(claim.overruled or claim.overruled_bearing for claim in grade.claims)
    return claims or bool(grade.prose and grade.prose.overruled)


def judges_own(finding: PartGrade) -> PartGrade:
    """Return the finding as it was before any person's ruling."""
    own: dict[str, object] = {}
    if finding.overruled:
        own |= {"status": finding.overruled, "reason": finding.overruled_reason or ""}
        own |= {"overruled": None, "overruled_reason": None}
    if isinstance(finding, ClaimGrade) and (bearing := finding.overruled_bearing):
        own |= {"bearing": None if bearing == "unstated" else bearing, "overruled_bearing": None}
    return finding.model_copy(update=own) if own else finding


def _with_status(own: PartGrade, ruling: Override | None) -> PartGrade:
    if ruling is None or ruling.status is None or ruling.status == own.status:
        return own
    ruled = {"status": type(own.status)(ruling.status), "reason": ruling.reason}
    return own.model_copy(update=ruled | {"overruled": own.status, "overruled_reason": own.reason})


def _with_bearing(own: ClaimGrade, ruling: Override | None) -> ClaimGrade:
    if ruling is None or ruling.status is None or ruling.status == own.bearing:
        return own
    ruled = {"bearing": Bearing(ruling.status), "overruled_bearing": own.bearing or "unstated"}
    return own.model_copy(update=ruled)
