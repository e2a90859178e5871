"""Seal answers to unresolved cases with their analysis plan, and find later departures from that plan."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from pydantic import Field

from receipts.domain.base import Record, canonical_json, digest_text
from receipts.domain.call import now
from receipts.domain.dates import DateInterval
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.grade import SCORED
from receipts.domain.notes import Note, Section
from receipts.domain.run import Run, Slot
from receipts.grading.overrides import count_overruled
from receipts.store import Store
from receipts.text.display import counted

KIND = "seal"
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
    at: str = Field(default="", exclude=True)
    sha256: str
    slots: Sequence[Slot]
    plan: dict[str, Any] | None = None
    """It is kept as it was hashed, so that a field added to AnalysisPlan cannot break a seal."""


def _seals(store: Store, run: Run) -> list[_StoredSeal]:
    return [_StoredSeal.model_validate({**note.data, "at": note.at}) for note in store.notes(run.id, KIND)]


def seal_if_live(store: Store, run: Run) -> None:
    """Seal the run's answers to unresolved cases. More answers get a further seal under the same plan."""
    live = {case.id for case in store.documents.corpus(run.corpus_hash).cases if case.outcome is None}
    slots = sorted(slot for slot in store.runs.slots(run, errors=False) if slot[0] in live)
    latest = latest_seal(store, run) if slots else None
    if slots and not (latest and latest.answers == len(slots)):
        _add_seal(store, run, slots, dict(latest.plan) if latest and latest.plan else {})


def amend_plan(store: Store, run: Run, changes: Mapping[str, object]) -> None:
    """Seal the same answers again, with the run's present grading settings and these changes to its plan."""
    stored = _seals(store, run)[-1]
    cases = store.documents.corpus(run.grader.corpus_hash).cases_by_id
    if any(cases[case].outcome or cases[case].excluded for case, _ in stored.slots):
        raise InputError(f"the plan of run {run.id} cannot change: some of its cases have already ended")
    kept = {name: value for name, value in (stored.plan or {}).items() if name not in ("fixed_at", "grading")}
    _add_seal(store, run, stored.slots, {**kept, **changes})


def latest_seal(store: Store, run: Run) -> Seal | None:
    """Return the run's latest seal. Raise ReceiptsError if the stored answers or plan no longer match it."""
    if not (seals := _seals(store, run)):
        return None
    seal = _opened(store, run, seals[-1])
    if digest_text(seal.document) != seal.sha256:
        at = seal.sealed_at[:19]
        raise ReceiptsError(f"the answers of run {run.id} have changed since they were sealed at {at}Z")
    return seal


def _opened(store: Store, run: Run, stored: _StoredSeal) -> Seal:
    return Seal(
        run=run.id,
        sealed_at=stored.at,
        sha256=stored.sha256,
        answers=len(stored.slots),
        plan=AnalysisPlan.model_validate(stored.plan) if stored.plan else None,
        document=_document(store, run, stored.slots, stored.plan),
    )


def plan_check(store: Store, run: Run) -> PlanCheck | None:
    """Compare a run with its sealed plan. Return None for a run that has no seal."""
    if not (seals := _seals(store, run)):
        return None
    seal = _opened(store, run, seals[-1])
    departures = list(_departures(store, run, {case for case, _ in seals[-1].slots}, seal))
    lines = [
        f"Run {run.id}: {counted(seal.answers, 'answer')} sealed at {seal.sealed_at[:19]}Z.",
        f"SHA-256 {seal.sha256}",
        describe_plan(seal.plan),
    ]
    if (plans := len({each.plan["fixed_at"] for each in seals if each.plan})) > 1:
        lines.append(f"It replaces {counted(plans - 1, 'earlier plan')}.")
    lines += (f"Departure: {departure}" for departure in departures)
    caveat = "The time is from this computer's clock. Publish the digest now, somewhere that dates it."
    return PlanCheck(
        plan=seal.plan and seal.plan.model_copy(update={"cases": (), "excluded": ()}),
        departures=tuple(departures),
        section=Section(title="Seal", lines=tuple(lines), caveats=(caveat,)),
    )


def describe_plan(plan: AnalysisPlan | None) -> str:
    """Return the plan as one sentence."""
    if plan is None:
        return "This seal holds no analysis plan."
    against = f" against run {plan.against}" if plan.against else ""
    date = f", analysed from {plan.analysis_date}" if plan.analysis_date else ""
    settings = ", ".join(f"{name} {plan.grading[name]}" for name in ("judge", "penalty", "minimum of claims"))
    return f"Plan: primary metric {plan.metric}{against}{date}; {settings}."


def _departures(store: Store, run: Run, sealed: set[str], seal: Seal) -> Iterator[str]:
    if digest_text(seal.document) != seal.sha256:
        yield "The stored answers or plan no longer match the seal."
    cases = store.documents.corpus(run.grader.corpus_hash).cases_by_id
    if excluded := [case for case in sealed if cases[case].excluded]:
        yield f"Cases excluded after they were answered: {len(excluded):,} of {len(sealed):,}."
    if (plan := seal.plan) is None:
        return
    present = _grading_settings(run)
    changed = [name for name, value in present.items() if plan.grading.get(name, value) != value]
    # Another judge or reader always has another version, which is not a second departure.
    for name in changed:
        if name != "grader's version" or not {"judge", "reader"} & set(changed):
            yield f"The {name} is {present[name]}, but the plan has {plan.grading[name]}."
    grades = [(case, grade) for (case, _), grade in store.runs.grades(run) if case in sealed]
    if overruled := sum(bool(count_overruled(grade)) for _, grade in grades):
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


def _add_seal(store: Store, run: Run, slots: Sequence[Slot], planned: Mapping[str, object]) -> None:
    """Store a seal. What `planned` does not say of the plan is taken from the run as it stands."""
    excluded = [case.id for case in store.documents.corpus(run.corpus_hash).cases if case.excluded]
    present = {"fixed_at": now(), "corpus_hash": run.corpus_hash, "grading": _grading_settings(run)}
    cases = {"cases": sorted({case for case, _ in slots}), "excluded": excluded}
    fields = AnalysisPlan.model_validate({**present, **planned, **cases}).model_dump(mode="json")
    stored = _StoredSeal(sha256=digest_text(_document(store, run, slots, fields)), slots=slots, plan=fields)
    store.add_note(Note(kind=KIND, subject=run.id, at=now(), data=stored.model_dump(mode="json")))


def _document(store: Store, run: Run, slots: Sequence[Slot], plan: Mapping[str, object] | None) -> str:
    """Return the text that is hashed. Its bytes must never change between versions, or old seals break."""
    lines: list[dict[str, object]] = []
    for slot in slots:
        attempt, context = store.runs.attempt(run, slot)
        answer = attempt.answer and attempt.answer.model_dump(mode="json", exclude_defaults=True)
        asked = {"case": attempt.case, "repeat": attempt.repeat, "question": context.case.question}
        lines.append(
            {"run": run.id, "model": run.model, **asked, "answered_at": attempt.at, "answer": answer}
        )
    if plan:
        lines[0]["plan"] = plan
    return "".join(canonical_json(line) + "\n" for line in lines)
