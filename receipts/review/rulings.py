"""What people can rule on, and how their rulings reach the stored grades."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from receipts.domain.base import digest_of
from receipts.domain.grade import CaseStatus, ClaimGrade, ClaimStatus, Grade, ProseGrade, Reading
from receipts.domain.run import Result, Run, RunRecord
from receipts.grading.defence import settle
from receipts.grading.overrides import Override, Overrides, answer_key, checkers_own
from receipts.store import Store

_MECHANICAL = (ClaimStatus.UNKNOWN_SOURCE, ClaimStatus.TOO_LATE, ClaimStatus.UNDATED, ClaimStatus.MISQUOTED)
_UNREAD = Reading(error="a ruling changed the quotes that held; `receipts regrade` asks the reader")


@dataclass(frozen=True)
class Item:
    """A claim, or an answer's argument and mechanism."""

    id: str
    """From its content alone: it names no model, and the same words on the same case have the same id."""
    run: Run
    result: Result
    claim: int | None
    finding: ClaimGrade | ProseGrade
    """The checker's own."""

    @property
    def is_mechanical(self) -> bool:
        """It fell at its source, date or quote, where there is little to judge."""
        finding = self.finding
        return isinstance(finding, ClaimGrade) and (finding.status in _MECHANICAL or not finding.source_id)

    def override(self, status: str | None, note: str, reviewer: str) -> Override:
        attempt = self.result.attempt
        return Override(
            case=attempt.case,
            answer=answer_key(attempt),
            claim=self.claim,
            status=status,
            note=note,
            reviewer=reviewer,
        )


def items_of(record: RunRecord) -> Iterator[Item]:
    run = record.run
    setting = (run.corpus_hash, run.asking.evidence, run.asking.condition)
    for result in record.results:
        if (answer := result.attempt.answer) is None:
            continue
        grade, where = result.grade, (*setting, result.case.id)
        for place, (claim, found) in enumerate(zip(answer.claims, grade.claims, strict=True)):
            # A search shows each answer other sources, and a quote that stands in one may not in another.
            cited = [found.source_id or claim.source, checkers_own(found).status in _MECHANICAL]
            key = digest_of(where, claim.text, claim.quote, cited)
            yield Item(_id("c", key), run, result, place, checkers_own(found))
        if grade.prose and answer.prose:
            key = digest_of(where, answer.prose, sorted({claim.source_id or "" for claim in grade.claims}))
            yield Item(_id("a", key), run, result, None, checkers_own(grade.prose))


def log_rulings(store: Store, record: RunRecord, rulings: Sequence[Override]) -> None:
    """They take effect at once, and no model is asked."""
    run = record.run
    with store.connection.transaction():
        for ruling in rulings:
            store.add_note(ruling.logged(run.id))
        overrides = Overrides.of(store, run.id)
        for result in record.results:
            if not overrides.are_in(result.attempt, result.grade):
                slot = result.attempt.slot
                grade = _resettled(store, run, result, overrides)
                store.runs.put_grade(run, slot, grade, store.runs.cited(run, slot))


def _id(kind: str, key: str) -> str:
    # The letter stops a spreadsheet from reading an id as a number.
    return f"{kind}-{key[:14]}"


def _resettled(store: Store, run: Run, result: Result, overrides: Overrides) -> Grade:
    attempt, before, settings = result.attempt, result.grade, run.grader.settings
    grade = settle(
        attempt,
        overrides.claims(attempt, before.claims),
        overrides.prose(attempt, before.prose),
        asked=store.runs.attempt(run, attempt.slot)[1].case,
        case=result.case,
        min_claims=settings.min_claims,
    )
    kept = before.model_dump(include={"summary_matches", "summary_error"})
    if settings.reader and grade.status is CaseStatus.PROVEN:
        kept["reading"] = before.reading if before.reading and _held(before) == _held(grade) else _UNREAD
    return grade.model_copy(update=kept)


def _held(grade: Grade) -> list[bool]:
    return [claim.status is ClaimStatus.OK for claim in grade.claims]
