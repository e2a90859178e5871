"""The main metrics for parts of the corpus."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from receipts.domain.base import Record
from receipts.domain.case import Case
from receipts.domain.dates import DateInterval
from receipts.metrics.baselines import Skill, SkillBaseline
from receipts.metrics.forecasts import OwnOdds, own_odds
from receipts.metrics.rows import AnswerRow, gives_verdict, is_right, is_wrong
from receipts.metrics.sample import Sample, VerdictName
from receipts.stats.estimates import Estimate

MOST_PARTS = 40
"""Beyond this many tags or verdicts, the rarest are counted together."""
OTHERS = "(others)"

Labels = Callable[[Case], Iterable[str]]


class Part(Record):
    label: str
    n: int
    right: Estimate | None
    proven: Estimate | None
    gap: Estimate | None
    wrong: Estimate | None
    coverage: Estimate | None
    score: Estimate | None


class Breakdowns(Record):
    """A case with several tags is in each. A breakdown by something that no case has is empty."""

    verdict: tuple[Part, ...]
    tag: tuple[Part, ...]
    year: tuple[Part, ...]
    split: tuple[Part, ...]


def breakdowns(sample: Sample, verdict_name: VerdictName, penalty: float) -> Breakdowns:
    def parts(labels: Labels, most: int | None = MOST_PARTS) -> tuple[Part, ...]:
        return tuple(_part(label, part, penalty) for label, part in divide(sample, labels, most).items())

    return Breakdowns(
        verdict=parts(lambda case: [verdict_name(case)]),
        tag=parts(lambda case: case.tags),
        year=parts(lambda case: [decision_year(case)], most=None),
        split=parts(lambda case: [case.split] if case.split else []),
    )


def decision_year(case: Case) -> str:
    first, last = case.decision_date.earliest.year, case.decision_date.latest.year
    return str(first) if first == last else f"{first}/{last}"


def divide(sample: Sample, labels: Labels, most: int | None = MOST_PARTS) -> dict[str, Sample]:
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


def _part(label: str, sample: Sample, penalty: float) -> Part:
    return Part(
        label=label,
        n=len(sample.by_case),
        right=sample.rate(is_right),
        proven=sample.proven(),
        gap=sample.gap(),
        wrong=sample.rate(is_wrong),
        coverage=sample.rate(gives_verdict),
        score=sample.score(penalty),
    )


class CutoffPart(Part):
    skill: Skill | None
    own_odds: OwnOdds | None


class CutoffSplit(Record):
    """The main metrics, by whether the model could have seen the outcome in training."""

    date: DateInterval
    seen: CutoffPart
    """The outcome may have been public by the cutoff."""
    unseen: CutoffPart
    """It provably became public later, or never did."""


def cutoff_split(sample: Sample, cutoff: DateInterval, baseline: SkillBaseline) -> CutoffSplit:
    def is_unseen(row: AnswerRow) -> bool:
        public = row.case.outcome.public_date if row.case.outcome else None
        return public is None or cutoff.is_before(public)

    def part(label: str, some: Sample) -> CutoffPart:
        metrics = dict(_part(label, some, baseline.penalty))
        return CutoffPart(**metrics, skill=baseline.skill(some), own_odds=own_odds(some))

    seen, unseen = sample.where(lambda row: not is_unseen(row)), sample.where(is_unseen)
    return CutoffSplit(date=cutoff, seen=part("seen", seen), unseen=part("unseen", unseen))
