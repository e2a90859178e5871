"""Does accuracy depend on the very words and order of a case?"""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from receipts.domain.case import group_of
from receipts.probes import views
from receipts.probes.accuracy import above_chance, falls, verdict_marks
from receipts.probes.probe import Observed, Probe
from receipts.probes.queries import Query, Replies
from receipts.probes.result import Effect, Measured, p_above
from receipts.probes.subject import Subject
from receipts.stats.estimates import Unit
from receipts.stats.intervals import paired_difference, rate

_REPEATED = "plain repeat"
_PERTURBED = "perturbed"
_SEEDS = 3


def _queries(subject: Subject) -> Iterator[Query]:
    yield from views.full_case(subject)
    for context in subject.named:
        yield views.guess_query(subject, _REPEATED, context)
        for seed in range(_SEEDS):
            question = subject.render("reworded", question=context.case.question, seed=seed)
            sources = views.shuffled(context.shown, seed, name=lambda source: source.id)
            changed = views.with_case(replace(context, shown=sources), question=question)
            yield views.guess_query(subject, _PERTURBED, views.with_options_turned(changed, seed), seed)


def _changes(replies: Replies, kind: str) -> list[Unit]:
    """How often the verdict differs from that of the first plain asking."""
    first = {each.case.id: each.each[0].verdict for each in replies.guesses(views.FULL)}
    return [
        Unit(
            fmean(guess.verdict != first[each.case.id] for guess in each.each),
            group_of(each.case),
            len(each.each),
        )
        for each in replies.guesses(kind)
        if each.case.id in first
    ]


def _measure(_subject: Subject, observed: Observed) -> Measured:
    """A fall counts only from above chance: a liking for the first option falls too when options move."""
    replies = observed.replies
    plain = verdict_marks(replies.guesses(views.FULL, _REPEATED))
    fall = falls(plain, verdict_marks(replies.guesses(_PERTURBED)))
    noise, changes = _changes(replies, _REPEATED), _changes(replies, _PERTURBED)
    found, given = paired_difference(fall, -1, 1), p_above(above_chance(plain))
    return Measured(
        (
            Effect.tested(
                "fall",
                "Fall when reworded and shuffled",
                found,
                len(fall),
                given=(given, "it does not beat chance"),
            ),
            Effect.shown("changed_by_repeat", "Verdicts changed by a plain repeat", rate(noise), len(noise)),
            Effect.shown("changed", "Verdicts changed by perturbation", rate(changes), len(changes)),
        )
    )


PERTURBATION = Probe(
    name="perturbation",
    title="Perturbation",
    blind_spot=(
        "The rewording is light, so that no fact can change. It catches memory of a text, not of an event, "
        "and a brittle reasoner falls too."
    ),
    queries=_queries,
    measure=_measure,
    default=True,
)
