"""Store audits with the cases that they covered, and the dismissals of their findings."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, Self

from receipts.domain.base import Record, digest_of
from receipts.domain.call import now
from receipts.domain.notes import Note, Section
from receipts.domain.run import Run
from receipts.domain.settings import RunSettings
from receipts.rules.leaks import Kind, Leak, Level, worst
from receipts.store import Store

CONTAMINATED = ("severe", "moderate")


class Dismissal(Record):
    """A ruling that a finding is no leak."""

    finding: str
    reason: str
    judge: str | None = None
    """The model that ruled. None for a person."""


class AuditFinding(Record):
    """A passage that gives something away."""

    id: str
    """The same for as long as the case, the source and the passage are."""
    level: Level
    kind: Kind
    place: str
    """Where in the prompt: `question`, `S2`, `S2 title`, `example 1` or `the wording`."""
    source: str | None
    """The id of the source, if it is in one."""
    reason: str
    passage: str
    dismissal: Dismissal | None = None

    @classmethod
    def of(cls, leak: Leak) -> Self:
        source = leak.part.source.id if leak.part.source else None
        return cls(
            id="f" + digest_of(leak.case, source or leak.part.place, leak.part.text[slice(*leak.span)])[:8],
            level=leak.level,
            kind=leak.kind,
            place=leak.part.place,
            source=source,
            reason=leak.reason,
            passage=leak.passage,
        )


class CaseAudit(Record):
    """A case's findings, and the level of the worst that stands."""

    case: str
    level: Level
    findings: tuple[AuditFinding, ...]
    dismissed: tuple[AuditFinding, ...] = ()

    @classmethod
    def of(cls, case: str, findings: Iterable[AuditFinding], dismissals: Mapping[str, Dismissal]) -> Self:
        ruled = [each.model_copy(update={"dismissal": dismissals.get(each.id)}) for each in findings]
        standing = tuple(each for each in ruled if not each.dismissal)
        dismissed = tuple(each for each in ruled if each.dismissal)
        level = worst(each.level for each in standing)
        return cls(case=case, level=level, findings=standing, dismissed=dismissed)


class StoredAudit(Record):
    """The data of an audit's note."""

    evidence: str
    condition: str
    wording: str = ""
    """A digest of the other settings that shape a prompt."""
    cases: dict[str, tuple[AuditFinding, ...]] | None = None
    """Each covered case's leaks, dismissed or not. None in a note of version 0.1, which kept only counts."""
    severe: int = 0
    moderate: int = 0


def put_audit(
    store: Store,
    kind: Literal["audit", "screen"],
    corpus_hash: str,
    asking: RunSettings,
    prompt_hash: str,
    findings: Mapping[str, Sequence[AuditFinding]],
    section: Section | None = None,
) -> None:
    """Store an audit's findings by case, or those of the screen that is made before a run."""
    leaks = {case: tuple(f for f in found if f.level in CONTAMINATED) for case, found in findings.items()}
    wording = _wording(asking, prompt_hash)
    audit = StoredAudit(evidence=asking.evidence, condition=asking.condition, wording=wording, cases=leaks)
    data = audit.model_dump(mode="json", exclude_defaults=True)
    if not (notes := store.notes(corpus_hash, kind)) or notes[-1].data != data:
        store.add_note(Note(kind=kind, subject=corpus_hash, at=now(), data=data, section=section))


def audits_of(store: Store, run: Run) -> list[tuple[Note, StoredAudit]]:
    """Return the audits and screens of the run's view of its corpus, the most trusted last.

    An audit is trusted over a screen, then one of the run's own wording over another, then the later.
    """
    notes = (note for note in store.notes(run.corpus_hash) if note.kind.split()[0] in ("audit", "screen"))
    view, wording = (run.asking.evidence, run.asking.condition), _wording(run.asking, run.prompt_hash)
    audits = [(note, StoredAudit.model_validate(note.data)) for note in notes]
    audits = [(note, audit) for note, audit in audits if (audit.evidence, audit.condition) == view]
    return sorted(audits, key=lambda pair: (pair[0].kind != "screen", pair[1].wording == wording))


def audited_cases(store: Store, run: Run) -> dict[str, CaseAudit]:
    """Return each case's leaks, by the most trusted audit that covered it."""
    found = {case: each for _, audit in audits_of(store, run) for case, each in (audit.cases or {}).items()}
    dismissals = dismissals_of(store, run.corpus)
    return {case: CaseAudit.of(case, findings, dismissals) for case, findings in found.items() if findings}


def put_ruling(store: Store, corpus_name: str, ruling: Dismissal, *, dismissed: bool) -> None:
    """Store that a finding is dismissed, or that it stands."""
    data = ruling.model_dump(mode="json") | {"dismissed": dismissed}
    store.add_note(Note(kind="dismissal", subject=f"corpus {corpus_name}", at=now(), data=data))


def dismissals_of(store: Store, corpus_name: str) -> dict[str, Dismissal]:
    """Return the dismissals in force, by finding. The latest ruling holds, and a person's beats a judge's.

    They are kept by the corpus's name, so they outlast an edit to another part of it.
    """
    notes = sorted(store.notes(f"corpus {corpus_name}", "dismissal"), key=lambda note: not note.data["judge"])
    latest = {str(note.data["finding"]): note.data for note in notes}
    return {finding: Dismissal.model_validate(data) for finding, data in latest.items() if data["dismissed"]}


def _wording(asking: RunSettings, prompt_hash: str | None) -> str:
    return digest_of(prompt_hash, asking.examples, asking.evidence_tokens)[:12]
