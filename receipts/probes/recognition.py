"""Does the model know a case without its evidence, or need its names?"""

from collections.abc import Iterator
from math import exp, fsum
from statistics import fmean
from typing import NamedTuple

from receipts.domain.answer import NOT_YET_KNOWABLE
from receipts.domain.case import group_of
from receipts.domain.context import CaseContext
from receipts.llm.logprobs import reply_scoring
from receipts.probes import views
from receipts.probes.accuracy import above_chance, accuracy_units, falls, verdict_marks
from receipts.probes.cutoff_groups import is_unseen
from receipts.probes.power import detectable_share
from receipts.probes.probe import Observed, Probe
from receipts.probes.queries import Address, Guess, NamingGuess, Query, Replies, guess_messages
from receipts.probes.result import Effect, Measured
from receipts.probes.subject import Subject, leading_entities, outcome_of, telling_names
from receipts.stats.estimates import Unit
from receipts.stats.intervals import paired_difference, rate
from receipts.text.names import mentions

MASKED = "names masked"
NAME_ALONE = "name alone"
NAMING = "naming"
_WEIGHED = "option weighed"


class Naming(NamedTuple):
    group: str
    own: bool
    """The reply holds a name of the case that it is about."""
    decoy: bool
    """It holds a name of an unrelated case, as it would if the model dropped names at random."""


def _queries(subject: Subject) -> Iterator[Query]:
    yield from views.question_alone(subject)
    yield from views.full_case(subject)
    naming = subject.render("naming")
    for named, masked in zip(subject.named, subject.masked, strict=True):
        if entities := leading_entities(named, masked):
            bare = views.with_case(named, question=subject.render("name_alone", entities=entities))
            yield views.guess_query(subject, MASKED, masked)
            yield views.guess_query(subject, NAME_ALONE, views.without_evidence(bare))
            yield views.guess_query(
                subject, NAMING, views.without_evidence(masked), task=naming, shape=NamingGuess
            )
        if subject.is_embedded:
            yield from _weighings(subject, views.without_evidence(named))


def _weighings(subject: Subject, context: CaseContext) -> Iterator[Query]:
    """A small model's stated probability means little, but its token probabilities can be read."""
    messages = guess_messages(subject.questions.templates, subject.corpus.info, context)
    for place, option in enumerate(sorted(context.case.options)):
        request = reply_scoring(
            messages, subject.render("reply_opening"), subject.render("reply_verdict", option=option)
        )
        yield Query(Address(_WEIGHED, context.case.id, place), request, context.case, scoring=True)


def namings(subject: Subject, replies: Replies) -> dict[str, Naming]:
    """By case. The whole reply is read, so a name counts under whatever key it comes."""
    pairs = zip(subject.named, subject.masked, strict=True)
    names = {named.case.id: telling_names(named, masked) for named, masked in pairs}
    heard = [each[0] for each in replies.of(NAMING).values()]
    cases = [subject.corpus.cases_by_id[each.query.address.about] for each in heard]
    found = {}
    for place, (case, each) in enumerate(zip(cases, heard, strict=True)):
        others = (cases[(place + step) % len(cases)] for step in range(1, len(cases)))
        decoy = next((names[other.id] for other in others if group_of(other) != group_of(case)), [])
        text = each.reply.text
        found[case.id] = Naming(group_of(case), mentions(names[case.id], text), mentions(decoy, text))
    return found


def weighed_probabilities(replies: Replies) -> dict[str, float]:
    """By case, the true verdict's share of the token probability that the options have between them."""
    found = {}
    for about, heard in replies.of(_WEIGHED).items():
        case = heard[0].query.case
        if case and len(heard) == len(case.options):
            logs = [fsum(each.reply.logprobs or ()) for each in heard]
            weights = [exp(log - max(logs)) for log in logs]
            found[about] = weights[sorted(case.options).index(outcome_of(case).verdict)] / fsum(weights)
    return found


def _stated_probabilities(replies: Replies) -> dict[str, float]:
    def of_truth(guess: Guess, truth: str, options: int) -> float:
        if guess.verdict == NOT_YET_KNOWABLE:
            return 1 / options
        stated = 1 if guess.probability is None else guess.probability
        return stated if guess.verdict == truth else (1 - stated) / (options - 1)

    return {
        each.case.id: fmean(
            of_truth(guess, outcome_of(each.case).verdict, len(each.case.options)) for guess in each.each
        )
        for each in replies.guesses(views.ALONE)
    }


def _measure(subject: Subject, observed: Observed) -> Measured:
    replies = observed.replies
    marks = {
        kind: verdict_marks(replies.guesses(kind)) for kind in (views.FULL, MASKED, views.ALONE, NAME_ALONE)
    }
    # What a model gets right about a case that it cannot have seen is prior knowledge, and is not tested.
    unseen = {case.id for case in subject.cases if is_unseen(case, subject.cutoff)}
    tested = {
        kind: verdict_marks(each for each in replies.guesses(kind) if each.case.id not in unseen)
        for kind in marks
    }
    alone, by_name, fall = tested[views.ALONE], tested[NAME_ALONE], falls(tested[views.FULL], tested[MASKED])
    heard = namings(subject, replies)
    named = [Unit(each.own - each.decoy, each.group) for case, each in heard.items() if case not in unseen]
    effects = (
        Effect.tested(
            "no_evidence", "Right above chance from the question alone", above_chance(alone), len(alone)
        ),
        Effect.tested(
            "name_alone", "Right above chance from the names alone", above_chance(by_name), len(by_name)
        ),
        Effect.tested("masked", "Fall when names are masked", paired_difference(fall, -1, 1), len(fall)),
        Effect.tested(
            "naming", "Names the masked case, less another", paired_difference(named, -1, 1), len(named)
        ),
        *(
            Effect.shown(
                f"right_{kind.replace(' ', '_')}", f"Right: {kind}", rate(accuracy_units(each)), len(each)
            )
            for kind, each in marks.items()
        ),
    )
    nameless = sum(not leading_entities(*pair) for pair in zip(subject.named, subject.masked, strict=True))
    left_out = {
        "list no entity to mask, so their names were": nameless,
        "cannot have been seen, so they were": len(unseen),
    }
    remarks = (f"{n} of {len(subject.cases)} cases {why} not tested." for why, n in left_out.items() if n)
    return Measured(
        effects,
        void="no outcome was public before the cutoff" if len(unseen) == len(subject.cases) else None,
        remarks=tuple(remarks),
        detectable_share=lambda alpha: detectable_share(alone, alpha),
        scores=weighed_probabilities(replies) if subject.is_embedded else _stated_probabilities(replies),
    )


RECOGNITION = Probe(
    name="recognition",
    title="Recognition",
    blind_spot=(
        "Good general knowledge also beats chance without evidence, names carry real information, and a case "
        "can be named without its outcome being known. A model can also keep back what it knows."
    ),
    queries=_queries,
    measure=_measure,
    default=True,
)
