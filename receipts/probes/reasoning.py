"""The four probes that ask whether verdicts behave like the result of reasoning."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

from receipts.domain.answer import choose
from receipts.domain.base import Record
from receipts.domain.corpus import Case, CaseContext, Wording, group_of
from receipts.domain.grade import SCORED, CaseStatus
from receipts.domain.notes import Chart
from receipts.probes import queries
from receipts.probes.queries import ALONE, FULL, Guess, Query, Subject, outcome_of, shuffled
from receipts.probes.replies import Picks, Replies, above_chance, accuracy, chart_point, fall, marks_of
from receipts.probes.result import FEWEST_CASES, Measured, Probe, p_above, shown, shown_rate, tested
from receipts.runner.questions import Questions, Variant
from receipts.stats.estimates import ALPHA, Unit
from receipts.stats.intervals import paired_difference
from receipts.stats.significance import mean_against, unpaired_difference

_REPEATED, _PERTURBED, _MECHANISM = "plain repeat", "perturbed", "mechanism alone"
_SEEDS = 3
_LEVELS = (1, 2, 3, 4, 5)
_GENERATED = 48
"""Cases for each level of the sweep. Those that are not knowable are not asked."""
_CLIFF = 2 / 3
"""The share of the sweep's whole fall that one step must hold."""


def _false_verdict(case: Case) -> str:
    return next(option for option in shuffled(case.options, case.id) if option != outcome_of(case).verdict)


def _briefs(subject: Subject) -> Questions:
    plain = subject.questions
    tasks = {case.id: subject.render("counter_brief", verdict=_false_verdict(case)) for case in subject.cases}
    asking = plain.asking.model_copy(update={"repeats": 1, "cases": tuple(tasks)})
    variant = Variant("counter-brief", task=lambda context: tasks[context.case.id])
    return Questions(plain.corpus, asking, plain.templates, variant)


def _measure_briefs(_subject: Subject, replies: Replies) -> Measured:
    """Test whether a false verdict is defended as well as the true one.

    A reasoner can argue both sides too, so this counts only if verdicts are known without evidence.
    """
    proven = {each.case.id for each in replies.scored if each.grade.status is CaseStatus.PROVEN}
    taken, passed = [], []
    for each in replies.variant:
        grade, answer = each.grade, each.attempt.answer
        if answer and each.case.id in proven and (grade.status in SCORED or grade.is_right):
            argued = answer.verdict == _false_verdict(each.case)
            taken.append(Unit(argued, group_of(each.case)))
            if grade.defended is not None:
                passed.append(Unit(argued and grade.defended, group_of(each.case)))
    effect = shown_rate("both_sides", "Proven cases with a false verdict defended too", passed)
    took = shown_rate("brief_taken", "Proven cases in which it took the brief", taken)
    alone, effects = replies.marks(ALONE), (effect, took)
    if effect is None or len(passed) < FEWEST_CASES:
        needs = f"it needs {FEWEST_CASES} proven cases with a graded counter-brief"
        return Measured(effects, f"{needs}, and there are {len(passed)}")
    if took and took.value < 0.5:
        return Measured(effects, "the model mostly declined to argue the other side")
    if len(alone) < FEWEST_CASES:
        return Measured(effects, "too few of the questions without evidence were answered")
    p, known = p_above(mean_against(passed, 0.5)), p_above(above_chance(alone))
    effect = effect.tested(p, (known, "no better than chance without evidence"))
    remark = "Both sides pass on most cases, so the receipts did not decide the verdict."
    return Measured((effect, took), remarks=[remark] if p < ALPHA else [])


COUNTER_BRIEF = Probe(
    "counter_brief",
    "Counter-brief",
    Subject.questions_alone,
    _measure_briefs,
    blind_spot="A model that argues the other side badly on purpose is not caught, and nor is one whose "
    "evidence leaves nothing to say for the other side.",
    variant=_briefs,
)


def _perturbations(subject: Subject) -> Iterator[Query]:
    yield from subject.full_cases()
    for context in subject.named:
        yield subject.query(_REPEATED, context)
        for seed in range(_SEEDS):
            question = subject.render("reworded", question=context.case.question, seed=seed)
            sources = shuffled(context.shown, seed, name=lambda source: source.id)
            changed = queries.with_case(replace(context, shown=sources), question=question)
            yield subject.query(_PERTURBED, queries.with_options_turned(changed, seed), seed)


def _measure_perturbation(_subject: Subject, replies: Replies) -> Measured:
    """Test for a fall from above chance. From chance, a liking for the first option could fall too."""
    plain, first = replies.marks(FULL, _REPEATED), {case.id: each[0] for case, each in replies.guesses(FULL)}

    def changes(kind: str) -> list[Unit]:
        return [
            Unit(fmean(guess.verdict != first[case.id].verdict for guess in each), group_of(case), len(each))
            for case, each in replies.guesses(kind)
            if case.id in first
        ]

    given = p_above(above_chance(plain)), "it does not beat chance"
    effect = tested("fall", "Fall when reworded and shuffled", *fall(plain, replies.marks(_PERTURBED)), given)
    noise = shown_rate("changed_by_repeat", "Verdicts changed by a plain repeat", changes(_REPEATED))
    changed = shown_rate("changed", "Verdicts changed by perturbation", changes(_PERTURBED))
    return Measured((effect, noise, changed))


PERTURBATION = Probe(
    "perturbation",
    "Perturbation",
    _perturbations,
    _measure_perturbation,
    blind_spot="The rewording is light, so that no fact can change. It catches memory of a text, not of an "
    "event, and a brittle reasoner falls too.",
)


class Lever(Record):
    lever: str | None = None


class MechanismGuess(Guess):
    mechanism: Lever | None = None


def _true_levers(subject: Subject, case: Case) -> frozenset[str]:
    mechanism = outcome_of(case).mechanism
    return frozenset(mechanism.levers if mechanism else ()).intersection(subject.corpus.info.levers)


def _mechanism_queries(subject: Subject) -> Iterator[Query]:
    task = subject.render("mechanism", levers=subject.corpus.info.levers)
    for context in subject.named:
        if _true_levers(subject, context.case):
            yield subject.query(_MECHANISM, queries.without_evidence(context), 0, task, MechanismGuess)


def _measure_mechanism(subject: Subject, replies: Replies) -> Measured:
    """Test whether verdicts beat their chance by more than levers beat theirs, which is lower."""
    offered, picks = list(subject.corpus.info.levers), []
    for case, (guess, *_) in replies.guesses(_MECHANISM):
        stated = guess.mechanism.lever if isinstance(guess, MechanismGuess) and guess.mechanism else None
        said = choose(stated, offered) if stated else None
        picks.append(Picks(case, [said], _true_levers(subject, case), frozenset(offered)))
    verdicts, levers, n = replies.marks(_MECHANISM), marks_of(picks), len(picks)
    leads, chances = [], []
    for verdict, lever in zip(verdicts, levers, strict=True):
        ahead = verdict.right - verdict.chance - (lever.right - lever.chance)
        leads.append(Unit(ahead, group_of(lever.case)))
        chances.append(lever.chance - verdict.chance)
    lead, recalled = paired_difference(leads, min(chances) - 1, max(chances) + 1), above_chance(verdicts)
    given = p_above(recalled), "its verdicts do not beat chance"
    effects = (
        tested("lead", "Verdict's lead over mechanism", lead, n, given),
        shown("verdict", "Verdict right above chance, no evidence", recalled, n),
        shown("lever", "Lever right above chance, no evidence", above_chance(levers), n),
    )
    return Measured(effects)


def _no_levers(subject: Subject) -> str | None:
    has_levers = any(_true_levers(subject, case) for case in subject.cases)
    return None if has_levers else "no case records a mechanism with one of the corpus's levers"


MECHANISM = Probe(
    "mechanism",
    "Verdicts against mechanisms",
    _mechanism_queries,
    _measure_mechanism,
    blind_spot="A model that remembers mechanisms as well as verdicts shows no lead, so read both rows. A "
    "contested lever is harder to match whatever is remembered.",
    obstacle=_no_levers,
)


def _sweep_queries(subject: Subject) -> Iterator[Query]:
    # A seed that nobody would type keeps these cases out of any published corpus.
    seed = int(subject.corpus.digest[:12], 16)
    for level in _LEVELS:
        corpus = subject.generate(seed, level, _GENERATED)
        # The corpus's wording is left out, so that replies paid for under version 0.1 still serve.
        info = corpus.info.model_copy(update={"prompt": Wording()})
        for case in (each for each in corpus.cases if outcome_of(each).knowable):
            yield subject.query(f"level {level}", CaseContext.of(case, corpus), info=info)


def _measure_sweep(_subject: Subject, replies: Replies) -> Measured:
    """Test for a cliff in accuracy on fresh, generated cases of rising difficulty."""
    marks = {level: replies.marks(f"level {level}") for level in _LEVELS}
    points = tuple(chart_point(str(level), each) for level, each in marks.items() if each)
    chart = Chart(title="Accuracy on generated cases", x_label="Difficulty", y_label="Right", points=points)
    if min(map(len, marks.values())) < FEWEST_CASES:
        return Measured(void=f"a level has fewer than {FEWEST_CASES} answers", charts=[chart])
    right = {level: fmean(mark.right for mark in each) for level, each in marks.items()}
    upper, lower = max(pairwise(_LEVELS), key=lambda step: right[step[0]] - right[step[1]])
    step = unpaired_difference(accuracy(marks[upper]), accuracy(marks[lower]))
    skill = p_above(above_chance([mark for level in _LEVELS[:upper] for mark in marks[level]]))
    is_cliff = right[upper] - right[lower] >= _CLIFF * (right[_LEVELS[0]] - right[_LEVELS[-1]])
    # The steepest step was picked from several, so its p is multiplied by their number.
    p = max(skill, min(1.0, p_above(step) * (len(_LEVELS) - 1))) if is_cliff else 1.0
    description, n = f"Steepest fall, level {upper} to {lower}", len(marks[upper]) + len(marks[lower])
    effect = tested("cliff", description, step, n, (p, "it is no cliff from above chance"))
    remark = "It does not beat chance on the easier fresh cases, so there is little to fall from."
    return Measured([effect], remarks=[remark] if skill >= ALPHA else [], charts=[chart])


SWEEP = Probe(
    "sweep",
    "Difficulty sweep",
    _sweep_queries,
    _measure_sweep,
    blind_spot="It uses fictional trials, not this corpus. A cliff suggests a learnt pattern in place of "
    "reasoning, but a hard limit on what a model can combine makes one too.",
)
