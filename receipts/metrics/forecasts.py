"""A run's verdicts, probabilities and abstentions as forecasts, whatever their receipts."""

from collections import Counter
from dataclasses import dataclass
from math import fsum, log

from receipts.domain.base import Record
from receipts.domain.corpus import group_of
from receipts.domain.grade import CaseStatus
from receipts.metrics.baselines import reference_answer
from receipts.metrics.graded import GradedRun
from receipts.metrics.sample import OWN_OPTION, AnswerRow, Sample, gives_verdict, is_right, truth
from receipts.stats import quality
from receipts.stats.estimates import ALPHA, ROUNDING, Estimate
from receipts.stats.intervals import CaseValues
from receipts.stats.quality import Forecast
from receipts.stats.significance import chance_of_at_least

MOST_CURVE_POINTS = 100
MOST_DECISIONS = 10
BINS = 10
LEAST_PROBABILITY = 1e-15
"""Log loss reads anything lower as this, so that one certain miss costs 34.5 and not infinity."""


@dataclass(frozen=True)
class CalibrationBin:
    """The answers whose probability is at least `low` and under `high`, or is 1."""

    low: float
    high: float
    stated: float
    observed: Estimate | None
    answers: int
    cases: int


@dataclass(frozen=True)
class CoveragePoint:
    """The share of all cases that were answered with at least this probability, and how often rightly."""

    threshold: float
    coverage: float
    accuracy: float


class ForecastQuality(Record):
    """Brier skill and the AUC need two options. A Brier skill of 0 is that of always giving the base rate."""

    brier_skill: Estimate | None
    auc: Estimate | None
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
    balanced_accuracy: float | None
    macro_f1: float | None
    """Undefined where a true verdict is an option of one case only."""
    quality: ForecastQuality
    reference: ForecastQuality | None
    """The quality of the corpus's reference forecast on the same cases, if every one has it."""
    decisions: tuple[Decision, ...]
    calibration: tuple[CalibrationBin, ...]
    coverage_curve: tuple[CoveragePoint, ...]


def forecasting(graded: GradedRun) -> Forecasting:
    """Score the run's verdicts and probabilities."""
    sample, cases = graded.sample, graded.sample.cases
    with_odds, (verdicts, events) = sample.where(_has_probability), _forecasts(sample)
    base_brier = quality.base_rate_brier(events) if events else None
    own = _quality(sample)
    shared_options = OWN_OPTION not in map(graded.verdict_name, cases)
    referenced = cases and all(map(reference_answer, cases))
    offered = Counter(option for case in cases for option in case.options).most_common(MOST_DECISIONS)
    return Forecasting(
        stated=len(with_odds.rows),
        unstated=sum(map(gives_verdict, sample.rows)) - len(with_odds.rows),
        brier=with_odds.mean(lambda row: (1 - _given_to_truth(row)) ** 2) if events else None,
        log_loss=with_odds.mean(_log_loss) if events else None,
        base_rate_brier=base_brier,
        balanced_accuracy=own.balanced_accuracy.value if own.balanced_accuracy else None,
        macro_f1=quality.macro_f1(verdicts) if shared_options else None,
        quality=own,
        reference=_quality(sample, reference=True) if referenced else None,
        decisions=tuple(_decision(sample, option) for option, count in offered if count > 1),
        calibration=tuple(_bin(sample, index) for index in sorted(set(map(_bin_of, with_odds.rows)))),
        coverage_curve=_coverage_curve(sample, with_odds),
    )


def quality_values(sample: Sample, *, reference: bool = False) -> dict[str, CaseValues | None]:
    """Return each case's value in each metric of `ForecastQuality`, for the run or the reference forecast."""
    verdicts, events = _forecasts(sample, reference=reference)
    balanced = {"balanced_accuracy": quality.balanced_accuracy(verdicts)}
    return {"brier_skill": quality.brier_skill(events), "auc": quality.forecast_auc(events), **balanced}


def least_value(sample: Sample, metric: str) -> float:
    """Return the least that a rate or a metric of `ForecastQuality` can be. The worst Brier score is 1."""
    events = _forecasts(sample)[1] if metric == "brier_skill" else []
    return 1 - 1 / (quality.base_rate_brier(events) or 1) if events else 0


def _quality(sample: Sample, *, reference: bool = False) -> ForecastQuality:
    values = quality_values(sample, reference=reference).items()
    return ForecastQuality(**{key: quality.estimate(each, least_value(sample, key)) for key, each in values})


def _forecasts(sample: Sample, *, reference: bool = False) -> tuple[list[Forecast], list[Forecast]]:
    """Return the answers with their own labels, and as for or against a first option if each case has two."""
    verdicts, events = [], []
    for row in sample.rows:
        case, own = row.case, (row.verdict, row.probability) if gives_verdict(row) else None
        said, probability = (reference_answer(case) if reference else own) or (None, None)
        verdicts.append(Forecast(case.id, group_of(case), truth(case), said, probability))
        # Cases may list the same two options in either order.
        first = usual if (usual := sample.cases[0].options[0]) in case.options else case.options[0]
        events.append(verdicts[-1]._replace(truth=str(truth(case) == first), said=str(said == first)))
    return verdicts, events if all(len(case.options) == 2 for case in sample.cases) else []


def _decision(sample: Sample, verdict: str) -> Decision:
    given = sum(row.verdict == verdict for row in sample.rows)
    right = sample.rate(is_right, lambda row: row.verdict == verdict)
    return Decision(verdict=verdict, answers=given, right=right)


def _has_probability(row: AnswerRow) -> bool:
    return gives_verdict(row) and row.probability is not None


def _probability(row: AnswerRow) -> float:
    return row.probability or 0.0


def _given_to_truth(row: AnswerRow) -> float:
    return _probability(row) if is_right(row) else 1 - _probability(row)


def _log_loss(row: AnswerRow) -> float:
    return log(1 / max(_given_to_truth(row), LEAST_PROBABILITY))


def _bin_of(row: AnswerRow) -> int:
    # 1 - 0.9 falls a hair short of 0.1, and belongs with it.
    return min(int((_probability(row) + ROUNDING) * BINS), BINS - 1) if _has_probability(row) else -1


def _bin(sample: Sample, index: int) -> CalibrationBin:
    def inside(row: AnswerRow) -> bool:
        return _bin_of(row) == index

    own = sample.where(inside)
    # A case's other repeats decide how much it counts in this bin.
    whole = sample.of_cases(own.by_case)
    stated, observed = CaseValues(whole.units(_probability, inside)).mean(), whole.rate(is_right, inside)
    return CalibrationBin(index / BINS, (index + 1) / BINS, stated, observed, len(own.rows), len(own.cases))


def _coverage_curve(sample: Sample, with_odds: Sample) -> tuple[CoveragePoint, ...]:
    """Return the accuracy if only the surest answers were kept, surest first. Ties enter together."""
    points: dict[float, CoveragePoint] = {}
    kept = right = 0.0
    for row in sorted(with_odds.rows, key=_probability, reverse=True):
        weight, threshold = 1 / len(sample.by_case[row.case.id]), round(_probability(row), 9)
        kept, right = kept + weight, right + weight * is_right(row)
        points[threshold] = CoveragePoint(threshold, min(1.0, kept / len(sample.cases)), right / kept)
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
    if not (rows := list(filter(_has_probability, sample.rows))):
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
    """Return how often the model held back, and whether it did so on the cases that were not knowable."""
    labelled = sample.where(lambda row: _knowable(row) is not None)
    unknowable = labelled.where(lambda row: not _knowable(row))
    knowability = Knowability(
        n=len(labelled.cases),
        unknowable=len(unknowable.cases),
        exactly=labelled.rate(lambda row: gives_verdict(row) if _knowable(row) else _abstains(row)),
        abstains_when_unknowable=unknowable.rate(_abstains),
        abstains_when_knowable=labelled.where(_knowable).rate(_abstains),
    )
    return Abstention(
        abstained=sample.rate(_abstains),
        coverage=sample.rate(gives_verdict),
        right_when_answering=sample.rate(is_right, gives_verdict),
        threshold=penalty / (1 + penalty),
        knowable=knowability if labelled.rows else None,
    )


def _abstains(row: AnswerRow) -> bool:
    return row.status is CaseStatus.ABSTAINED


def _knowable(row: AnswerRow) -> bool | None:
    return row.case.outcome.knowable if row.case.outcome else None
