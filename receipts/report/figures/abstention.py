"""Whether a model holds back when it should."""

from receipts.domain.base import Record
from receipts.domain.run import Result
from receipts.report.units import Sample, abstains, gives_verdict, is_right
from receipts.stats.estimates import Estimate


class Knowability(Record):
    """Over the analysed cases that say whether the evidence of the day was enough."""

    n: int
    unknowable: int
    exactly: Estimate | None
    """It abstained on an unknowable case, or gave a verdict on a knowable one."""
    abstains_when_unknowable: Estimate | None
    abstains_when_knowable: Estimate | None


class Abstention(Record):
    abstained: Estimate | None
    coverage: Estimate | None
    """It gave a verdict. A refusal or an invalid reply is neither this nor an abstention."""
    right_when_answering: Estimate | None
    knowable: Knowability | None


def abstention(sample: Sample) -> Abstention:
    labelled = sample.where(lambda result: _knowable(result) is not None)
    return Abstention(
        abstained=sample.rate(abstains),
        coverage=sample.rate(gives_verdict),
        right_when_answering=sample.rate_among(is_right, gives_verdict),
        knowable=_knowability(labelled) if labelled.results else None,
    )


def _knowability(sample: Sample) -> Knowability:
    unknowable = sample.where(lambda result: not _knowable(result))
    return Knowability(
        n=len(sample.by_case),
        unknowable=len(unknowable.by_case),
        exactly=sample.rate(lambda result: gives_verdict(result) if _knowable(result) else abstains(result)),
        abstains_when_unknowable=unknowable.rate(abstains),
        abstains_when_knowable=sample.where(_knowable).rate(abstains),
    )


def _knowable(result: Result) -> bool | None:
    return result.case.outcome.knowable if result.case.outcome else None
