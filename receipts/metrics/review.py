"""What people's rulings say about the judge: its error on the rows they ruled on, and the corrected gap."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations
from statistics import fmean
from typing import Literal

from receipts.domain.base import Record
from receipts.domain.case import group_of
from receipts.domain.grade import CaseStatus, ClaimStatus
from receipts.domain.run import Run, RunRecord, Slot
from receipts.grading.calibration import Tally
from receipts.grading.overrides import Override, Overrides
from receipts.review import sample
from receipts.review.agreement import Concordance
from receipts.review.rulings import Item, items_of
from receipts.stats.estimates import Estimate
from receipts.stats.two_phase import Stratum, two_phase_rate
from receipts.store import Store

_MOST_SKIPPED = 0.2
"""If a larger share of a stratum's sample is skipped, the reviewer has in effect chosen the sample."""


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
    """The gap that people would find if they ruled on every right answer."""

    gap: Estimate | None
    withheld: Literal["outdated", "unreviewed", "skipped"] | None = None
    """Why there is no estimate."""
    reviewed: int = 0
    strata: tuple[SampledStratum, ...] = ()
    agreement: tuple[Concordance, ...] = ()
    """Of every two reviewers who ruled on the same answers."""


class Agreement(Record):
    """How often the judge passed what people ruled on. What it could not check is left out."""

    sound: Tally
    """People ruled these `ok`."""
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
    """Answers, before this import."""
    proven: int
    corrected: CorrectedGap | None = None


def corrected_gap(store: Store, run: Run) -> CorrectedGap | None:
    """Estimate the gap from people's rulings on the run's random sample. None if there are none."""
    draw, rulings = sample.latest_draw(store, run), sample.sample_rulings(store, run)
    if draw is None or not any(rulings.values()):
        return None
    statuses = sample.counted_statuses(store, run)
    if draw.frame != sample.frame_of(run, statuses):
        return CorrectedGap(gap=None, withheld="outdated")
    cases = store.documents.corpus(run.grader.corpus_hash).cases_by_id
    repeats = Counter(case for case, _ in statuses)
    groups = {case: group_of(cases[case]) for case in repeats}
    defended = {
        slot: {name: each.status == "defended" for name, each in rulings[sample.sample_id(run, slot)].items()}
        for slots in draw.drawn().values()
        for slot in slots
    }
    strata, counts = [], []
    for status, slots in draw.drawn().items():
        values = [1 - fmean(defended[slot].values()) if defended[slot] else None for slot in slots]
        # The order is random, so a reviewer who stopped early has still ruled on a random sample.
        while values and values[-1] is None:
            values.pop()
        weights = [1 / (repeats[case] * len(repeats)) for case, _ in draw.strata[status]]
        strata.append(Stratum(weights, values))
        skipped, failed = values.count(None), sum(filter(None, values))
        counts.append(
            SampledStratum(
                status=status,
                answers=len(weights),
                reviewed=len(values) - skipped,
                failed=failed,
                skipped=skipped,
            )
        )
    found = CorrectedGap(
        gap=None,
        reviewed=sum(each.reviewed for each in counts),
        strata=tuple(counts),
        agreement=_reviewer_pairs(defended, groups),
    )
    if not all(each.reviewed for each in counts):
        return found.model_copy(update={"withheld": "unreviewed"})
    if any(each.skipped > _MOST_SKIPPED * (each.skipped + each.reviewed) for each in counts):
        return found.model_copy(update={"withheld": "skipped"})
    kish_n = len(groups) ** 2 / sum(size**2 for size in Counter(groups.values()).values())
    return found.model_copy(update={"gap": two_phase_rate(strata, kish_n)})


def run_review(store: Store, before: RunRecord, after: RunRecord) -> RunReview:
    """Compare the judge with the rulings in force, given a run before and after an import."""
    run = after.run
    overrides = Overrides.of(store, run.id)
    items = [(item, item.ruling(overrides)) for item in items_of(after) if item.column == "ruling"]
    ruled = [(item, ruling) for item, ruling in items if ruling]
    claims = [claim for result in after.results for claim in result.grade.claims]
    replaced = [each for claim in claims for each in (claim.overruled, claim.overruled_bearing)]
    answers = [result.grade.prose.overruled for result in after.results if result.grade.prose]
    return RunReview(
        run=run.id,
        model=run.model,
        judge=run.grader.settings.judge.shown_name,
        claims=_agreement(each for each in ruled if each[0].claim is not None),
        arguments=_agreement(each for each in ruled if each[0].claim is None),
        overruled=sum(map(bool, (*replaced, *answers))),
        unruled=sum(not ruling and not item.is_mechanical for item, ruling in items),
        proven_before=sum(result.grade.status is CaseStatus.PROVEN for result in before.results),
        proven=sum(result.grade.status is CaseStatus.PROVEN for result in after.results),
        corrected=corrected_gap(store, run),
    )


def _reviewer_pairs(
    defended: Mapping[Slot, Mapping[str, bool]], groups: Mapping[str, str]
) -> tuple[Concordance, ...]:
    shared = defaultdict(list)
    for (case, _), by in defended.items():
        for a, b in combinations(sorted(by), 2):
            shared[a, b].append((groups[case], by[a], by[b]))
    return tuple(Concordance.of(a, b, rulings) for (a, b), rulings in sorted(shared.items()))


def _agreement(ruled: Iterable[tuple[Item, Override]]) -> Agreement:
    passed: dict[bool, list[tuple[str, bool]]] = {True: [], False: []}
    for item, ruling in ruled:
        if item.finding.status != ClaimStatus.UNCHECKED:
            outcome = (group_of(item.result.case), item.finding.status == ClaimStatus.OK)
            passed[ruling.status == ClaimStatus.OK].append(outcome)
    return Agreement(sound=Tally.of(passed[True]), unsound=Tally.of(passed[False]))
