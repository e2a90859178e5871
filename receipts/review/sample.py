"""Correct the gap for the judge's error, from people's rulings on a random sample of whole right answers.

These rulings measure the judge and change no grade. The strata are logged when the sample is first drawn,
so a later overrule or regrade cannot move an answer between them and be counted a second time.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from statistics import fmean
from typing import Literal

import numpy as np

from receipts.domain.base import Record, digest_of
from receipts.domain.call import now
from receipts.domain.corpus import group_of
from receipts.domain.grade import RIGHT, SCORED, CaseStatus
from receipts.domain.notes import Note
from receipts.domain.run import Run, Slot
from receipts.grading.calibration import Concordance
from receipts.stats.estimates import ALPHA, Estimate
from receipts.store import Store

_DRAWS = 4_000


@dataclass(frozen=True)
class Stratum:
    """Answers in the random order in which they were sampled."""

    weights: Sequence[float]
    """Each answer's share of the whole run."""
    values: Sequence[float | None]
    """From 0 to 1, for the first answers only. None for one that was sampled but skipped."""


def two_phase_rate(strata: Sequence[Stratum], effective_n: float) -> Estimate:
    """Return the sum of each stratum's weight times its sampled mean, with a 95% interval.

    The interval allows for both samplings. Answers outside the sample are imputed from Jeffreys' posterior
    for their stratum, and each completed rate is then redrawn as a rate on `effective_n` independent cases.
    A skipped answer counts as 0 at the lower end and as 1 at the upper. Every stratum needs one value.
    """
    random = np.random.default_rng(0)
    value = 0.0
    for stratum in strata:
        known = [(x, w) for x, w in zip(stratum.values, stratum.weights, strict=False) if x is not None]
        value += sum(stratum.weights) * sum(x * w for x, w in known) / sum(w for _, w in known)
    ends = []
    for skipped, quantile in ((0.0, ALPHA / 2), (1.0, 1 - ALPHA / 2)):
        rates = np.zeros(_DRAWS)
        for stratum in strata:
            values = np.array([skipped if each is None else each for each in stratum.values])
            weights, rest = np.split(np.array(stratum.weights), [len(values)])
            rates += values @ weights
            if len(rest):
                mean, n = np.average(values, weights=weights), weights.sum() ** 2 / (weights @ weights)
                shares = random.beta(mean * n + 0.5, (1 - mean) * n + 0.5, _DRAWS)
                rates += rest.mean() * random.binomial(len(rest), shares)
        drawn = random.beta(rates * effective_n + 0.5, (1 - rates) * effective_n + 0.5)
        ends.append(float(np.quantile(drawn, quantile)))
    value = min(value, 1.0)
    return Estimate(value, min(ends[0], value), max(ends[1], value))


CHOICES = ("defended", "undefended")

_SAMPLE, _RULING = "sample", "sample ruling"
_RIGHT = (*RIGHT, CaseStatus.ERROR)
_MOST_SKIPPED = 0.2
"""If a larger share of a stratum's sample is skipped, the reviewer has in effect chosen the sample."""


class _Draw(Record):
    """A sample as it is logged."""

    frame: str
    """A digest that changes when the sample stops being a random one of the run's right answers."""
    strata: dict[str, tuple[Slot, ...]]
    """Every right answer, by its status at the time, in random order."""
    size: int

    def drawn(self) -> dict[str, tuple[Slot, ...]]:
        """Return the sample by stratum, in parts as equal as possible. A larger one holds a smaller."""
        turns = sorted((rank, name) for name, slots in self.strata.items() for rank in range(len(slots)))
        taken = Counter(name for _, name in turns[: self.size])
        return {name: slots[: taken[name]] for name, slots in self.strata.items()}


class SampleRuling(Record):
    """One reviewer's ruling on a sampled answer. A status of None withdraws their earlier one."""

    id: str
    status: str | None
    note: str
    reviewer: str


class SampledStratum(Record):
    """The right answers that had one status when the sample was drawn."""

    status: str
    answers: int
    reviewed: int
    failed: float
    """How many people found undefended. An answer on which two reviewers differ counts as a half."""
    skipped: int
    """Blank rows that come before a filled one."""


class CorrectedGap(Record):
    """The gap that people would find if they ruled on every right answer, or why there is no estimate."""

    gap: Estimate | None = None
    withheld: Literal["outdated", "unreviewed", "skipped"] | None = None
    reviewed: int = 0
    strata: tuple[SampledStratum, ...] = ()
    agreement: tuple[Concordance, ...] = ()
    """Of every two reviewers who ruled on the same answers."""


def sample_id(run: Run, slot: Slot) -> str:
    """Return the id of a sampled answer's row in a sheet."""
    return f"s-{digest_of(run.id, slot, run.grader.settings.min_claims)[:14]}"


def draw_sample(store: Store, run: Run, size: int) -> dict[str, tuple[Slot, ...]]:
    """Log and return a sample of up to `size` right answers, by stratum. The same run gives the same one."""
    (frame, statuses), draws = _frame(store, run), _draws(store, run)
    strata = defaultdict[str, tuple[Slot, ...]](tuple)
    for slot in sorted(statuses, key=lambda slot: digest_of(run.id, slot)):
        if statuses[slot] in _RIGHT:
            strata[statuses[slot].value] += (slot,)
    last = draws[-1] if draws and draws[-1].frame == frame else _Draw(frame=frame, strata=strata, size=0)
    draw = last.model_copy(update={"size": size})
    if size > last.size and draw.strata:
        store.add_note(Note(kind=_SAMPLE, subject=run.id, at=now(), data=draw.model_dump(mode="json")))
    return draw.drawn()


def sampled_ids(store: Store, run: Run) -> set[str]:
    """Return the row ids of every answer that was ever drawn from the run."""
    parts = (slots for draw in _draws(store, run) for slots in draw.drawn().values())
    return {sample_id(run, slot) for slots in parts for slot in slots}


def log_sample_rulings(store: Store, run: Run, rulings: Iterable[SampleRuling]) -> set[str]:
    """Log the rulings that change anything, and return their ids."""
    before = _rulings(store, run)
    new = [each for each in rulings if before[each.id].get(each.reviewer) != (each if each.status else None)]
    for ruling in new:
        store.add_note(Note(kind=_RULING, subject=run.id, at=now(), data=ruling.model_dump(mode="json")))
    return {ruling.id for ruling in new}


def corrected_gap(store: Store, run: Run) -> CorrectedGap | None:
    """Estimate the gap from people's rulings on the run's random sample. Return None if there are none."""
    draws, rulings = _draws(store, run), _rulings(store, run)
    if not draws or not any(rulings.values()):
        return None
    draw, (frame, statuses) = draws[-1], _frame(store, run)
    if draw.frame != frame:
        return CorrectedGap(withheld="outdated")
    cases = store.documents.corpus(run.grader.corpus_hash).cases_by_id
    repeats, strata, counts, shared = Counter(case for case, _ in statuses), [], [], defaultdict(list)
    for status, slots in draw.drawn().items():
        values: list[float | None] = []
        for slot in slots:
            passed = {who: each.status == "defended" for who, each in rulings[sample_id(run, slot)].items()}
            values.append(1 - fmean(passed.values()) if passed else None)
            for a, b in combinations(sorted(passed), 2):
                shared[a, b].append((group_of(cases[slot[0]]), passed[a], passed[b]))
        # The order is random, so a reviewer who stopped early has still ruled on a random sample.
        while values and values[-1] is None:
            values.pop()
        weights = [1 / (repeats[case] * len(repeats)) for case, _ in draw.strata[status]]
        strata.append(Stratum(weights, values))
        known = [value for value in values if value is not None]
        sizes = {"answers": len(weights), "reviewed": len(known), "skipped": len(values) - len(known)}
        counts.append(SampledStratum(status=status, failed=sum(known), **sizes))
    agreement = [Concordance.of(*pair, shared[pair]) for pair in sorted(shared)]
    reviewed = sum(each.reviewed for each in counts)
    found = partial(CorrectedGap, reviewed=reviewed, strata=counts, agreement=agreement)
    if not all(each.reviewed for each in counts):
        return found(withheld="unreviewed")
    if any(each.skipped > _MOST_SKIPPED * (each.skipped + each.reviewed) for each in counts):
        return found(withheld="skipped")
    groups = Counter(group_of(cases[case]) for case in repeats)
    kish_n = len(repeats) ** 2 / sum(size**2 for size in groups.values())
    return found(gap=two_phase_rate(strata, kish_n))


def _frame(store: Store, run: Run) -> tuple[str, dict[Slot, CaseStatus]]:
    """Return `_Draw.frame`, and the status of each answer in the rates. `error` is right but not judged."""
    grades = store.runs.grades(run)
    statuses = {slot: each.status for slot, each in grades if each.status in SCORED or each.is_right}
    answers = sorted((slot, status in _RIGHT) for slot, status in statuses.items())
    return digest_of(answers, run.grader.settings.min_claims), statuses


def _draws(store: Store, run: Run) -> list[_Draw]:
    return [_Draw.model_validate(note.data) for note in store.notes(run.id, _SAMPLE)]


def _rulings(store: Store, run: Run) -> Mapping[str, Mapping[str, SampleRuling]]:
    """Return the rulings in force, by row id and then by reviewer."""
    rulings: dict[str, dict[str, SampleRuling]] = defaultdict(dict)
    for note in store.notes(run.id, _RULING):
        ruling = SampleRuling.model_validate(note.data)
        rulings[ruling.id].pop(ruling.reviewer, None)
        if ruling.status:
            rulings[ruling.id][ruling.reviewer] = ruling
    return rulings
