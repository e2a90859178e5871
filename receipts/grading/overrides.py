"""People's rulings. They are logged as notes on a run, and stand in place of any checker's."""

from collections.abc import Iterable
from typing import Self, TypeVar

from receipts.domain.base import Record, digest_of
from receipts.domain.call import now
from receipts.domain.grade import ClaimGrade, Grade, ProseGrade
from receipts.domain.notes import Note
from receipts.domain.run import Attempt
from receipts.store import Store

KIND = "ruling"

Finding = TypeVar("Finding", ClaimGrade, ProseGrade)


class Override(Record):
    case: str
    answer: str
    """The key of the answer that was read, so that the ruling can never land on another."""
    claim: int | None
    """Its place in the answer, from 0. None for the argument and the mechanism."""
    status: str | None
    """None withdraws an earlier ruling."""
    note: str = ""
    reviewer: str = ""

    def logged(self, run_id: str) -> Note:
        return Note(kind=KIND, subject=run_id, at=now(), data=self.model_dump(mode="json"))

    @property
    def reason(self) -> str:
        return f"ruled {self.status} by {self.reviewer or 'a reviewer'}" + (self.note and f": {self.note}")


class Overrides:
    """Those in force for one run: the latest on each claim and argument."""

    def __init__(self, log: Iterable[Override] = ()) -> None:
        self._latest = {(each.answer, each.claim): each for each in log}
        self.cases = frozenset(each.case for each in self._latest.values())
        """The cases on which a ruling was ever made."""

    @classmethod
    def of(cls, store: Store, run_id: str) -> Self:
        return cls(Override.model_validate(note.data) for note in store.notes(run_id, KIND))

    def on(self, attempt: Attempt, claim: int | None) -> Override | None:
        found = self._latest.get((answer_key(attempt), claim)) if attempt.case in self.cases else None
        return found if found and found.status else None

    def claims(self, attempt: Attempt, claims: Iterable[ClaimGrade]) -> list[ClaimGrade]:
        return [_overruled(claim, self.on(attempt, place)) for place, claim in enumerate(claims)]

    def prose(self, attempt: Attempt, prose: ProseGrade | None) -> ProseGrade | None:
        return prose and _overruled(prose, self.on(attempt, None))

    def are_in(self, attempt: Attempt, grade: Grade) -> bool:
        """Whether a stored grade already reflects these rulings."""
        claims, prose = self.claims(attempt, grade.claims), self.prose(attempt, grade.prose)
        return (tuple(claims), prose) == (grade.claims, grade.prose)


def answer_key(attempt: Attempt) -> str:
    return digest_of(attempt.case, attempt.answer and attempt.answer.digest())


def checkers_own(finding: Finding) -> Finding:
    """As it was before any person's ruling."""
    if finding.overruled is None:
        return finding
    own = {"status": finding.overruled, "reason": finding.overruled_reason or ""}
    return finding.model_copy(update=own | {"overruled": None, "overruled_reason": None})


def _overruled(finding: Finding, override: Override | None) -> Finding:
    own = checkers_own(finding)
    if override is None or override.status is None or override.status == own.status:
        return own
    ruled = {"status": type(own.status)(override.status), "reason": override.reason}
    return own.model_copy(update=ruled | {"overruled": own.status, "overruled_reason": own.reason})
