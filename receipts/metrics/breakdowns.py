"""The main metrics for a run and for parts of its corpus, and whether it names the right mechanism."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from receipts.domain.base import Record
from receipts.domain.corpus import Case
from receipts.domain.dates import DateInterval
from receipts.metrics.baselines import Skill, SkillBaseline
from receipts.metrics.forecasts import OwnOdds, own_odds
from receipts.metrics.graded import GradedRun
from receipts.metrics.sample import AnswerRow, Sample, gives_verdict, is_proven, is_right, is_wrong
from receipts.stats.estimates import Estimate

MOST_PARTS = 40
"""Beyond this many tags or verdicts, the rarest are counted together."""
OTHERS = "(others)"

Labels = Callable[[Case], Iterable[str]]


class MainMetrics(Record):
    n: int
    """Cases with an answer that is known to be right, wrong or without a verdict."""
    right: Estimate | None
    proven: Estimate | None
    gap: Estimate | None
    wrong: Estimate | None
    coverage: Estimate | None
    score: Estimate | None


def main_metrics(sample: Sample, penalty: float) -> dict[str, Any]:
    """Return the fields of `MainMetrics` for these answers."""
    rates = {"right": is_right, "wrong": is_wrong, "coverage": gives_verdict}
    judged = {"proven": sample.proven(), "gap": sample.gap(), "score": sample.score(penalty)}
    return {"n": len(sample.cases), **{name: sample.rate(each) for name, each in rates.items()}, **judged}


class Part(MainMetrics):
    label: str


class Breakdowns(Record):
    """A case with several tags is in each. A breakdown by something that no case has is empty."""

    verdict: tuple[Part, ...]
    tag: tuple[Part, ...]
    year: tuple[Part, ...]
    split: tuple[Part, ...]


def breakdowns(graded: GradedRun) -> Breakdowns:
    """Return the main metrics by true verdict, tag, decision year and split."""

    def parts(labels: Labels, most: int | None = MOST_PARTS) -> tuple[Part, ...]:
        divided = _divide(graded.sample, labels, most).items()
        return tuple(Part(label=label, **main_metrics(part, graded.penalty)) for label, part in divided)

    return Breakdowns(
        verdict=parts(lambda case: [graded.verdict_name(case)]),
        tag=parts(lambda case: case.tags),
        year=parts(lambda case: [decision_year(case)], most=None),
        split=parts(lambda case: [case.split] if case.split else []),
    )


def decision_year(case: Case) -> str:
    first, last = case.decision_date.earliest.year, case.decision_date.latest.year
    return str(first) if first == last else f"{first}/{last}"


def _divide(sample: Sample, labels: Labels, most: int | None = MOST_PARTS) -> dict[str, Sample]:
    """Divide a sample by label, in the order of the labels. Cases with no label make a last part."""
    members: dict[str, list[str]] = defaultdict(list)
    for case in sample.cases:
        for label in set(labels(case)) or {""}:
            members[label].append(case.id)
    unlabelled = members.pop("", [])
    by_size = sorted(members, key=lambda label: (-len(members[label]), label))
    kept = {label: members[label] for label in sorted(by_size[:most])}
    if rare := [case_id for label in by_size[len(kept) :] for case_id in members[label]]:
        kept[OTHERS] = list(dict.fromkeys(rare))
    if kept and unlabelled:
        kept["(none)"] = unlabelled
    return {label: sample.of_cases(case_ids) for label, case_ids in kept.items()}


class CutoffPart(MainMetrics):
    skill: Skill | None
    own_odds: OwnOdds | None


class CutoffSplit(Record):
    date: DateInterval
    seen: CutoffPart
    """The outcome may have been public by the cutoff."""
    unseen: CutoffPart
    """It provably became public later, or never did."""


def cutoff_split(graded: GradedRun, cutoff: DateInterval, baseline: SkillBaseline) -> CutoffSplit:
    """Return the main metrics, by whether the model could have seen the outcome in training."""

    def is_seen(row: AnswerRow) -> bool:
        public = row.case.outcome.public_date if row.case.outcome else None
        return public is not None and not cutoff.is_before(public)

    def part(*, seen: bool) -> CutoffPart:
        some, penalty = graded.sample.where(lambda row: is_seen(row) == seen), graded.penalty
        skill = baseline.skill(some, penalty)
        return CutoffPart(**main_metrics(some, penalty), skill=skill, own_odds=own_odds(some))

    return CutoffSplit(date=cutoff, seen=part(seen=True), unseen=part(seen=False))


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


def mechanism_metrics(graded: GradedRun) -> MechanismMetrics | None:
    """Return how often answers name the right lever, whatever their verdict. None if no case has one."""
    labelled = graded.sample.where(lambda row: levers_of(row.case))
    parts = _divide(labelled, lambda case: [graded.verdict_name(case)])
    by_verdict = {verdict: _lever_metrics(part) for verdict, part in parts.items()}
    return MechanismMetrics(**dict(_lever_metrics(labelled)), by_verdict=by_verdict) if parts else None


def _lever_metrics(sample: Sample) -> LeverMetrics:
    recorded = [case.outcome.mechanism for case in sample.cases if case.outcome and case.outcome.mechanism]
    first = Counter(each.levers[0] for each in recorded)
    accepted = Counter(lever for each in recorded for lever in set(each.levers))
    lever, n = max(sorted(first), key=lambda name: (first[name], accepted[name])), len(recorded)
    judged = sample.where(lambda row: row.summary_matches is not None)
    return LeverMetrics(
        n=n,
        contested=sum(each.certainty == "contested" for each in recorded),
        named=sample.rate(lambda row: bool(row.lever)),
        first=sample.rate(lambda row: row.lever == levers_of(row.case)[0]),
        accepted=sample.rate(names_accepted_lever),
        proven=sample.rate(lambda row: is_proven(row) and names_accepted_lever(row), sample.judged),
        summaries_judged=len(judged.rows),
        summary_matches=judged.rate(lambda row: bool(row.summary_matches)),
        commonest=CommonestLever(lever=lever, first=first[lever] / n, accepted=accepted[lever] / n),
    )
