"""A run's metrics on the cases that its model shows no sign of remembering."""

from collections import Counter
from collections.abc import Mapping

from receipts.domain.base import Record
from receipts.domain.grade import CaseStatus
from receipts.metrics.graded import GradedRun
from receipts.metrics.sample import Sample
from receipts.probes.recognition import Memory, Recall
from receipts.stats.estimates import Estimate


class CaseRow(Record):
    """One case's results beside its sign of memory."""

    case: str
    statuses: tuple[CaseStatus, ...]
    """By the Receipts Test, on each repeat."""
    recall: Recall


class SurvivorRates(Record):
    """One run's proven rate on all its cases, and on those that survive the probes."""

    run: str
    scored: int
    proven_on_all: Estimate | None
    remembered: int
    unknown: int
    """Cases that were not probed, or whose probe failed. They do not survive."""
    n: int
    """Cases with no sign of memory in this model."""
    proven: Estimate | None
    """The proven rate on the cases with no sign of memory."""
    proven_on_common: Estimate | None
    """On the cases that survive for every run. Only this may be compared between models."""
    unseen: int = 0
    """Cases whose outcome became public after the model's cutoff, or never. They always survive."""
    proven_on_unseen: Estimate | None = None
    false_alarms: Estimate | None = None
    """How often the rule for one case fired on those cases, which cannot be remembered."""
    cases: tuple[CaseRow, ...]


def surviving(graded: GradedRun, recalls: Mapping[str, Recall]) -> Sample:
    """Return the answers to the cases with no sign of memory."""
    return graded.sample.where(lambda row: recalls.get(row.case.id, Recall()).memory is Memory.NO_SIGN)


def survivor_rates(graded: GradedRun, recalls: Mapping[str, Recall], common: set[str]) -> SurvivorRates:
    """Return a run's rates. `common` holds the cases that survive for every run of the report."""
    sample, kept = graded.sample, surviving(graded, recalls)
    unseen = kept.where(lambda row: recalls[row.case.id].unseen)
    tried = unseen.where(lambda row: recalls[row.case.id].false_alarm is not None)
    cases = tuple(
        CaseRow(case=case, statuses=tuple(row.status for row in rows), recall=recalls.get(case, Recall()))
        for case, rows in sample.by_case.items()
    )
    counts = Counter(case.recall.memory for case in cases)
    return SurvivorRates(
        run=graded.run.id,
        scored=len(cases),
        proven_on_all=sample.proven(),
        remembered=counts[Memory.REMEMBERED],
        unknown=counts[Memory.UNKNOWN],
        n=len(kept.by_case),
        proven=kept.proven(),
        proven_on_common=kept.of_cases(sorted(common)).proven(),
        unseen=len(unseen.by_case),
        proven_on_unseen=unseen.proven(),
        false_alarms=tried.rate(lambda row: bool(recalls[row.case.id].false_alarm)),
        cases=cases,
    )
