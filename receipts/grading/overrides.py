"""Apply people's rulings, which are logged as notes on a run and take the place of any judge's findings."""

from collections.abc import Iterable
from typing import Literal, Self, TypeVar

from receipts.domain.base import Record, digest_of
from receipts.domain.call import now
from receipts.domain.grade import Bearing, CaseStatus, ClaimGrade, Grade, ProseGrade, Reading
from receipts.domain.notes import Note
from receipts.domain.run import Attempt, Result, Run
from receipts.grading.defence import CASE_FINDINGS, settle
from receipts.store import Store

KIND = "ruling"
_UNREAD = Reading(error="a ruling changed the quotes that held; `receipts regrade` asks the reader")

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
        """Return the note that logs this ruling on a run."""
        return Note(kind=KIND, subject=run_id, at=now(), data=self.model_dump(mode="json"))


class Overrides:
    """The rulings in force for one run: the latest on each claim, bearing and answer."""

    def __init__(self, log: Iterable[Override] = ()) -> None:
        self._latest = {(each.answer, each.claim, each.subject == "bearing"): each for each in log}
        self.cases = frozenset(each.case for each in self._latest.values())
        """The cases on which a ruling was ever made."""

    @classmethod
    def of(cls, store: Store, run_id: str) -> Self:
        """Read the rulings that are logged on a run."""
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

    def regraded(self, store: Store, run: Run, result: Result) -> Grade:
        """Return the grade that the judge's findings give with these rulings, under the run's settings."""
        attempt, before, settings = result.attempt, result.grade, run.grader.settings
        claims, prose = self.claims(attempt, before.claims), self.prose(attempt, before.prose)
        asked, least = store.runs.attempt(run, attempt.slot)[1].case, settings.min_claims
        grade = settle(
            attempt, claims, prose, asked=asked, case=result.case, min_claims=least, checks=before.checks
        )
        kept = before.model_dump(include={"summary_matches", "summary_error"})
        if settings.reader and grade.status is CaseStatus.PROVEN:
            same = [each.status == "ok" for each in claims] == [each.status == "ok" for each in before.claims]
            kept["reading"] = before.reading if before.reading and same else _UNREAD
        return grade.model_copy(update=kept)


def answer_key(attempt: Attempt) -> str:
    """Return the digest by which a ruling names the answer that was read."""
    return digest_of(attempt.case, attempt.answer and attempt.answer.digest())


def count_overruled(grade: Grade) -> int:
    """Return how many of the judge's findings a person's ruling has replaced."""
    claims = sum(bool(claim.overruled) + bool(claim.overruled_bearing) for claim in grade.claims)
    return claims + bool(grade.prose and grade.prose.overruled)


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
    note = f": {ruling.note}" if ruling.note else ""
    reason = f"ruled {ruling.status} by {ruling.reviewer or 'a reviewer'}{note}"
    ruled = {"status": type(own.status)(ruling.status), "reason": reason}
    return own.model_copy(update=ruled | {"overruled": own.status, "overruled_reason": own.reason})


def _with_bearing(own: ClaimGrade, ruling: Override | None) -> ClaimGrade:
    if ruling is None or ruling.status is None or ruling.status == own.bearing:
        return own
    ruled = {"bearing": Bearing(ruling.status), "overruled_bearing": own.bearing or "unstated"}
    return own.model_copy(update=ruled)
