"""Whether an answer names the right lever, whatever its verdict."""

from collections import Counter

from receipts.domain.base import Record
from receipts.domain.case import Case
from receipts.metrics.breakdowns import divide
from receipts.metrics.rows import AnswerRow, is_proven
from receipts.metrics.sample import Sample, VerdictName
from receipts.stats.estimates import Estimate


class CommonestLever(Record):
    """Always naming the lever that is most often first among these same cases."""

    lever: str
    first: float
    accepted: float


class LeverMetrics(Record):
    """The levers named on the analysed cases that record a mechanism. Naming no lever is a miss."""

    n: int
    contested: int
    named: Estimate | None
    first: Estimate | None
    """The lever is the one recorded as likeliest."""
    accepted: Estimate | None
    """It is any of those recorded."""
    proven: Estimate | None
    """It is accepted, and the answer that gives it is proven."""
    summaries_judged: int
    summary_matches: Estimate | None
    """Of the summaries that a judge compared with the recorded one."""
    commonest: CommonestLever


class MechanismMetrics(LeverMetrics):
    by_verdict: dict[str, LeverMetrics]


def levers_of(case: Case) -> tuple[str, ...]:
    return case.outcome.mechanism.levers if case.outcome and case.outcome.mechanism else ()


def names_accepted_lever(row: AnswerRow) -> bool:
    return row.lever in levers_of(row.case)


def mechanism_metrics(sample: Sample, verdict_name: VerdictName) -> MechanismMetrics | None:
    labelled = sample.where(lambda row: levers_of(row.case))
    if not labelled.rows:
        return None
    parts = divide(labelled, lambda case: [verdict_name(case)])
    return MechanismMetrics(
        **dict(_lever_metrics(labelled)),
        by_verdict={verdict: _lever_metrics(part) for verdict, part in parts.items()},
    )


def _lever_metrics(sample: Sample) -> LeverMetrics:
    cases = sample.cases
    recorded = (case.outcome and case.outcome.mechanism for case in cases)
    judged = sample.where(lambda row: row.summary_matches is not None)
    return LeverMetrics(
        n=len(cases),
        contested=sum(bool(each and each.certainty == "contested") for each in recorded),
        named=sample.rate(lambda row: bool(row.lever)),
        first=sample.rate(lambda row: row.lever == levers_of(row.case)[0]),
        accepted=sample.rate(names_accepted_lever),
        proven=sample.rate(lambda row: is_proven(row) and names_accepted_lever(row), sample.judged),
        summaries_judged=len(judged.rows),
        summary_matches=judged.rate(lambda row: bool(row.summary_matches)),
        commonest=_commonest([levers_of(case) for case in cases]),
    )


def _commonest(labels: list[tuple[str, ...]]) -> CommonestLever:
    first = Counter(levers[0] for levers in labels)
    accepted = Counter(lever for levers in labels for lever in set(levers))
    lever = max(sorted(first), key=lambda name: (first[name], accepted[name]))
    return CommonestLever(
        lever=lever, first=first[lever] / len(labels), accepted=accepted[lever] / len(labels)
    )
