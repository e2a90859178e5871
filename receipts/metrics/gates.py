"""Thresholds for CI. Each is tested with every missing answer at its worst, and none passes without skill."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from receipts.domain.errors import InputError
from receipts.metrics.summary import RunMetrics
from receipts.stats.groups import ROUNDING
from receipts.text.display import counted

M = TypeVar("M", bound=RunMetrics)


def check_thresholds(fail_under: float | None, max_gap: float | None) -> None:
    for flag, value in {"--fail-under": fail_under, "--max-gap": max_gap}.items():
        if value is not None and not 0 <= value <= 1:
            raise InputError(f"{flag} takes a share from 0 to 1, such as 0.2 for 20%, not {value:g}")


def current(runs: Sequence[M]) -> Sequence[M]:
    """Return the runs to gate: not those superseded or serving as the baseline, unless no other is left."""
    baselines = {run.skill.run for run in runs if run.skill}
    kept = (run for run in runs if all(mark.label != "superseded" for mark in run.marks))
    return [run for run in kept if run.id not in baselines] or runs


def breaches(run: RunMetrics, fail_under: float | None, max_gap: float | None) -> Iterator[str]:
    """Yield each reason that a run with analysed answers does not pass."""
    yield from (f"it is marked {mark.label}" for mark in run.marks)
    if run.setup.asking.evidence == "ungated":
        yield "it is a control that was shown sources from after the decision"
    if unasked := run.missing_kinds.get("unasked"):
        yield f"it is unfinished, by {counted(unasked, 'answer')}"
    if run.census.skipped:
        yield f"its answers skip {counted(run.census.skipped, 'case')}"
    if holes := run.missing_kinds.get("repeats"):
        yield f"its answers skip {counted(holes, 'repeat')}"
    right, proven, gap, skill = (_at_worst(run, metric) for metric in ("right", "proven", "gap", "skill"))
    missing = "errors" if run.missing_kinds.keys() <= {"error", "unjudged"} else "missing answers"
    at_worst = f" with its {missing} counted against it" if run.bounds else ""
    if fail_under and proven < fail_under - ROUNDING:
        yield f"proven is {proven:.4g}{at_worst}, under {fail_under:g}"
    if max_gap is not None and gap > max_gap + ROUNDING:
        yield f"the gap is {gap:.4g}{at_worst}, over {max_gap:g}"
    guess = run.baselines and (run.baselines.commonest or run.baselines.chance)
    if max_gap is not None and not fail_under and guess and right <= guess.right + ROUNDING:
        yield (
            f"right is {right:.4g}{at_worst}, and a gap says little of a model that is right no more often "
            f"than a guess ({guess.right:.4g}; --fail-under sets another floor)"
        )
    elif fail_under == 0 and not proven:
        yield "it proved nothing"
    if skill <= ROUNDING:
        yield f"skill is {round(skill, 9) + 0:.4g}{at_worst}: it does not beat its baseline"


def _at_worst(run: RunMetrics, metric: str) -> float:
    if run.bounds:
        return run.bounds[metric].worst
    estimate = getattr(run, metric)
    return float(estimate.value) if estimate else 0.0
