"""Seal answers to unresolved cases with their analysis plan, and find later departures from that plan."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from receipts.domain.base import Record, canonical_json, digest_text
from receipts.domain.call import now
from receipts.domain.dates import DateInterval
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.grade import SCORED
from receipts.domain.notes import Note, Section
from receipts.domain.run import Run, Slot
from receipts.grading.overrides import is_overruled
from receipts.store import Store
from receipts.text.display import counted

SEAL_TITLE = "Seal"
KIND = "seal"
_CHOSEN = ("metric", "against", "analysis_date")

PrimaryMetric = Literal["score", "skill", "proven", "right", "gap"]


class AnalysisPlan(Record):
    """How the sealed answers are to be graded and analysed."""

    fixed_at: str
    corpus_hash: str
    cases: tuple[str, ...]
    excluded: tuple[str, ...]
    later_exclusions: str = "A case excluded later is in no rate, and is reported as a departure."
    grading: dict[str, str]
    """The judge, the penalty and the other grading settings, by name."""
    metric: PrimaryMetric = "score"
    against: str | None = None
    """The id of the other run in the primary comparison."""
    analysis_date: DateInterval | None = None


class Seal(Record):
    """A digest of a run's answers to unresolved cases and of their analysis plan."""

    run: str
    sealed_at: str
    sha256: str
    """Of `document`, in UTF-8. Publish it now, and the document once the cases resolve."""
    answers: int
    plan: AnalysisPlan | None = None
    """None in a seal made by version 0.1.0."""
    document: str
    """A line of JSON for each answer. The first line also holds the plan."""

    def to_dict(self) -> dict[str, Any]:
        """Return what `receipts seal --json` prints."""
        return self.model_dump(mode="json", exclude={"document"})


class PlanCheck(Record):
    """A sealed run's plan, without its case ids, and each way in which the run now departs from it."""

    plan: AnalysisPlan | None
    departures: tuple[str, ...]
    section: Section


class _StoredSeal(Record):
    sha256: str
    slots: tuple[Slot, ...]
    plan: dict[str, object] | None = None
    """Kept as it was hashed, so that a field added to AnalysisPlan cannot break a seal."""

    @property
    def analysis_plan(self) -> AnalysisPlan | None:
        return AnalysisPlan.model_validate(self.plan) if self.plan else None


def seal_if_live(store: Store, run: Run) -> None:
    """Seal the run's answers to unresolved cases. More answers get a further seal under the same plan."""
    live = {case.id for case in store.documents.corpus(run.corpus_hash).cases if case.outcome is None}
    slots = sorted(slot for slot in store.runs.slots(run, errors=False) if slot[0] in live)
    latest = latest_seal(store, run) if slots else None
    if slots and not (latest and latest.answers == len(slots)):
        _add_seal(store, run, slots, (latest and latest.plan) or _present_plan(store, run))


def amend_plan(store: Store, run: Run, changes: Mapping[str, object]) -> None:
    """Seal the same answers again, with the run's present grading settings and these changes to its plan."""
    stored = _StoredSeal.model_validate(store.notes(run.id, KIND)[-1].data)
    cases = store.documents.corpus(run.grader.corpus_hash).cases_by_id
    if any(cases[case].outcome or cases[case].excluded for case, _ in stored.slots):
        raise InputError(f"the plan of run {run.id} cannot change: some of its cases have already ended")
    kept = {name: value for name, value in (stored.plan or {}).items() if name in _CHOSEN}
    plan = AnalysisPlan.model_validate({**dict(_present_plan(store, run)), **kept, **changes})
    _add_seal(store, run, stored.slots, plan)


def latest_seal(store: Store, run: Run) -> Seal | None:
    """Return the run's latest seal. Raise ReceiptsError if the stored answers or plan no longer match it."""
    notes = store.notes(run.id, KIND)
    if not notes:
        return None
    stored, at = _StoredSeal.model_validate(notes[-1].data), notes[-1].at
    document = _document(store, run, stored.slots, stored.plan)
    if digest_text(document) != stored.sha256:
        raise ReceiptsError(f"the answers of run {run.id} have changed since they were sealed at {at[:19]}Z")
    return Seal(
        run=run.id,
        sealed_at=at,
        sha256=stored.sha256,
        answers=len(stored.slots),
        plan=stored.analysis_plan,
        document=document,
    )


def plan_check(store: Store, run: Run) -> PlanCheck | None:
    """Compare a run with its sealed plan. Return None for a run that has no seal."""
    notes = store.notes(run.id, KIND)
    if not notes:
        return None
    seals = [_StoredSeal.model_validate(note.data) for note in notes]
    latest, plan = seals[-1], seals[-1].analysis_plan
    departures = list(_departures(store, run, {case for case, _ in latest.slots}, plan))
    if digest_text(_document(store, run, latest.slots, latest.plan)) != latest.sha256:
        departures.insert(0, "The stored answers or plan no longer match the seal.")
    lines = [
        f"Run {run.id}: {counted(len(latest.slots), 'answer')} sealed at {notes[-1].at[:19]}Z.",
        f"SHA-256 {latest.sha256}",
        describe_plan(plan),
    ]
    replaced = {each.fixed_at for seal in seals if (each := seal.analysis_plan)} - {plan and plan.fixed_at}
    if replaced:
        lines.append(f"It replaces {counted(len(replaced), 'earlier plan')}.")
    lines += (f"Departure: {departure}" for departure in departures)
    caveat = "The time is from this computer's clock. Publish the digest now, somewhere that dates it."
    return PlanCheck(
        plan=plan and plan.model_copy(update={"cases": (), "excluded": ()}),
        departures=tuple(departures),
        section=Section(title=SEAL_TITLE, lines=tuple(lines), caveats=(caveat,)),
    )


def describe_plan(plan: AnalysisPlan | None) -> str:
    """Return the plan as one sentence."""
    if plan is None:
        return "This seal holds no analysis plan."
    against = f" against run {plan.against}" if plan.against else ""
    date = f", analysed from {plan.analysis_date}" if plan.analysis_date else ""
    settings = ", ".join(f"{name} {plan.grading[name]}" for name in ("judge", "penalty", "minimum of claims"))
    return f"Plan: primary metric {plan.metric}{against}{date}; {settings}."


def _departures(store: Store, run: Run, sealed: set[str], plan: AnalysisPlan | None) -> Iterator[str]:
    cases = store.documents.corpus(run.grader.corpus_hash).cases_by_id
    if excluded := [case for case in sealed if cases[case].excluded]:
        yield f"Cases excluded after they were answered: {len(excluded):,} of {len(sealed):,}."
    if plan is None:
        return
    present = _grading_settings(run)
    changed = [name for name, value in plan.grading.items() if present.get(name, value) != value]
    # Another judge or reader always has another version, which is not a second departure.
    for name in changed:
        if name != "grader's version" or not {"judge", "reader"} & set(changed):
            yield f"The {name} is {present[name]}, but the plan has {plan.grading[name]}."
    grades = [(case, grade) for (case, _), grade in store.runs.grades(run) if case in sealed]
    if overruled := sum(is_overruled(grade) for _, grade in grades):
        yield f"People overruled the judge on {counted(overruled, 'answer')}."
    outcomes = {case: cases[case].outcome for case, grade in grades if grade.status in SCORED}
    public = [outcome.public_date for outcome in outcomes.values() if outcome and outcome.public_date]
    fixed, today = DateInterval.parse(plan.fixed_at[:10]), DateInterval.parse(now()[:10])
    if known := sum(not fixed.is_before(date) for date in public):
        yield f"The plan was fixed on {fixed}, when {counted(known, 'outcome')} may have been public."
    if undisclosed := sum(map(today.is_before, public)):
        yield f"Outcomes that count although their date of disclosure is in the future: {undisclosed:,}."
    if outcomes and plan.analysis_date and today.is_before(plan.analysis_date):
        yield f"This analysis comes before the planned date, {plan.analysis_date}."


def _present_plan(store: Store, run: Run) -> AnalysisPlan:
    cases = store.documents.corpus(run.corpus_hash).cases
    return AnalysisPlan(
        fixed_at=now(),
        corpus_hash=run.corpus_hash,
        cases=(),
        excluded=tuple(case.id for case in cases if case.excluded),
        grading=_grading_settings(run),
    )


def _grading_settings(run: Run) -> dict[str, str]:
    settings = run.grader.settings
    return {
        "judge": settings.judge.shown_name,
        "reader": settings.reader.shown_name if settings.reader else "none",
        "penalty": f"{settings.penalty:g}",
        "minimum of claims": str(settings.min_claims),
        "online look-up": "on" if settings.online else "off",
        "grader's version": run.grader.version,
    }


def _add_seal(store: Store, run: Run, slots: Sequence[Slot], plan: AnalysisPlan) -> None:
    fields = plan.model_dump(mode="json") | {"cases": sorted({case for case, _ in slots})}
    sha256 = digest_text(_document(store, run, slots, fields))
    stored = _StoredSeal(sha256=sha256, slots=tuple(slots), plan=fields)
    store.add_note(Note(kind=KIND, subject=run.id, at=now(), data=stored.model_dump(mode="json")))


def _document(store: Store, run: Run, slots: Sequence[Slot], plan: Mapping[str, object] | None) -> str:
    """Return the text that is hashed. Its bytes must never change between versions, or old seals break."""
    lines: list[dict[str, object]] = []
    for slot in slots:
        attempt, context = store.runs.attempt(run, slot)
        lines.append(
            {
                "run": run.id,
                "model": run.model,
                "case": attempt.case,
                "repeat": attempt.repeat,
                "question": context.case.question,
                "answered_at": attempt.at,
                "answer": attempt.answer and attempt.answer.model_dump(mode="json", exclude_defaults=True),
            }
        )
    if plan:
        lines[0]["plan"] = plan
    return "".join(canonical_json(line) + "\n" for line in lines)
