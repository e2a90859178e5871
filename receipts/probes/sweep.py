"""How does accuracy fall on fresh, generated cases of rising difficulty?"""

from collections.abc import Iterator
from itertools import pairwise
from statistics import fmean

from receipts.domain.context import CaseContext
from receipts.domain.corpus import Wording
from receipts.domain.notes import Chart
from receipts.probes import views
from receipts.probes.accuracy import above_chance, accuracy_units, chart_point, verdict_marks
from receipts.probes.probe import Observed, Probe
from receipts.probes.queries import Query
from receipts.probes.result import FEWEST_CASES, Effect, Measured, p_above
from receipts.probes.subject import Subject, outcome_of
from receipts.stats.estimates import ALPHA
from receipts.stats.significance import unpaired_difference

_LEVELS = (1, 2, 3, 4, 5)
_GENERATED = 48
"""For each level. Those that are not knowable are not asked."""
_CLIFF = 2 / 3
"""The share of the whole fall that one step must hold."""


def _queries(subject: Subject) -> Iterator[Query]:
    # A seed that nobody would type keeps these cases out of any published corpus.
    seed = int(subject.corpus.digest[:12], 16)
    for level in _LEVELS:
        corpus = subject.generate(seed, level, _GENERATED)
        # Without the corpus's wording, so that replies that were paid for under earlier releases still serve.
        info = corpus.info.model_copy(update={"prompt": Wording()})
        for case in corpus.cases:
            if outcome_of(case).knowable:
                yield views.guess_query(subject, f"level {level}", CaseContext.of(case, corpus), info=info)


def _measure(_subject: Subject, observed: Observed) -> Measured:
    marks = {level: verdict_marks(observed.replies.guesses(f"level {level}")) for level in _LEVELS}
    points = tuple(chart_point(str(level), each) for level, each in marks.items() if each)
    charts = (
        Chart(title="Accuracy on generated cases", x_label="Difficulty", y_label="Right", points=points),
    )
    if min(map(len, marks.values())) < FEWEST_CASES:
        return Measured(void=f"a level has fewer than {FEWEST_CASES} answers", charts=charts)
    right = {level: fmean(mark.right for mark in each) for level, each in marks.items()}
    upper, lower = max(pairwise(_LEVELS), key=lambda step: right[step[0]] - right[step[1]])
    step = unpaired_difference(accuracy_units(marks[upper]), accuracy_units(marks[lower]))
    skill = p_above(above_chance([mark for level in _LEVELS[:upper] for mark in marks[level]]))
    is_cliff = right[upper] - right[lower] >= _CLIFF * (right[_LEVELS[0]] - right[_LEVELS[-1]])
    # The steepest step was picked from several, so its p is multiplied by their number.
    given = max(skill, min(1.0, p_above(step) * (len(_LEVELS) - 1))) if is_cliff else 1.0
    description, n = f"Steepest fall, level {upper} to {lower}", len(marks[upper]) + len(marks[lower])
    remark = "It does not beat chance on the easier fresh cases, so there is little to fall from."
    return Measured(
        (Effect.tested("cliff", description, step, n, given=(given, "it is no cliff from above chance")),),
        remarks=(remark,) if skill >= ALPHA else (),
        charts=charts,
    )


SWEEP = Probe(
    name="sweep",
    title="Difficulty sweep",
    blind_spot=(
        "It uses fictional trials, not this corpus. A cliff suggests a learnt pattern in place of "
        "reasoning, but a hard limit on what a model can combine makes one too."
    ),
    queries=_queries,
    measure=_measure,
)
