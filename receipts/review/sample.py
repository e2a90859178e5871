"""A stratified random sample of a run's right answers, on which people rule as a whole.

These rulings measure the judge and change no grade. The strata are logged when the sample is first drawn,
so a later overrule or regrade cannot move an answer between them and be counted a second time.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from receipts.domain.base import Record, digest_of
from receipts.domain.call import now
from receipts.domain.grade import RIGHT, SCORED, CaseStatus
from receipts.domain.notes import Note
from receipts.domain.run import Run, Slot
from receipts.review.rulings import row_id
from receipts.store import Store

CHOICES = ("defended", "undefended")

_SAMPLE, _RULING = "sample", "sample ruling"
_RIGHT = (*RIGHT, CaseStatus.ERROR)


class Draw(Record):
    """A sample as it is logged."""

    frame: str
    """A digest of the answers that it was drawn from."""
    strata: dict[str, tuple[Slot, ...]]
    """Every right answer, by its status at the time, in random order."""
    size: int

    def drawn(self, size: int | None = None) -> dict[str, tuple[Slot, ...]]:
        """Return the sample by stratum, in parts as equal as possible. A larger one holds a smaller."""
        turns = sorted((rank, name) for name, slots in self.strata.items() for rank in range(len(slots)))
        taken = [name for _, name in turns[: size or self.size]]
        return {name: slots[: taken.count(name)] for name, slots in self.strata.items()}


class SampleRuling(Record):
    """One reviewer's ruling on a sampled answer."""

    id: str
    status: str | None
    """One of CHOICES. None withdraws this reviewer's earlier ruling."""
    note: str
    reviewer: str


def counted_statuses(store: Store, run: Run) -> dict[Slot, CaseStatus]:
    """Return the status of each answer in the run's rates. `error` is a right one that was not judged."""
    grades = store.runs.grades(run)
    return {
        slot: grade.status for slot, grade in grades if grade.status in SCORED or grade.right_but_unjudged
    }


def frame_of(run: Run, statuses: Mapping[Slot, CaseStatus]) -> str:
    """Return a digest that changes when a sample stops being a random one of this run's right answers."""
    answers = sorted((slot, status in _RIGHT) for slot, status in statuses.items())
    return digest_of(answers, run.grader.settings.min_claims)


def sample_id(run: Run, slot: Slot) -> str:
    return row_id("s", run.id, slot, run.grader.settings.min_claims)


def draw_sample(store: Store, run: Run, size: int) -> dict[str, tuple[Slot, ...]]:
    """Log and return a sample of up to `size` right answers, by stratum. The same run gives the same one."""
    statuses = counted_statuses(store, run)
    frame, draw = frame_of(run, statuses), latest_draw(store, run)
    if draw is None or draw.frame != frame:
        strata = defaultdict(list)
        for slot in sorted(statuses, key=lambda slot: digest_of(run.id, slot)):
            if statuses[slot] in _RIGHT:
                strata[str(statuses[slot])].append(slot)
        draw = Draw(frame=frame, strata={name: tuple(slots) for name, slots in strata.items()}, size=0)
    if size > draw.size and draw.strata:
        data = draw.model_dump(mode="json") | {"size": size}
        store.add_note(Note(kind=_SAMPLE, subject=run.id, at=now(), data=data))
    return draw.drawn(size)


def latest_draw(store: Store, run: Run) -> Draw | None:
    notes = store.notes(run.id, _SAMPLE)
    return Draw.model_validate(notes[-1].data) if notes else None


def sampled_ids(store: Store, run: Run) -> set[str]:
    """Return the row ids of every answer that was ever drawn from the run."""
    draws = [Draw.model_validate(note.data) for note in store.notes(run.id, _SAMPLE)]
    return {sample_id(run, slot) for draw in draws for slots in draw.drawn().values() for slot in slots}


def sample_rulings(store: Store, run: Run) -> Mapping[str, Mapping[str, SampleRuling]]:
    """Return the rulings in force, by row id and then by reviewer."""
    rulings: dict[str, dict[str, SampleRuling]] = defaultdict(dict)
    for note in store.notes(run.id, _RULING):
        ruling = SampleRuling.model_validate(note.data)
        rulings[ruling.id].pop(ruling.reviewer, None)
        if ruling.status:
            rulings[ruling.id][ruling.reviewer] = ruling
    return rulings


def log_sample_rulings(store: Store, run: Run, rulings: Iterable[SampleRuling]) -> set[str]:
    """Log the rulings that change anything, and return their ids."""
    standing = sample_rulings(store, run)
    new = [
        each for each in rulings if standing[each.id].get(each.reviewer) != (each if each.status else None)
    ]
    for ruling in new:
        store.add_note(Note(kind=_RULING, subject=run.id, at=now(), data=ruling.model_dump(mode="json")))
    return {ruling.id for ruling in new}
