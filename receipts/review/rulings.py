"""What people can rule on, and how their rulings reach the stored grades."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from receipts.domain.answer import NEITHER
from receipts.domain.base import digest_of
from receipts.domain.grade import Bearing, CaseStatus, ClaimGrade, ClaimStatus, Grade, ProseGrade, Reading
from receipts.domain.run import Result, Run, RunRecord
from receipts.grading.defence import PROSE_KINDS, settle
from receipts.grading.overrides import CASE_FINDINGS, Override, Overrides, Subject, answer_key, judges_own
from receipts.store import Store

EXACT_FAULTS = (ClaimStatus.UNKNOWN_SOURCE, ClaimStatus.TOO_LATE, ClaimStatus.UNDATED, ClaimStatus.MISQUOTED)
"""The faults that code finds, with no judge."""

JUDGED_STATUSES = (ClaimStatus.OK, ClaimStatus.UNSUPPORTED, ClaimStatus.CONTRADICTED, ClaimStatus.HINDSIGHT)
_UNREAD = Reading(error="a ruling changed the quotes that held; `receipts regrade` asks the reader")


@dataclass(frozen=True)
class Item:
    """One thing to rule on: a claim, a claim's bearing, or an answer as a whole."""

    id: str
    """A digest of its content: it names no model, and the same words on the same case have the same id."""
    run: Run
    result: Result
    claim: int | None
    finding: ClaimGrade | ProseGrade
    """The judge's own."""
    subject: Subject = "text"

    @property
    def column(self) -> str:
        """The column of the sheet that rules on it. A claim and its bearing share a row."""
        return "bearing" if self.subject == "bearing" else "ruling"

    @property
    def is_mechanical(self) -> bool:
        """Whether it is a claim that failed at its source, date or quote, where there is little to judge."""
        finding = self.finding
        return isinstance(finding, ClaimGrade) and (finding.status in EXACT_FAULTS or not finding.source_id)

    @property
    def choices(self) -> Sequence[str]:
        """What a reviewer may enter. A bearing is entered as an option, so the verdict can stay hidden."""
        status = self.finding.status
        if self.subject == "bearing":
            return (*self.result.case.options, NEITHER)
        if self.claim is None:
            whole = self.subject == "answer"
            return ("ok", *(each for each in PROSE_KINDS if whole or each not in CASE_FINDINGS))
        return (*JUDGED_STATUSES, status) if status in EXACT_FAULTS else JUDGED_STATUSES

    def ruling(self, overrides: Overrides) -> Override | None:
        """Return the ruling in force on this item."""
        return overrides.on(self.result.attempt, self.claim, bearing=self.subject == "bearing")

    def override(self, choice: str | None, note: str, reviewer: str) -> Override:
        """Return the ruling that one of `choices` makes. None withdraws an earlier one."""
        attempt, status = self.result.attempt, choice
        if choice and attempt.answer and self.subject == "bearing":
            status = {attempt.answer.verdict: Bearing.FOR, NEITHER: Bearing.NONE}.get(choice, Bearing.AGAINST)
        return Override(
            case=attempt.case,
            answer=answer_key(attempt),
            claim=self.claim,
            status=status,
            note=note,
            reviewer=reviewer,
            subject=self.subject,
        )


def items_of(record: RunRecord, *, arguments: bool = False) -> Iterator[Item]:
    """Yield a run's items. `arguments` adds the rows on an argument's text that 0.1.0's sheets hold."""
    run = record.run
    setting = (run.corpus_hash, run.asking.evidence, run.asking.condition)
    for result in record.results:
        if (answer := result.attempt.answer) is None:
            continue
        grade, where = result.grade, (*setting, result.case.id)
        for place, (claim, own) in enumerate(zip(answer.claims, map(judges_own, grade.claims), strict=True)):
            # A search shows each answer other sources, and a quote that stands in one may not in another.
            cited = [own.source_id or claim.source, own.status in EXACT_FAULTS]
            key = row_id("c", where, claim.text, claim.quote, cited)
            yield Item(key, run, result, place, own)
            if not answer.abstains:
                yield Item(key, run, result, place, own, "bearing")
        if grade.prose:
            finding, sources = judges_own(grade.prose), [claim.source_id or "" for claim in grade.claims]
            yield Item(row_id("a", where, answer.digest(), sources), run, result, None, finding, "answer")
            if arguments and answer.prose:
                yield Item(row_id("a", where, answer.prose, sorted(set(sources))), run, result, None, finding)


def row_id(letter: str, *content: object) -> str:
    # The letter stops a spreadsheet from reading an id as a number.
    return f"{letter}-{digest_of(*content)[:14]}"


def apply_rulings(store: Store, run: Run) -> None:
    """Bring a run's stored grades into line with its logged rulings. No model is asked."""
    overrides = Overrides.of(store, run.id)
    if not overrides.cases:
        return
    with store.connection.transaction():
        for result in store.runs.record(run).results:
            if not overrides.are_in(result.attempt, result.grade):
                slot, grade = result.attempt.slot, resettled(store, run, result, overrides)
                store.runs.put_grade(run, slot, grade, store.runs.cited(run, slot))


def resettled(store: Store, run: Run, result: Result, overrides: Overrides) -> Grade:
    """Return the grade that the judge's findings give with these rulings, under the run's settings."""
    attempt, before, settings = result.attempt, result.grade, run.grader.settings
    grade = settle(
        attempt,
        overrides.claims(attempt, before.claims),
        overrides.prose(attempt, before.prose),
        asked=store.runs.attempt(run, attempt.slot)[1].case,
        case=result.case,
        min_claims=settings.min_claims,
        checks=before.checks,
    )
    kept = before.model_dump(include={"summary_matches", "summary_error"})
    if settings.reader and grade.status is CaseStatus.PROVEN:
        kept["reading"] = before.reading if before.reading and _held(before) == _held(grade) else _UNREAD
    return grade.model_copy(update=kept)


def _held(grade: Grade) -> list[bool]:
    return [claim.status is ClaimStatus.OK for claim in grade.claims]
