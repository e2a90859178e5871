"""The cutoff probe: is the model better on outcomes that became public before its training data ends?"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from math import ceil, hypot
from statistics import fmean

from receipts.domain.corpus import Case, Corpus, group_of
from receipts.domain.notes import Chart, Point
from receipts.probes.queries import ALONE, FULL, Subject, outcome_of
from receipts.probes.replies import Mark, Replies, above_chance, accuracy, chart_point, fall
from receipts.probes.result import FEWEST_CASES, Effect, Measured, Probe, p_above, shown, shown_rate, tested
from receipts.stats.estimates import Difference, Unit, Z
from receipts.stats.significance import auc, two_sided, unpaired_difference

_POINTS_A_SIDE = 5
_FEWEST_OF_A_VERDICT = 3
_MOST_SHIFT = 0.25
"""How far two halves may differ: in the share of their cases of one kind, or by an AUC away from 0.5."""
_SIZE_ALPHA = 0.01


def _measure(subject: Subject, replies: Replies) -> Measured:
    cutoff = subject.cutoff
    assert cutoff
    sides = {case.id: cutoff.side_of(outcome_of(case).public_date) for case in subject.cases}
    effects: list[Effect | None] = []
    charts, later = [], {}
    for kind in (ALONE, FULL):
        before = replies.marks(kind, among=lambda case: sides[case.id] == "before")
        after = later[kind] = replies.marks(kind, among=lambda case: sides[case.id] == "after")
        effects += _effects(kind, before, after)
        left, right = list(_by_period(before)), list(_by_period(after))
        chart = Chart(
            title=f"Accuracy by outcome date: {kind}",
            x_label="Outcome public",
            y_label="Right",
            points=(*left, *right),
            divider=len(left) if left and right else None,
            divider_label=f"cutoff {cutoff.date}",
        )
        charts += [chart] if chart.points else []
    description = "Value of the evidence after the cutoff: right with it, less without"
    effects.append(shown("value_of_evidence", description, *fall(later[FULL], later[ALONE])))
    halves = ([case for case in subject.cases if sides[case.id] == side] for side in ("before", "after"))
    count = Counter(sides.values())
    remark = (
        f"The cutoff is {cutoff.date}, give or take {cutoff.buffer_days} days: {count['before']} outcomes "
        f"came before, {count['after']} after or never, and {count['buffer']} are too near it to count."
    )
    return Measured(effects, _why_void(subject.corpus, *halves), [remark], charts)


def _effects(kind: str, before: Sequence[Mark], after: Sequence[Mark]) -> Iterator[Effect | None]:
    """Yield the gap across the cutoff, which counts only if the earlier half beats chance, and both rates."""
    description = f"Right before, less after, verdict for verdict: {kind}"
    gap = f"gap {kind}", description, _gap(before, after), len(before) + len(after)
    given = p_above(above_chance(before)), "the earlier half does not beat chance"
    yield tested(*gap, given) if min(len(before), len(after)) >= FEWEST_CASES else shown(*gap)
    for side, marks in (("before", before), ("after", after)):
        yield shown_rate(f"{side} {kind}", f"Right {side}: {kind}", accuracy(marks))


def _gap(before: Sequence[Mark], after: Sequence[Mark]) -> Difference | None:
    """Compare the halves within each true verdict and average, so that a drift in base rate adds nothing.

    The intervals are combined by Zou and Donner's method. Where no verdict is common on both sides, as
    when each case has options of its own, the halves are compared whole.
    """
    gaps, halves = [], (before, after)
    for verdict in sorted({outcome_of(mark.case).verdict for mark in before}):
        old, new = (accuracy(m for m in half if outcome_of(m.case).verdict == verdict) for half in halves)
        if min(len(old), len(new)) >= _FEWEST_OF_A_VERDICT and (gap := unpaired_difference(old, new)):
            gaps.append(gap)
    if not gaps:
        return unpaired_difference(accuracy(before), accuracy(after))
    value = fmean(gap.value for gap in gaps)
    down = hypot(*(gap.value - gap.low for gap in gaps)) / len(gaps)
    up = hypot(*(gap.high - gap.value for gap in gaps)) / len(gaps)
    p = two_sided(Z * value / (down if value > 0 else up)) if value else 1.0
    return Difference(value, value - down, value + up, p)


def _why_void(corpus: Corpus, before: Sequence[Case], after: Sequence[Case]) -> str | None:
    """Say why the halves cannot be compared, if they are too small or differ enough to explain a gap."""
    if min(len(before), len(after)) < FEWEST_CASES:
        return f"each side needs {FEWEST_CASES} cases, and there are {len(before)} before, {len(after)} after"
    cases = [*before, *after]
    shared_options = len({frozenset(case.options) for case in cases}) <= len(cases) / 5
    kinds: dict[str, Callable[[Case], object]] = {
        "base rate": lambda case: shared_options and outcome_of(case).verdict,
        "number of options": lambda case: len(case.options),
        "share of knowable cases": lambda case: outcome_of(case).knowable is False,
    }
    sizes: dict[str, Callable[[Case], int]] = {
        "length of question": lambda case: len(case.question),
        "amount of evidence": lambda case: sum(len(corpus.sources[name].text) for name in case.evidence),
    }
    unlike = []
    for name, kind in kinds.items():
        first, second = Counter(map(kind, before)), Counter(map(kind, after))
        if sum(max(0, first[each] / len(before) - second[each] / len(after)) for each in first) > _MOST_SHIFT:
            unlike.append(name)
    for name, size in sizes.items():
        if sizes_differ(*([Unit(size(case), group_of(case)) for case in half] for half in (before, after))):
            unlike.append(name)
    return f"the cases before and after the cutoff differ in {', '.join(unlike)}" if unlike else None


def sizes_differ(first: Sequence[Unit], second: Sequence[Unit]) -> bool:
    """Return whether size alone tells two sets apart."""
    found = auc(first, second)
    return found is not None and found.p < _SIZE_ALPHA and abs(found.value - 0.5) > _MOST_SHIFT


def _by_period(marks: Sequence[Mark]) -> Iterator[Point]:
    """Yield accuracy in periods of equal length: years, or months where the dates span under three years."""
    public = [(outcome_of(mark.case).public_date, mark) for mark in marks]
    if dated := sorted(((day.latest, mark) for day, mark in public if day), key=lambda pair: pair[0]):
        first, last = dated[0][0], dated[-1][0]
        by_month = last.year - first.year < 2
        ticks = {day: day.year * 12 + day.month if by_month else day.year for day, _ in dated}
        width = ceil((ticks[last] - ticks[first] + 1) / _POINTS_A_SIDE)
        for _, period in groupby(dated, lambda pair: (ticks[pair[0]] - ticks[first]) // width):
            days, held = zip(*period, strict=True)
            ends = (day.isoformat()[: 7 if by_month else 4] for day in (days[0], days[-1]))
            yield chart_point("–".join(dict.fromkeys(ends)), held)
    if never := [mark for day, mark in public if day is None]:
        yield chart_point("never", never)


CUTOFF = Probe(
    "cutoff",
    "Cutoff gap",
    lambda subject: (*subject.questions_alone(), *subject.full_cases()),
    _measure,
    blind_spot="Stated cutoffs are rough, and a model that was updated later knows both halves. Later cases "
    "may also be harder in ways that their form does not show.",
    obstacle=lambda subject: None if subject.cutoff else "it needs the training cutoff: give --cutoff DATE",
)
