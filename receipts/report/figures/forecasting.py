"""The verdicts and their stated probabilities as forecasts, whatever their receipts."""

from collections.abc import Sequence

from receipts.domain.base import Record
from receipts.domain.case import group_of
from receipts.domain.run import Result
from receipts.report.units import Sample, gives_verdict, is_right
from receipts.stats import forecasts, labels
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
        labels.Prediction(_verdict(result), result.case.outcome.verdict, result.case.id)
        for result in sample.results
        if result.case.outcome
    ]
    stated = sum(forecast.probability is not None for forecast in made)
    return Forecasting(
        stated=stated,
        unstated=sum(map(gives_verdict, sample.results)) - stated,
        brier=forecasts.brier_score(made),
        log_loss=forecasts.log_loss(made),
        balanced_accuracy=labels.balanced_accuracy(predictions),
        macro_f1=labels.macro_f1(predictions),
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
