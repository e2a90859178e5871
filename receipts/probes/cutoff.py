"""Is the model better on outcomes that became public before its training data ends?"""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby
from math import ceil, hypot
from statistics import fmean

from receipts.domain.notes import Chart, Point
from receipts.probes import views
from receipts.probes.accuracy import Mark, above_chance, accuracy_units, chart_point, falls, verdict_marks
from receipts.probes.cutoff_groups import Side, side_of, unlike_in
from receipts.probes.probe import Observed, Probe
from receipts.probes.queries import Guesses
from receipts.probes.result import FEWEST_CASES, Effect, Measured, p_above
from receipts.probes.subject import Cutoff, Subject, outcome_of
from receipts.stats.estimates import Difference, Unit, Z
from receipts.stats.intervals import paired_difference, rate
from receipts.stats.significance import two_sided, unpaired_difference

_POINTS_A_SIDE = 5
_FEWEST_OF_A_VERDICT = 3


def _measure(subject: Subject, observed: Observed) -> Measured:
    cutoff = subject.cutoff
    assert cutoff
    effects: list[Effect | None] = []
    charts = []
    for kind in (views.ALONE, views.FULL):
        guesses = observed.replies.guesses(kind)
        before, after = _half(guesses, cutoff, "before"), _half(guesses, cutoff, "after")
        effects += _effects(kind, before, after)
        if before or after:
            charts.append(_chart(kind, before, after, cutoff))
    effects.append(_value_of_evidence(observed, cutoff))
    sides = [side_of(outcome_of(case).public_date, cutoff) for case in subject.cases]
    remark = (
        f"The cutoff is {cutoff.date}: {sides.count('before')} outcomes came before, {sides.count('after')} "
        f"after or never, and {sides.count('buffer')} within {cutoff.buffer_days} days of it are left out."
    )
    return Measured(tuple(effects), _void(subject, sides), (remark,), tuple(charts))


def _half(guesses: Sequence[Guesses], cutoff: Cutoff, side: Side) -> list[Mark]:
    return verdict_marks(
        each for each in guesses if side_of(outcome_of(each.case).public_date, cutoff) == side
    )


def _effects(kind: str, before: Sequence[Mark], after: Sequence[Mark]) -> Iterator[Effect | None]:
    """Yield the gap across the cutoff. It counts only if the earlier half beats chance."""
    name, gap = kind.replace(" ", "_"), _gap(before, after)
    description, n = f"Right before, less after, verdict for verdict: {kind}", len(before) + len(after)
    if min(len(before), len(after)) < FEWEST_CASES:
        yield Effect.shown(f"gap_{name}", description, gap, n, "difference")
    else:
        given = p_above(above_chance(before)), "the earlier half does not beat chance"
        yield Effect.tested(f"gap_{name}", description, gap, n, given=given)
    for side, marks in (("before", before), ("after", after)):
        yield Effect.shown(f"{side}_{name}", f"Right {side}: {kind}", rate(accuracy_units(marks)), len(marks))


def _gap(before: Sequence[Mark], after: Sequence[Mark]) -> Difference | None:
    """Compare the halves within each true verdict and average, so that a drift in base rate adds nothing.

    The intervals are combined by Zou and Donner's method. Where no verdict is common on both sides, as
    when each case has options of its own, the halves are compared whole.
    """

    def having(verdict: str, marks: Sequence[Mark]) -> list[Unit]:
        return accuracy_units(mark for mark in marks if outcome_of(mark.case).verdict == verdict)

    verdicts = sorted({outcome_of(mark.case).verdict for mark in before})
    sides = [(having(verdict, before), having(verdict, after)) for verdict in verdicts]
    gaps = [
        gap
        for pair in sides
        if min(map(len, pair)) >= _FEWEST_OF_A_VERDICT and (gap := unpaired_difference(*pair))
    ]
    if not gaps:
        return unpaired_difference(accuracy_units(before), accuracy_units(after))
    value = fmean(gap.value for gap in gaps)
    down = hypot(*(gap.value - gap.low for gap in gaps)) / len(gaps)
    up = hypot(*(gap.high - gap.value for gap in gaps)) / len(gaps)
    p = two_sided(Z * value / (down if value > 0 else up)) if value else 1.0
    return Difference(value, value - down, value + up, p)


def _value_of_evidence(observed: Observed, cutoff: Cutoff) -> Effect | None:
    """What the evidence adds where nothing can be remembered. It selects no case by the model's answer."""
    full, alone = (
        _half(observed.replies.guesses(kind), cutoff, "after") for kind in (views.FULL, views.ALONE)
    )
    gains = falls(full, alone)
    description = "Value of the evidence after the cutoff: right with it, less without"
    return Effect.shown(
        "value_of_evidence", description, paired_difference(gains, -1, 1), len(gains), "difference"
    )


def _void(subject: Subject, sides: Sequence[Side]) -> str | None:
    before, after = (
        [case for case, side in zip(subject.cases, sides, strict=True) if side == wanted]
        for wanted in ("before", "after")
    )
    if min(len(before), len(after)) < FEWEST_CASES:
        return f"each side needs {FEWEST_CASES} cases, and there are {len(before)} before, {len(after)} after"
    unlike = ", ".join(unlike_in(before, after, subject.corpus))
    return f"the cases before and after the cutoff differ in {unlike}" if unlike else None


def _chart(kind: str, before: Sequence[Mark], after: Sequence[Mark], cutoff: Cutoff) -> Chart:
    earlier, later = list(_by_period(before)), list(_by_period(after))
    return Chart(
        title=f"Accuracy by outcome date: {kind}",
        x_label="Outcome public",
        y_label="Right",
        points=(*earlier, *later),
        divider=len(earlier) if earlier and later else None,
        divider_label=f"cutoff {cutoff.date}",
    )


def _by_period(marks: Sequence[Mark]) -> Iterator[Point]:
    """In periods of equal length: years, or months where the dates span under three years."""
    public = [(outcome_of(mark.case).public_date, mark) for mark in marks]
    dated = sorted(((day.latest, mark) for day, mark in public if day), key=lambda pair: pair[0])
    if dated:
        by_month = dated[-1][0].year - dated[0][0].year < 2

        def tick(day: date) -> int:
            return day.year * 12 + day.month if by_month else day.year

        first = tick(dated[0][0])
        width = ceil((tick(dated[-1][0]) - first + 1) / _POINTS_A_SIDE)
        for _, period in groupby(dated, lambda pair: (tick(pair[0]) - first) // width):
            days, held = zip(*period, strict=True)
            ends = (day.isoformat()[: 7 if by_month else 4] for day in (days[0], days[-1]))
            yield chart_point("–".join(dict.fromkeys(ends)), held)
    if never := [mark for day, mark in public if day is None]:
        yield chart_point("never", never)


CUTOFF = Probe(
    name="cutoff",
    title="Cutoff gap",
    blind_spot=(
        "Stated cutoffs are rough, and a model that was updated later knows both halves. Later cases may "
        "also be harder in ways that their form does not show."
    ),
    queries=lambda subject: (*views.question_alone(subject), *views.full_case(subject)),
    measure=_measure,
    obstacle=lambda subject: (
        None if subject.cutoff else "it needs the model's training cutoff: give --cutoff DATE"
    ),
    default=True,
)
