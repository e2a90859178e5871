"""A run's verdicts, probabilities and abstentions as forecasts, whatever their receipts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import fsum, log
from typing import NamedTuple

from receipts.domain.base import Record
from receipts.domain.case import Case, group_of
from receipts.domain.run import Slot
from receipts.metrics.baselines import has_reference, reference_verdict
from receipts.metrics.rows import AnswerRow, abstains, gives_verdict, is_right
from receipts.metrics.sample import OWN_OPTION, Sample, VerdictName
from receipts.stats import quality
from receipts.stats.estimates import ALPHA, Estimate
from receipts.stats.groups import ROUNDING, Groups
from receipts.stats.quality import Contributions, Forecast, Prediction
from receipts.stats.significance import chance_of_at_least

MOST_CURVE_POINTS = 100
MOST_DECISIONS = 10
BINS = 10
LEAST_PROBABILITY = 1e-15
"""Log loss reads anything lower as this, so that one certain miss costs 34.5 and not infinity."""


@dataclass(frozen=True)
class CalibrationBin:
    low: float
    high: float
    """Belongs to the next bin, unless it is 1."""
    stated: float
    """The mean probability."""
    observed: Estimate
    answers: int
    cases: int


@dataclass(frozen=True)
class CoveragePoint:
    threshold: float
    coverage: float
    """The share of all cases that were answered with at least this probability."""
    accuracy: float
    """How often those answers were right."""


class ForecastQuality(Record):
    brier_skill: Estimate | None
    """1 is perfect, and 0 is as good as always giving the base rate. It needs two options."""
    auc: Estimate | None
    """It needs two options."""
    balanced_accuracy: Estimate | None


class Decision(Record):
    """How often one verdict, such as a go or a stop, turned out right when it was given."""

    verdict: str
    answers: int
    right: Estimate | None


class Forecasting(Record):
    stated: int
    """Verdicts that come with a probability. The losses, the bins and the curve rest on these."""
    unstated: int
    brier: float | None
    log_loss: float | None
    """Both losses need two options. With more, a verdict that is surely wrong would score well."""
    base_rate_brier: float | None
    """The Brier score of always giving the base rate."""
    balanced_accuracy: float | None
    macro_f1: float | None
    """Undefined where a true verdict is an option of one case only."""
    quality: ForecastQuality
    reference: ForecastQuality | None
    """The quality of the corpus's reference forecast on the same cases, if every one has it."""
    decisions: tuple[Decision, ...]
    calibration: tuple[CalibrationBin, ...]
    coverage_curve: tuple[CoveragePoint, ...]


class Stated(NamedTuple):
    """A verdict on a case, and the probability that it is right."""

    case: Case
    verdict: str | None
    probability: float | None


def stated_by(sample: Sample) -> list[Stated]:
    return [
        Stated(row.case, row.verdict, row.probability) if gives_verdict(row) else Stated(row.case, None, None)
        for row in sample.rows
    ]


def forecasting(sample: Sample, verdict_name: VerdictName) -> Forecasting:
    stated, cases = stated_by(sample), sample.cases
    with_odds = sample.where(_has_probability)
    events, own = _events(stated), _quality(stated)
    base = quality.base_rate(events) if events else None
    shared_options = OWN_OPTION not in map(verdict_name, cases)
    referenced = cases and all(map(has_reference, cases))
    return Forecasting(
        stated=len(with_odds.rows),
        unstated=sum(map(gives_verdict, sample.rows)) - len(with_odds.rows),
        brier=with_odds.mean(lambda row: (1 - _given_to_truth(row)) ** 2) if events else None,
        log_loss=with_odds.mean(_log_loss) if events else None,
        base_rate_brier=None if base is None else base * (1 - base),
        balanced_accuracy=own.balanced_accuracy.value if own.balanced_accuracy else None,
        macro_f1=quality.macro_f1(_predictions(stated)) if shared_options else None,
        quality=own,
        reference=_quality(list(map(_reference, cases))) if referenced else None,
        decisions=_decisions(sample),
        calibration=tuple(_calibration(sample, with_odds)),
        coverage_curve=_coverage_curve(sample, with_odds),
    )


def contributions(stated: Sequence[Stated]) -> dict[str, Contributions | None]:
    """Return each case's contribution to each metric of `ForecastQuality`."""
    events = _events(stated)
    return {
        "brier_skill": quality.brier_skill(events),
        "auc": quality.forecast_auc(events),
        "balanced_accuracy": quality.balanced_accuracy(_predictions(stated)),
    }


def _quality(stated: Sequence[Stated]) -> ForecastQuality:
    return ForecastQuality(**{name: each and each.estimate() for name, each in contributions(stated).items()})


def _reference(case: Case) -> Stated:
    first = case.reference_forecast or 0
    return Stated(case, reference_verdict(case), max(first, 1 - first))


def _events(stated: Sequence[Stated]) -> list[Forecast]:
    """Return the probabilities given to the first option, or nothing unless every case has two options."""
    if not stated or any(len(each.case.options) != 2 for each in stated):
        return []
    # Cases may list the same two options in either order.
    usual = stated[0].case.options[0]
    events = []
    for case, verdict, probability in stated:
        first = usual if usual in case.options else case.options[0]
        given = probability if probability is None or verdict == first else 1 - probability
        happened = bool(case.outcome and case.outcome.verdict == first)
        events.append(Forecast(given, happened, case.id, group_of(case)))
    return events


def _predictions(stated: Sequence[Stated]) -> list[Prediction]:
    return [Prediction(said, c.outcome.verdict, c.id, group_of(c)) for c, said, _ in stated if c.outcome]


def _decisions(sample: Sample) -> tuple[Decision, ...]:
    offered = Counter(option for case in sample.cases for option in case.options)

    def decision(verdict: str) -> Decision:
        def gives_it(row: AnswerRow) -> bool:
            return row.verdict == verdict

        given = sum(map(gives_it, sample.rows))
        return Decision(verdict=verdict, answers=given, right=sample.rate(is_right, gives_it))

    return tuple(decision(option) for option, cases in offered.most_common(MOST_DECISIONS) if cases > 1)


def _has_probability(row: AnswerRow) -> bool:
    return gives_verdict(row) and row.probability is not None


def _probability(row: AnswerRow) -> float:
    return row.probability or 0.0


def _given_to_truth(row: AnswerRow) -> float:
    return _probability(row) if is_right(row) else 1 - _probability(row)


def _log_loss(row: AnswerRow) -> float:
    return log(1 / max(_given_to_truth(row), LEAST_PROBABILITY))


def _calibration(sample: Sample, with_odds: Sample) -> Iterator[CalibrationBin]:
    """Yield bins of equal width, lowest first, leaving out the empty ones."""
    members: dict[int, set[Slot]] = defaultdict(set)
    for row in with_odds.rows:
        # 1 - 0.9 falls a hair short of 0.1, and belongs with it.
        members[min(int((_probability(row) + ROUNDING) * BINS), BINS - 1)].add(row.slot)
    for index, slots in sorted(members.items()):
        part = sample.of_cases({case for case, _ in slots})

        def inside(row: AnswerRow, slots: set[Slot] = slots) -> bool:
            return row.slot in slots

        stated, observed = Groups.of(part.units(_probability, inside)).mean, part.rate(is_right, inside)
        assert observed is not None
        yield CalibrationBin(
            index / BINS, (index + 1) / BINS, stated, observed, len(slots), len(part.by_case)
        )


def _coverage_curve(sample: Sample, with_odds: Sample) -> tuple[CoveragePoint, ...]:
    """Return the accuracy if only the surest answers were kept, surest first. Ties enter together."""
    points: dict[float, CoveragePoint] = {}
    kept = right = 0.0
    for row in sorted(with_odds.rows, key=_probability, reverse=True):
        weight, threshold = 1 / len(sample.by_case[row.case.id]), round(_probability(row), 9)
        kept, right = kept + weight, right + weight * is_right(row)
        points[threshold] = CoveragePoint(threshold, min(1.0, kept / len(sample.by_case)), right / kept)
    curve, shown = list(points.values()), min(len(points), MOST_CURVE_POINTS)
    return tuple(curve[round(index * (len(curve) - 1) / max(shown - 1, 1))] for index in range(shown))


class OwnOdds(Record):
    """Whether a model is right more often than its own probabilities allow, as one that remembers is."""

    answers: int
    """The verdicts that come with a probability. Each repeat counts."""
    right: int
    expected: float
    """The sum of their probabilities."""
    p: float
    """The chance of so many right verdicts or more, if the probabilities were true."""
    flagged: bool


def own_odds(sample: Sample) -> OwnOdds | None:
    """Compare the number of right verdicts with the stated probabilities. None if there are none."""
    rows = list(filter(_has_probability, sample.rows))
    if not rows:
        return None
    probabilities, right = list(map(_probability, rows)), sum(map(is_right, rows))
    p = chance_of_at_least(right, probabilities, [group_of(row.case) for row in rows])
    return OwnOdds(answers=len(rows), right=right, expected=fsum(probabilities), p=p, flagged=p < ALPHA)


class Knowability(Record):
    """Abstention on the analysed cases that say whether the evidence of the day was enough."""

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
    threshold: float
    """A verdict earns more than abstaining when its chance of being right and defended is above this."""
    knowable: Knowability | None


def abstention(sample: Sample, penalty: float) -> Abstention:
    labelled = sample.where(lambda row: _knowable(row) is not None)
    return Abstention(
        abstained=sample.rate(abstains),
        coverage=sample.rate(gives_verdict),
        right_when_answering=sample.rate(is_right, gives_verdict),
        threshold=penalty / (1 + penalty),
        knowable=_knowability(labelled) if labelled.rows else None,
    )


def _knowability(sample: Sample) -> Knowability:
    unknowable = sample.where(lambda row: not _knowable(row))
    return Knowability(
        n=len(sample.by_case),
        unknowable=len(unknowable.by_case),
        exactly=sample.rate(lambda row: gives_verdict(row) if _knowable(row) else abstains(row)),
        abstains_when_unknowable=unknowable.rate(abstains),
        abstains_when_knowable=sample.where(_knowable).rate(abstains),
    )


def _knowable(row: AnswerRow) -> bool | None:
    return row.case.outcome.knowable if row.case.outcome else None
