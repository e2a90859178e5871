"""A run's verdicts, probabilities and abstentions as forecasts, whatever their receipts."""

from collections.abc import Sequence

from receipts.domain.base import Record
from receipts.domain.case import group_of
from receipts.domain.run import Result
from receipts.metrics.samples import Sample, abstains, gives_verdict, is_right
from receipts.stats import forecasts
from receipts.stats.estimates import Estimate
from receipts.stats.forecasts import CalibrationBin, CoveragePoint, Forecast

MOST_CURVE_POINTS = 100


class Forecasting(Record):
    stated: int
    """Verdicts that come with a probability. The losses, the bins and the curve rest on these."""
    unstated: int
    brier: float | None
    log_loss: float | None
    balanced_accuracy: float | None
    macro_f1: float | None
    calibration: tuple[CalibrationBin, ...]
    coverage_curve: tuple[CoveragePoint, ...]


def forecasting(sample: Sample) -> Forecasting:
    made = [
        Forecast(_probability(result), is_right(result), result.case.id, group_of(result.case))
        for result in sample.results
    ]
    predictions = [
        forecasts.Prediction(_verdict(result), result.case.outcome.verdict, result.case.id)
        for result in sample.results
        if result.case.outcome
    ]
    stated = sum(forecast.probability is not None for forecast in made)
    return Forecasting(
        stated=stated,
        unstated=sum(map(gives_verdict, sample.results)) - stated,
        brier=forecasts.brier_score(made),
        log_loss=forecasts.log_loss(made),
        balanced_accuracy=forecasts.balanced_accuracy(predictions),
        macro_f1=forecasts.macro_f1(predictions),
        calibration=tuple(forecasts.calibration_bins(made)),
        coverage_curve=_thinned(forecasts.coverage_curve(made)),
    )


def _verdict(result: Result) -> str | None:
    answer = result.attempt.answer
    return answer.verdict if answer and gives_verdict(result) else None


def _probability(result: Result) -> float | None:
    answer = result.attempt.answer
    return answer.probability if answer and gives_verdict(result) else None


def _thinned(curve: Sequence[CoveragePoint]) -> tuple[CoveragePoint, ...]:
    """Evenly, and keeping both ends."""
    if len(curve) <= MOST_CURVE_POINTS:
        return tuple(curve)
    step = (len(curve) - 1) / (MOST_CURVE_POINTS - 1)
    return tuple(curve[round(index * step)] for index in range(MOST_CURVE_POINTS))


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
