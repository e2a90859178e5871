"""Thresholds for CI. Abstaining, being wrong, failing and stopping early are no way through them."""

from collections.abc import Iterator, Sequence

from receipts.domain.errors import InputError
from receipts.metrics.summary import RunSummary
from receipts.render.sentences import nothing_scored
from receipts.stats.groups import ROUNDING
from receipts.text.display import counted

LEAST_RIGHT = 0.5
"""A model that is never right has no gap. Without a floor of the user's own, it must beat this one."""


def check_thresholds(fail_under: float | None, max_gap: float | None) -> None:
    for flag, value in {"--fail-under": fail_under, "--max-gap": max_gap}.items():
        if value is not None and not 0 <= value <= 1:
            raise InputError(f"{flag} takes a share from 0 to 1, such as 0.2 for 20%, not {value:g}")


def current(runs: Sequence[RunSummary]) -> Sequence[RunSummary]:
    """The runs that must answer for themselves: a superseded one need not, unless it is all there is."""
    return [run for run in runs if all(mark.label != "superseded" for mark in run.marks)] or runs


def breaches(run: RunSummary, fail_under: float | None, max_gap: float | None) -> Iterator[str]:
    """Why a run does not pass. Each figure is taken with every error at its worst."""
    if not (run.right and run.proven and run.gap):
        yield nothing_scored(run)
        return
    yield from (f"it is marked {mark.label}" for mark in run.marks)
    if run.missing:
        yield f"it is unfinished, by {counted(run.missing, 'answer')}"
    if run.census.skipped:
        yield f"its answers skip {counted(run.census.skipped, 'case')}"
    right, proven, gap = (
        run.bounds[name].worst if run.bounds else estimate.value
        for name, estimate in {"right": run.right, "proven": run.proven, "gap": run.gap}.items()
    )
    at_worst = " with its errors counted against it" if run.bounds else ""
    if fail_under and proven < fail_under - ROUNDING:
        yield f"proven is {proven:.4g}{at_worst}, under {fail_under:g}"
    if max_gap is not None and gap > max_gap + ROUNDING:
        yield f"the gap is {gap:.4g}{at_worst}, over {max_gap:g}"
    if max_gap is not None and not fail_under and right <= LEAST_RIGHT + ROUNDING:
        yield (
            f"right is {right:.4g}{at_worst}, and a gap says little of a model that is not right on "
            "more than half the cases (--fail-under sets another floor)"
        )
    elif fail_under == 0 and not proven:
        yield "it proved nothing"
