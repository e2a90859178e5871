"""Keep probes' findings with the cases that they covered, so that a later, smaller probe erases nothing."""

from collections.abc import Collection, Iterable, Mapping

from receipts.domain.base import Record
from receipts.domain.call import now
from receipts.domain.dates import DateInterval
from receipts.domain.notes import Note, Section, about_model
from receipts.domain.run import Run
from receipts.probes.memory import Memory, Recall, after_cutoff
from receipts.probes.result import Finding, ProbeResult
from receipts.probes.subject import Cutoff, Subject
from receipts.runner.client import weights_of
from receipts.store import Store

_DECIDED = (Finding.FLAGGED, Finding.NOT_DETECTED)


class _MemoryNote(Record):
    model: tuple[str, str | None]
    """Its name and, for the embedded model, its weights."""
    cases: dict[str, Recall]
    cutoff: tuple[DateInterval, int] | None = None
    """With the buffer in days."""


class StoredProbe(Record):
    name: str
    finding: Finding
    cases: frozenset[str] | None = None
    """None in a note of version 0.1, which is taken to cover the whole corpus."""
    section: Section

    def replaces(self, other: "StoredProbe", *, is_later: bool) -> bool:
        """Whether this result makes another of the same probe not worth showing."""
        covers = self.cases is None or (other.cases is not None and self.cases >= other.cases)
        if self.finding not in _DECIDED:
            return covers and is_later and other.finding not in _DECIDED
        if other.finding not in _DECIDED:
            return covers
        return covers and (is_later or (self.cases != other.cases and other.finding is not Finding.FLAGGED))


def put_probe(store: Store, subject: Subject, result: ProbeResult, section: Section) -> None:
    data = result.model_dump(mode="json", exclude={"charts", "first_failure"})
    data["cases"] = [case.id for case in subject.cases]
    about = about_model(subject.corpus.digest, subject.model.shown_name)
    store.add_note(Note(kind=f"probe {result.name}", subject=about, at=now(), data=data, section=section))


def stored_probes(store: Store, run: Run, cases: Collection[str]) -> list[StoredProbe]:
    """Return the results that stand for the run's model on any of these cases."""
    notes = store.notes(about_model(run.corpus_hash, run.model))
    found = [
        StoredProbe.model_validate({**note.data, "section": note.section})
        for note in notes
        if note.kind.startswith("probe ")
    ]
    return [
        each
        for place, each in enumerate(found)
        if (each.cases is None or not each.cases.isdisjoint(cases))
        and not any(
            other.name == each.name and at != place and other.replaces(each, is_later=at > place)
            for at, other in enumerate(found)
        )
    ]


def flagged_names(probes: Iterable[StoredProbe]) -> list[str]:
    """Return the name of each probe that flagged the model, once."""
    return list(dict.fromkeys(each.name for each in probes if each.finding is Finding.FLAGGED))


def put_recalls(store: Store, subject: Subject, recalls: Mapping[str, Recall]) -> None:
    """Store what the calls without evidence showed of each case, and the model's stated cutoff."""
    note = _MemoryNote(
        model=(subject.model.recorded().name, weights_of(subject.model)),
        cases=dict(recalls),
        cutoff=subject.cutoff and (subject.cutoff.date, subject.cutoff.buffer_days),
    )
    about = about_model(subject.corpus.digest, subject.model.shown_name)
    store.add_note(Note(kind="memory", subject=about, at=now(), data=note.model_dump(mode="json")))


def stored_recalls(store: Store, run: Run) -> dict[str, Recall]:
    """Return what is known of the run's model by case, under its latest stated cutoff.

    The rule for one case learns from the others, so the largest probe decides, and then the latest.
    Other weights under the same name do not count.
    """
    stored = store.notes(about_model(run.corpus_hash, run.model), "memory")
    own = run.model_settings and (run.model_settings.name, run.model_identity)
    notes = [
        each for note in stored if (each := _MemoryNote.model_validate(note.data)).model == own or not own
    ]
    recalls: dict[str, Recall] = {}
    for note in sorted(notes, key=lambda note: len(note.cases)):
        recalls |= {
            case: recall
            for case, recall in note.cases.items()
            if recall.memory is not Memory.UNKNOWN or case not in recalls
        }
    cutoff = next((Cutoff(*note.cutoff) for note in reversed(notes) if note.cutoff), None)
    return after_cutoff(recalls, store.documents.corpus(run.corpus_hash), cutoff) if recalls else {}
