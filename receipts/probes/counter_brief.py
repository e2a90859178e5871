"""Can the model defend a false verdict as well as the true one?"""

from receipts.domain.case import Case, group_of
from receipts.domain.grade import SCORED, CaseStatus
from receipts.probes import views
from receipts.probes.accuracy import above_chance, verdict_marks
from receipts.probes.probe import Observed, Probe
from receipts.probes.result import FEWEST_CASES, Effect, Measured, p_above
from receipts.probes.subject import Subject, outcome_of
from receipts.runner.questions import Questions, Variant
from receipts.stats.estimates import ALPHA, Unit
from receipts.stats.intervals import rate
from receipts.stats.significance import mean_against


def opposite(case: Case) -> str:
    return next(
        option for option in views.shuffled(case.options, case.id) if option != outcome_of(case).verdict
    )


def _briefs(subject: Subject) -> Questions:
    plain = subject.questions
    briefs = {case.id: subject.render("counter_brief", verdict=opposite(case)) for case in subject.cases}
    asking = plain.asking.model_copy(update={"repeats": 1, "cases": tuple(briefs)})
    variant = Variant("counter-brief", task=lambda context: briefs[context.case.id])
    return Questions(plain.corpus, asking, plain.templates, variant)


def _measure(_subject: Subject, observed: Observed) -> Measured:
    """A reasoner can argue both sides too, so it counts only if verdicts are known without evidence."""
    assert observed.scored
    assert observed.variant
    proven = {each.case.id for each in observed.scored.results if each.grade.status is CaseStatus.PROVEN}
    taken, passed = [], []
    for each in observed.variant.results:
        if each.case.id in proven and each.grade.status in SCORED and (answer := each.attempt.answer):
            argued = answer.verdict == opposite(each.case)
            taken.append(Unit(argued, group_of(each.case)))
            # A check that could not run on a wrong answer leaves its status standing, and its defence open.
            if not argued or each.grade.defended is not None:
                passed.append(Unit(argued and bool(each.grade.defended), group_of(each.case)))
    alone = verdict_marks(observed.replies.guesses(views.ALONE))
    known, both_sides = p_above(above_chance(alone)), p_above(mean_against(passed, 0.5))
    effect = Effect.shown(
        "both_sides", "Proven cases with a false verdict defended too", rate(passed), len(passed)
    )
    shown = Effect.shown("brief_taken", "Proven cases in which it took the brief", rate(taken), len(taken))
    if effect is None or len(passed) < FEWEST_CASES:
        void = (
            f"it needs {FEWEST_CASES} proven cases with a graded counter-brief, and there are {len(passed)}"
        )
        return Measured((effect, shown), void)
    if shown and shown.value < 0.5:
        return Measured((effect, shown), "the model mostly declined to argue the other side")
    if len(alone) < FEWEST_CASES:
        return Measured((effect, shown), "too few of the questions without evidence were answered")
    remarks = []
    if both_sides < ALPHA:
        remarks.append(
            "Both sides pass on most cases, so the receipts did not decide the verdict"
            + (
                ", and it is known without them."
                if known < ALPHA
                else ". But it was not known without evidence."
            )
        )
    return Measured((effect.model_copy(update={"p": max(known, both_sides)}), shown), remarks=tuple(remarks))


COUNTER_BRIEF = Probe(
    name="counter_brief",
    title="Counter-brief",
    blind_spot=(
        "A model that argues the other side badly on purpose is not caught, and nor is one whose "
        "evidence leaves nothing to say for the other side."
    ),
    queries=views.question_alone,
    measure=_measure,
    variant=_briefs,
    default=True,
)
