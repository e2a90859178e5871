"""Store probes' findings with the cases that they covered, so that a later, smaller probe erases nothing."""

from collections.abc import Collection, Iterable, Sequence

from receipts.domain.base import Record
from receipts.domain.call import now
from receipts.domain.notes import Note, Section, about_model
from receipts.domain.run import Run
from receipts.probes.battery import Probed
from receipts.probes.queries import Cutoff
from receipts.probes.recognition import Memory, Recall, after_cutoff
from receipts.probes.result import Finding
from receipts.runner.client import weights_of
from receipts.store import Store

_DECIDED = (Finding.FLAGGED, Finding.NOT_DETECTED)


class _MemoryNote(Record):
    model: tuple[str, str | None]
    """Its name and, for the embedded model, its weights."""
    cases: dict[str, Recall]
    cutoff: Cutoff | None = None


class StoredProbe(Record):
    name: str
    finding: Finding
    cases: frozenset[str] | None = None
    """None in a note of version 0.1, which is taken to cover the whole corpus."""
    section: Section

    def replaces(self, other: "StoredProbe", *, is_later: bool) -> bool:
        """Return whether this result makes another not worth showing. Only a later one replaces a flag."""
        covers = self.cases is None or (other.cases is not None and self.cases >= other.cases)
        if self is other or self.name != other.name or not covers:
            return False
        if (self.finding in _DECIDED) != (other.finding in _DECIDED):
            return self.finding in _DECIDED
        is_larger = self.cases != other.cases
        return is_later or (is_larger and other.finding is Finding.NOT_DETECTED)


def put_probed(store: Store, probed: Probed, sections: Sequence[Section]) -> None:
    """Store each probe's result with its section for reports, each case's sign of memory, and the cutoff."""
    subject, model = probed.subject, probed.subject.model
    about = about_model(subject.corpus.digest, model.shown_name)
    for result, section in zip(probed.results, sections, strict=True):
        data = result.model_dump(mode="json", exclude={"charts", "first_failure"})
        data["cases"] = [case.id for case in subject.cases]
        store.add_note(Note(kind=f"probe {result.name}", subject=about, at=now(), data=data, section=section))
    if probed.recalls or subject.cutoff:
        identity = model.recorded().name, weights_of(model)
        note = _MemoryNote(model=identity, cases=probed.recalls, cutoff=subject.cutoff)
        store.add_note(Note(kind="memory", subject=about, at=now(), data=note.model_dump(mode="json")))


def stored_probes(store: Store, run: Run, cases: Collection[str]) -> list[StoredProbe]:
    """Return the results that stand for the run's model on any of these cases."""
    notes = (note for note in store.notes(about_model(run.corpus_hash, run.model)) if "probe " in note.kind)
    found = [StoredProbe.model_validate({**note.data, "section": note.section}) for note in notes]
    return [
        each
        for place, each in enumerate(found)
        if (each.cases is None or not each.cases.isdisjoint(cases))
        and not any(other.replaces(each, is_later=at > place) for at, other in enumerate(found))
    ]


def flagged_names(probes: Iterable[StoredProbe]) -> list[str]:
    """Return the name of each probe that flagged the model, once."""
    return list(dict.fromkeys(each.name for each in probes if each.finding is Finding.FLAGGED))


def stored_recalls(store: Store, run: Run) -> dict[str, Recall]:
    """Return what is known of the run's model by case, under its latest stated cutoff.

    The rule for one case learns from the others, so the largest probe decides, and then the latest.
    Other weights under the same name do not count.
    """
    stored = store.notes(about_model(run.corpus_hash, run.model), "memory")
    notes = [_MemoryNote.model_validate(note.data) for note in stored]
    if run.model_settings:
        notes = [note for note in notes if note.model == (run.model_settings.name, run.model_identity)]
    recalls: dict[str, Recall] = {}
    for note in sorted(notes, key=lambda note: len(note.cases)):
        for case, recall in note.cases.items():
            if recall.memory is not Memory.UNKNOWN or case not in recalls:
                recalls[case] = recall
    if not recalls:
        return {}
    corpus = store.documents.corpus(run.corpus_hash)
    cutoff = next((note.cutoff for note in reversed(notes) if note.cutoff), None)
    unprobed = {case.id: Recall() for case in corpus.cases if case.outcome}
    return after_cutoff(unprobed | recalls, corpus, cutoff)
