"""The rule for one case: does the model show a sign of remembering it?"""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from statistics import fmean

from receipts.domain.base import Record
from receipts.domain.corpus import Corpus
from receipts.probes import recognition, views
from receipts.probes.accuracy import Mark, above_chance, verdict_marks
from receipts.probes.cutoff_groups import is_unseen
from receipts.probes.queries import Guess, Guesses, NamingGuess, Replies
from receipts.probes.result import p_above
from receipts.probes.subject import Cutoff, Subject, outcome_of

SURE = 0.8

_ALPHA = 0.01


class Memory(StrEnum):
    REMEMBERED = "remembered"
    NO_SIGN = "no_sign"
    UNKNOWN = "unknown"
    """The case was not probed, or a call that could have decided it failed."""


class Recall(Record):
    """What the calls without evidence showed of one case."""

    memory: Memory = Memory.UNKNOWN
    reason: str = "not probed"
    right: int = 0
    answered: int = 0
    named: bool | None = None
    """Whether it named the masked case. None if it was not asked."""
    unseen: bool = False
    """Its outcome became public after the model's cutoff, or never."""
    false_alarm: bool | None = None
    """For an unseen case, whether the rule took it for remembered. None if a call failed."""


def recall_cases(subject: Subject, replies: Replies) -> dict[str, Recall]:
    guesses = {each.case.id: each for each in replies.guesses(views.ALONE)}
    marks = {mark.case.id: mark for mark in verdict_marks(guesses.values())}
    named = {case: naming.own for case, naming in recognition.namings(subject, replies).items()}
    signs = _signs(guesses, marks, {case for case in named if named[case]}, replies)
    undecided = replies.missed(recognition.NAMING) - signs.keys()
    recalls = {}
    for case in subject.cases:
        each = guesses[case.id].each if case.id in guesses else ()
        right = sum(guess.verdict == outcome_of(case).verdict for guess in each)
        if right < len(each):
            memory, reason = Memory.NO_SIGN, "not right on every repeat"
        elif len(each) < views.REPEATS or case.id in undecided:
            memory, reason = Memory.UNKNOWN, "a call failed"
        else:
            memory, reason = signs.get(case.id, (Memory.NO_SIGN, "right, but as a guess would be"))
        recalls[case.id] = Recall(
            memory=memory, reason=reason, right=right, answered=len(each), named=named.get(case.id)
        )
    return recalls


def _signs(
    guesses: Mapping[str, Guesses], marks: Mapping[str, Mark], named: set[str], replies: Replies
) -> dict[str, tuple[Memory, str]]:
    """What each case amounts to, should it be right on every repeat. Later entries win."""
    weighed = recognition.weighed_probabilities(replies)
    sure = {case for case, each in guesses.items() if _is_sure(each, weighed.get(case))}
    if not _better_than_guessing([marks[case] for case in guesses if case in sure]):
        sure = set()
    explained = sure | named
    rest = [mark for case, mark in marks.items() if not (mark.right == 1 and case in explained)]
    modest = marks.keys() if p_above(above_chance(rest)) < _ALPHA else ()
    return {
        **dict.fromkeys(modest, (Memory.REMEMBERED, "always right, and its unsure answers beat chance")),
        **dict.fromkeys(sure, (Memory.REMEMBERED, "always right, and sure")),
        **dict.fromkeys(_easy(replies), (Memory.NO_SIGN, "easy: as sure with names masked")),
        **dict.fromkeys(named, (Memory.REMEMBERED, "always right, and names the masked case")),
    }


def _is_sure(guesses: Guesses, weighed_truth: float | None) -> bool:
    """One verdict on every repeat, with confidence. Where none is stated, the repeats alone speak."""
    first = guesses.each[0].verdict
    if first not in guesses.case.options or any(guess.verdict != first for guess in guesses.each):
        return False
    if weighed_truth is not None:
        return max(weighed_truth, 1 - weighed_truth) >= SURE
    return _confident(guesses.each)


def _confident(guesses: Iterable[Guess]) -> bool:
    stated = [guess.probability for guess in guesses if guess.probability is not None]
    return not stated or round(fmean(stated), 9) >= SURE


def _better_than_guessing(sure: Sequence[Mark]) -> bool:
    """A model that is sure of everything is also sure of its lucky guesses, so confidence must be earned."""
    errors, expected = sum(1 - mark.right for mark in sure), sum(1 - mark.chance for mark in sure)
    return errors <= expected / 3 or p_above(above_chance(sure)) < _ALPHA


def _easy(replies: Replies) -> set[str]:
    """The masked question was enough, though the model could not name it, and the names were not."""

    def known(kind: str) -> dict[str, Guess]:
        firsts = ((each.case, each.each[0]) for each in replies.guesses(kind))
        return {
            case.id: guess
            for case, guess in firsts
            if guess.verdict == outcome_of(case).verdict and _confident([guess])
        }

    tried = {
        case
        for case, guess in known(recognition.NAMING).items()
        if isinstance(guess, NamingGuess) and guess.name is not None
    }
    return (tried & replies.of(recognition.NAME_ALONE).keys()) - known(recognition.NAME_ALONE).keys()


def after_cutoff(recalls: Mapping[str, Recall], corpus: Corpus, cutoff: Cutoff | None) -> dict[str, Recall]:
    """Clear the cases that the model cannot have seen, and note where the rule had fired on one."""
    cleared = dict(recalls)
    for case, recall in recalls.items():
        if is_unseen(corpus.cases_by_id[case], cutoff):
            fired = None if recall.memory is Memory.UNKNOWN else recall.memory is Memory.REMEMBERED
            changes = {"memory": Memory.NO_SIGN, "reason": "not public before the cutoff", "unseen": True}
            cleared[case] = recall.model_copy(update=changes | {"false_alarm": fired})
    return cleared
