"""List what people can rule on, apply their rulings to stored grades, and compare the judge with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from receipts.domain.answer import NEITHER
from receipts.domain.base import Record, digest_of
from receipts.domain.corpus import group_of
from receipts.domain.grade import EXACT_FAULTS, JUDGED_STATUSES, Bearing, CaseStatus, ClaimGrade, ProseGrade
from receipts.domain.run import Result, Run, RunRecord
from receipts.grading.calibration import Tally
from receipts.grading.defence import CASE_FINDINGS, PROSE_KINDS
from receipts.grading.overrides import Override, Overrides, Subject, answer_key, count_overruled, judges_own
from receipts.review.sample import CorrectedGap, corrected_gap
from receipts.store import Store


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
    def cell(self) -> tuple[str, str]:
        """The row and column of the sheet that rule on it. A claim and its bearing share a row."""
        return self.id, "bearing" if self.subject == "bearing" else "ruling"

    @property
    def is_mechanical(self) -> bool:
        """Whether it is a claim that failed at its source, date or quote, where there is little to judge."""
        finding = self.finding
        return isinstance(finding, ClaimGrade) and (finding.status in EXACT_FAULTS or not finding.source_id)

    @property
    def choices(self) -> Sequence[str]:
        """What a reviewer may enter. A bearing is entered as an option, so the verdict can stay hidden."""
        status, is_whole = self.finding.status, self.subject == "answer"
        if self.subject == "bearing":
            return (*self.result.case.options, NEITHER)
        if self.claim is None:
            return ("ok", *(each for each in PROSE_KINDS if is_whole or each not in CASE_FINDINGS))
        return (*JUDGED_STATUSES, status) if status in EXACT_FAULTS else JUDGED_STATUSES

    def ruling(self, overrides: Overrides) -> Override | None:
        """Return the ruling in force on this item."""
        return overrides.on(self.result.attempt, self.claim, bearing=self.subject == "bearing")

    def override(self, choice: str | None, note: str, reviewer: str) -> Override:
        """Return the ruling that one of `choices` makes. None withdraws an earlier one."""
        attempt = self.result.attempt
        if choice and attempt.answer and self.subject == "bearing":
            choice = {attempt.answer.verdict: Bearing.FOR, NEITHER: Bearing.NONE}.get(choice, Bearing.AGAINST)
        about = {"case": attempt.case, "answer": answer_key(attempt), "claim": self.claim}
        return Override(**about, subject=self.subject, status=choice, note=note, reviewer=reviewer)


class Agreement(Record):
    """How often the judge passed what people ruled `ok`, and the rest. What it did not check is left out."""

    sound: Tally
    unsound: Tally


class RunReview(Record):
    """One run after an import, counting every ruling in force."""

    run: str
    model: str
    judge: str
    claims: Agreement
    arguments: Agreement
    overruled: int
    unruled: int
    """Claims and answers that call for judgement, and have no ruling."""
    proven_before: int
    proven: int
    corrected: CorrectedGap | None = None


def items_of(record: RunRecord, *, arguments: bool = False) -> Iterator[Item]:
    """Yield a run's items. `arguments` adds the rows on an argument's text that 0.1.0's sheets hold."""
    run = record.run
    view = run.corpus_hash, run.asking.evidence, run.asking.condition
    for result in record.results:
        if (answer := result.attempt.answer) is None:
            continue
        grade, where = result.grade, (*view, result.case.id)
        for place, (claim, own) in enumerate(zip(answer.claims, map(judges_own, grade.claims), strict=True)):
            # A search shows each answer other sources, and a quote that stands in one may not in another.
            cited = [own.source_id or claim.source, own.status in EXACT_FAULTS]
            key = _row_id("c", where, claim.text, claim.quote, cited)
            yield Item(key, run, result, place, own)
            if not answer.abstains:
                yield Item(key, run, result, place, own, "bearing")
        if grade.prose:
            finding, sources = judges_own(grade.prose), [claim.source_id or "" for claim in grade.claims]
            yield Item(_row_id("a", where, answer.digest(), sources), run, result, None, finding, "answer")
            if arguments and answer.prose:
                key = _row_id("a", where, answer.prose, sorted(set(sources)))
                yield Item(key, run, result, None, finding)


def _row_id(letter: str, *content: object) -> str:
    # The letter stops a spreadsheet from reading an id as a number.
    return f"{letter}-{digest_of(*content)[:14]}"


def apply_rulings(store: Store, run: Run) -> None:
    """Bring a run's stored grades into line with its logged rulings. No model is asked."""
    overrides = Overrides.of(store, run.id)
    with store.connection.transaction():
        for result in store.runs.record(run).results if overrides.cases else ():
            if not overrides.are_in(result.attempt, result.grade):
                slot, grade = result.attempt.slot, overrides.regraded(store, run, result)
                store.runs.put_grade(run, slot, grade, store.runs.cited(run, slot))


def run_review(store: Store, before: RunRecord) -> RunReview:
    """Compare the judge with the rulings in force, given a run as it was before an import."""
    run, after, overrides = before.run, store.runs.record(before.run), Overrides.of(store, before.run.id)
    items = [(item, item.ruling(overrides)) for item in items_of(after) if item.subject != "bearing"]

    def agreement(*, on_claims: bool) -> Agreement:
        sound, unsound = list[tuple[str, bool]](), list[tuple[str, bool]]()
        for item, ruling in items:
            if ruling and item.finding.status != "unchecked" and (item.claim is not None) == on_claims:
                part = sound if ruling.status == "ok" else unsound
                part.append((group_of(item.result.case), item.finding.status == "ok"))
        return Agreement(sound=Tally.of(sound), unsound=Tally.of(unsound))

    return RunReview(
        run=run.id,
        model=run.model,
        judge=run.grader.settings.judge.shown_name,
        claims=agreement(on_claims=True),
        arguments=agreement(on_claims=False),
        overruled=sum(count_overruled(result.grade) for result in after.results),
        unruled=sum(not ruling and not item.is_mechanical for item, ruling in items),
        proven_before=sum(result.grade.status is CaseStatus.PROVEN for result in before.results),
        proven=sum(result.grade.status is CaseStatus.PROVEN for result in after.results),
        corrected=corrected_gap(store, run),
    )
