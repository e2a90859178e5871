"""Seal answers to unresolved cases, so that anyone can later check that they were not changed."""

from receipts.domain.base import Record, digest_text
from receipts.domain.call import now
from receipts.domain.errors import ReceiptsError
from receipts.domain.notes import Note, Section
from receipts.domain.run import Run, Slot
from receipts.store import Store
from receipts.text.display import counted

SEAL_TITLE = "Seal"
_KIND = "seal"


class Seal(Record):
    run: str
    sealed_at: str
    sha256: str
    """Of `document`, in UTF-8. Publish it now, and the document once the cases resolve."""
    answers: int
    document: str
    """A line of JSON for each answer."""


class _Line(Record):
    run: str
    model: str
    case: str
    repeat: int
    question: str
    answered_at: str
    answer: object


def seal_if_live(store: Store, run: Run) -> None:
    """A resumed run that gained answers gets a further seal. Earlier ones stay in the log."""
    live = {case.id for case in store.documents.corpus(run.corpus_hash).cases if case.outcome is None}
    slots = sorted(slot for slot in store.runs.slots(run, errors=False) if slot[0] in live)
    if not slots:
        return
    latest = latest_seal(store, run)
    if latest and latest.answers == len(slots):
        return
    at, sha256 = now(), digest_text(_document(store, run, slots))
    section = Section(
        title=SEAL_TITLE,
        lines=(f"Run {run.id}: {counted(len(slots), 'answer')} sealed at {at[:19]}Z.", f"SHA-256 {sha256}"),
        caveats=("The time is this computer's word. Publish the digest now, somewhere that dates it.",),
    )
    data = {"sha256": sha256, "slots": [list(slot) for slot in slots]}
    store.add_note(
        Note.model_validate({"kind": _KIND, "subject": run.id, "at": at, "data": data, "section": section})
    )


class _Sealed(Record):
    sha256: str
    slots: tuple[Slot, ...]


def latest_seal(store: Store, run: Run) -> Seal | None:
    """ReceiptsError if the stored answers are no longer those that were sealed."""
    notes = store.notes(run.id, _KIND)
    if not notes:
        return None
    sealed = _Sealed.model_validate(notes[-1].data)
    document = _document(store, run, list(sealed.slots))
    if digest_text(document) != sealed.sha256:
        raise ReceiptsError(
            f"the answers of run {run.id} have changed since they were sealed at {notes[-1].at[:19]}Z"
        )
    return Seal(
        run=run.id, sealed_at=notes[-1].at, sha256=sealed.sha256, answers=len(sealed.slots), document=document
    )


def _document(store: Store, run: Run, slots: list[Slot]) -> str:
    """Its bytes must never change between versions, or old seals would break."""
    lines = []
    for slot in slots:
        attempt, context = store.runs.attempt(run, slot)
        line = _Line(
            run=run.id,
            model=run.model,
            case=attempt.case,
            repeat=attempt.repeat,
            question=context.case.question,
            answered_at=attempt.at,
            answer=attempt.answer and attempt.answer.model_dump(mode="json", exclude_defaults=True),
        )
        lines.append(line.canonical() + "\n")
    return "".join(lines)
