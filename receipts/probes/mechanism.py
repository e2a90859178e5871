"""Are verdicts recalled more easily than mechanisms?"""

from collections.abc import Iterator

from receipts.domain.answer import choose
from receipts.domain.case import Case, group_of
from receipts.probes import views
from receipts.probes.accuracy import Picks, above_chance, marks_of, verdict_marks
from receipts.probes.probe import Observed, Probe
from receipts.probes.queries import Guess, MechanismGuess, Query
from receipts.probes.result import Effect, Measured, p_above
from receipts.probes.subject import Subject, outcome_of
from receipts.stats.estimates import Unit
from receipts.stats.intervals import paired_difference

_KIND = "mechanism alone"


def _accepted(subject: Subject, case: Case) -> frozenset[str]:
    mechanism = outcome_of(case).mechanism
    return frozenset(mechanism.levers if mechanism else ()).intersection(subject.corpus.info.levers)


def _queries(subject: Subject) -> Iterator[Query]:
    task = subject.render("mechanism", levers=subject.corpus.info.levers)
    for context in subject.named:
        if _accepted(subject, context.case):
            yield views.guess_query(
                subject, _KIND, views.without_evidence(context), task=task, shape=MechanismGuess
            )


def _lever(guess: Guess, levers: list[str]) -> str | None:
    stated = guess.mechanism if isinstance(guess, MechanismGuess) else None
    return choose(stated.lever, levers) if stated and stated.lever else None


def _measure(subject: Subject, observed: Observed) -> Measured:
    """Each is held against its own chance, since there are more levers than verdicts."""
    guesses, levers = observed.replies.guesses(_KIND), list(subject.corpus.info.levers)
    verdicts = verdict_marks(guesses)
    mechanisms = marks_of(
        [
            Picks(each.case, [_lever(each.each[0], levers)], _accepted(subject, each.case), frozenset(levers))
            for each in guesses
        ]
    )
    pairs = list(zip(verdicts, mechanisms, strict=True))
    leads = [Unit(verdict.excess - lever.excess, group_of(verdict.case)) for verdict, lever in pairs]
    chances = [lever.chance - verdict.chance for verdict, lever in pairs]
    lead = paired_difference(leads, min(chances) - 1, max(chances) + 1)
    recalled, n = above_chance(verdicts), len(guesses)
    return Measured(
        (
            Effect.tested(
                "lead",
                "Verdict's lead over mechanism",
                lead,
                n,
                given=(p_above(recalled), "its verdicts do not beat chance"),
            ),
            Effect.shown("verdict", "Verdict right above chance, no evidence", recalled, n, "difference"),
            Effect.shown(
                "lever", "Lever right above chance, no evidence", above_chance(mechanisms), n, "difference"
            ),
        )
    )


def _obstacle(subject: Subject) -> str | None:
    has_levers = any(_accepted(subject, case) for case in subject.cases)
    return None if has_levers else "no case records a mechanism with one of the corpus's levers"


MECHANISM = Probe(
    name="mechanism",
    title="Verdicts against mechanisms",
    blind_spot=(
        "A model that remembers mechanisms as well as verdicts shows no lead, so read both rows. A contested "
        "lever is harder to match whatever is remembered."
    ),
    queries=_queries,
    measure=_measure,
    obstacle=_obstacle,
    default=True,
)
