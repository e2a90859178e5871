"""Whether an answer names the right lever, whatever its verdict."""

from collections import Counter

from receipts.domain.base import Record
from receipts.domain.case import Case
from receipts.domain.run import Result
from receipts.metrics.breakdowns import divide
from receipts.metrics.samples import Sample, VerdictName, is_proven
from receipts.stats.estimates import Estimate


class CommonestLever(Record):
    """Always naming the lever that is most often first among these same cases."""

    lever: str
    first: float
    accepted: float


class LeverFigures(Record):
    """Over the analysed cases that record a mechanism. An answer that names no lever misses."""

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


class MechanismFigures(LeverFigures):
    by_verdict: dict[str, LeverFigures]


def levers_of(case: Case) -> tuple[str, ...]:
    return case.outcome.mechanism.levers if case.outcome and case.outcome.mechanism else ()


def names_accepted_lever(result: Result) -> bool:
    return _lever(result) in levers_of(result.case)


def mechanism_figures(sample: Sample, verdict_name: VerdictName) -> MechanismFigures | None:
    labelled = sample.where(lambda result: levers_of(result.case))
    if not labelled.results:
        return None
    parts = divide(labelled, lambda case: [verdict_name(case)])
    return MechanismFigures(
        **dict(_figures(labelled)), by_verdict={verdict: _figures(part) for verdict, part in parts.items()}
    )


def _figures(sample: Sample) -> LeverFigures:
    cases = sample.cases
    judged = sample.where(lambda result: result.grade.summary_matches is not None)
    return LeverFigures(
        n=len(cases),
        contested=sum(map(_is_contested, cases)),
        named=sample.rate(_names_a_lever),
        first=sample.rate(_names_first_lever),
        accepted=sample.rate(names_accepted_lever),
        proven=sample.rate(_proves_accepted_lever),
        summaries_judged=len(judged.results),
        summary_matches=judged.rate(lambda result: bool(result.grade.summary_matches)),
        commonest=_commonest([levers_of(case) for case in cases]),
    )


def _commonest(labels: list[tuple[str, ...]]) -> CommonestLever:
    first = Counter(levers[0] for levers in labels)
    accepted = Counter(lever for levers in labels for lever in set(levers))
    lever = max(sorted(first), key=lambda name: (first[name], accepted[name]))
    return CommonestLever(
        lever=lever, first=first[lever] / len(labels), accepted=accepted[lever] / len(labels)
    )


def _names_a_lever(result: Result) -> bool:
    return bool(_lever(result))


def _names_first_lever(result: Result) -> bool:
    return _lever(result) == levers_of(result.case)[0]


def _proves_accepted_lever(result: Result) -> bool:
    return is_proven(result) and names_accepted_lever(result)


def _lever(result: Result) -> str | None:
    answer = result.attempt.answer
    return answer.mechanism.lever if answer and answer.mechanism else None


def _is_contested(case: Case) -> bool:
    return bool(case.outcome and case.outcome.mechanism and case.outcome.mechanism.certainty == "contested")
