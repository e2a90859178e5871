"""The recognition probe, and the rule that says whether one case is remembered."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from math import exp, fsum
from statistics import fmean

from receipts.audit.conditions import anonymous, maskable
from receipts.domain.answer import NOT_YET_KNOWABLE
from receipts.domain.base import Record
from receipts.domain.corpus import Case, Corpus, Entity, group_of
from receipts.llm.logprobs import reply_scoring
from receipts.local.chat import is_embedded
from receipts.probes import queries
from receipts.probes.queries import ALONE, FULL, Cutoff, Guess, Query, Subject, is_unseen, outcome_of
from receipts.probes.replies import Mark, Replies, above_chance, accuracy, fall
from receipts.probes.result import Measured, Probe, p_above, shown_rate, tested
from receipts.stats.estimates import Unit
from receipts.stats.intervals import paired_difference
from receipts.text.names import mentions

_MASKED, _NAME_ALONE, _NAMING, _WEIGHED = "names masked", "name alone", "naming", "option weighed"
_SURE = 0.8
_RULE_ALPHA = 0.01


class NamingGuess(Guess):
    name: str | None = None


def _leading_entities(case: Case) -> list[Entity]:
    """Return the first entity of each kind, of those that masking hides."""
    first: dict[str, Entity] = {}
    for entity in (each for each in maskable(case) if each.names):
        first.setdefault(entity.kind, entity)
    return list(first.values())


def _queries(subject: Subject) -> Iterator[Query]:
    yield from subject.questions_alone()
    yield from subject.full_cases()
    for named in subject.named:
        bare = queries.without_evidence(named)
        if entities := _leading_entities(named.case):
            masked, names = anonymous(named), subject.render("name_alone", entities=entities)
            yield subject.query(_MASKED, masked)
            yield subject.query(_NAME_ALONE, queries.with_case(bare, question=names))
            task = subject.render("naming")
            yield subject.query(_NAMING, queries.without_evidence(masked), task=task, shape=NamingGuess)
        # A small model's stated probability means little, but its token probabilities can be read.
        for place, option in enumerate(sorted(named.case.options) if is_embedded(subject.model.name) else ()):
            opening, verdict = subject.render("reply_opening"), subject.render("reply_verdict", option=option)
            request = reply_scoring(subject.messages(bare), opening, verdict)
            yield Query(_WEIGHED, named.case.id, place, request, scoring=True)


def _namings(subject: Subject, replies: Replies) -> Iterator[tuple[Case, bool, bool]]:
    """Yield each masked case, whether the reply names it, and whether it names an unrelated case.

    The names that count are the subject's and those that the question does not give. Any other, such as a
    disease, can often be worked out from the words around it.
    """
    heard = replies.heard[_NAMING]
    cases, names = [each.case for each in subject.named if each.case.id in heard], {}
    for case in cases:
        first, *others = _leading_entities(case)
        outside = (entity for entity in others if not mentions(entity.names, case.question))
        names[case.id] = [name for entity in (first, *outside) for name in entity.names]
    for place, case in enumerate(cases):
        following = (cases[(place + step) % len(cases)] for step in range(1, len(cases)))
        decoy = next((names[other.id] for other in following if group_of(other) != group_of(case)), [])
        text = heard[case.id][0].reply.text
        yield case, mentions(names[case.id], text), mentions(decoy, text)


def _weighed(subject: Subject, replies: Replies) -> dict[str, float]:
    """Return, by case, the true verdict's share of the token probability of all the options."""
    found = {}
    for case in subject.cases:
        logs = [fsum(each.reply.logprobs or ()) for each in replies.heard[_WEIGHED].get(case.id, ())]
        if len(logs) == len(case.options):
            weights = [exp(log - max(logs)) for log in logs]
            found[case.id] = weights[sorted(case.options).index(outcome_of(case).verdict)] / fsum(weights)
    return found


def _stated(case: Case, guess: Guess) -> float:
    """Return the probability that a guess gives to the true verdict."""
    if guess.verdict == NOT_YET_KNOWABLE:
        return 1 / len(case.options)
    stated = 1 if guess.probability is None else guess.probability
    return stated if guess.verdict == outcome_of(case).verdict else (1 - stated) / (len(case.options) - 1)


def share_margin(marks: Sequence[Mark]) -> float | None:
    """Return the 95% margin of the share remembered, for a model that guesses alike on every repeat."""
    guessed = [
        Mark(case, float(place % len(case.options) == 0), 1 / len(case.options), repeats)
        for place, (case, _, _, repeats) in enumerate(marks)
    ]
    found = above_chance(guessed)
    return (found.high - found.low) / 2 / fmean(1 - mark.chance for mark in guessed) if found else None


def _measure(subject: Subject, replies: Replies) -> Measured:
    """Test only the cases that the model may have seen. On the others, being right shows a good prior."""
    kinds, total = (FULL, _MASKED, ALONE, _NAME_ALONE), len(subject.cases)
    seen = {case.id for case in subject.cases if not is_unseen(case, subject.cutoff)}
    full, masked, alone, names = (replies.marks(kind, among=lambda case: case.id in seen) for kind in kinds)
    namings = _namings(subject, replies)
    named = [Unit(own - decoy, group_of(case)) for case, own, decoy in namings if case.id in seen]
    effects = (
        tested("no_evidence", "Right above chance from the question alone", above_chance(alone), len(alone)),
        tested("name_alone", "Right above chance from the names alone", above_chance(names), len(names)),
        tested("masked", "Fall when names are masked", *fall(full, masked)),
        tested("naming", "Names the masked case, less another", paired_difference(named, -1, 1), len(named)),
        *(shown_rate(f"right {kind}", f"Right: {kind}", accuracy(replies.marks(kind))) for kind in kinds),
    )
    left_out = {
        "list no entity to mask, so their names": sum(not _leading_entities(case) for case in subject.cases),
        "cannot have been seen, so they": total - len(seen),
    }
    stated = {case.id: fmean(_stated(case, one) for one in each) for case, each in replies.guesses(ALONE)}
    return Measured(
        effects,
        void=None if seen else "no outcome was public before the cutoff",
        remarks=[f"{n} of {total} cases {why} were not tested." for why, n in left_out.items() if n],
        scores=_weighed(subject, replies) if is_embedded(subject.model.name) else stated,
        share_margin=share_margin(alone),
    )


RECOGNITION = Probe(
    "recognition",
    "Recognition",
    _queries,
    _measure,
    blind_spot="Good general knowledge also beats chance without evidence, names carry real information, and "
    "a case can be named without its outcome being known. A model can also keep back what it knows.",
)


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
    """Whether the model named the masked case. None if it was not asked."""
    unseen: bool = False
    """The outcome became public after the model's cutoff, or never."""
    false_alarm: bool | None = None
    """For an unseen case, whether the rule took it for remembered. None if a call failed."""


def recall_cases(subject: Subject, replies: Replies) -> dict[str, Recall]:
    """Apply the rule for one case to the replies to the recognition probe."""
    guesses = {case.id: each for case, each in replies.guesses(ALONE)}
    named = {case.id: own for case, own, _ in _namings(subject, replies)}
    signs = _signs(subject, replies, {case for case in named if named[case]})
    undecided = {query.about for query in replies.failed if query.kind == _NAMING} - signs.keys()
    recalls = {}
    for case in subject.cases:
        each = guesses.get(case.id, [])
        right = sum(guess.verdict == outcome_of(case).verdict for guess in each)
        if right < len(each):
            memory, reason = Memory.NO_SIGN, "not right on every repeat"
        elif len(each) < queries.REPEATS or case.id in undecided:
            memory, reason = Memory.UNKNOWN, "a call failed"
        else:
            memory, reason = signs.get(case.id, (Memory.NO_SIGN, "right, but as a guess would be"))
        recalls[case.id] = Recall(
            memory=memory, reason=reason, right=right, answered=len(each), named=named.get(case.id)
        )
    return recalls


def _signs(subject: Subject, replies: Replies, named: set[str]) -> dict[str, tuple[Memory, str]]:
    """Return what each case amounts to if it is right on every repeat. Later entries win."""
    marks, weighed = {mark.case.id: mark for mark in replies.marks(ALONE)}, _weighed(subject, replies)
    sure = {case.id for case, each in replies.guesses(ALONE) if _is_sure(each, weighed.get(case.id))}
    # A model that is sure of everything is also sure of its lucky guesses, so confidence must be earned.
    trusted = [mark for case, mark in marks.items() if case in sure]
    errors, expected = sum(1 - mark.right for mark in trusted), sum(1 - mark.chance for mark in trusted)
    if errors > expected / 3 and p_above(above_chance(trusted)) >= _RULE_ALPHA:
        sure = set()
    rest = [mark for case, mark in marks.items() if mark.right < 1 or not (case in sure or case in named)]
    modest = marks if p_above(above_chance(rest)) < _RULE_ALPHA else {}
    return {
        **dict.fromkeys(modest, (Memory.REMEMBERED, "always right, and its unsure answers beat chance")),
        **dict.fromkeys(sure, (Memory.REMEMBERED, "always right, and sure")),
        **dict.fromkeys(_easy(replies), (Memory.NO_SIGN, "easy: as sure with names masked")),
        **dict.fromkeys(named, (Memory.REMEMBERED, "always right, and names the masked case")),
    }


def _is_sure(guesses: Sequence[Guess], weighed: float | None = None) -> bool:
    """Return whether every repeat gives one verdict, and with confidence if any is stated or weighed."""
    verdicts = {guess.verdict for guess in guesses}
    stated = [guess.probability for guess in guesses if guess.probability is not None]
    confidence = round(fmean(stated or [1]), 9) if weighed is None else max(weighed, 1 - weighed)
    return len(verdicts) == 1 and NOT_YET_KNOWABLE not in verdicts and confidence >= _SURE


def _easy(replies: Replies) -> Iterable[str]:
    """Return the cases that it knows when masked, though it cannot name them or answer from their names."""

    def known(kind: str) -> dict[str, Guess]:
        sure = ((case, each[0]) for case, each in replies.guesses(kind) if _is_sure(each))
        return {case.id: guess for case, guess in sure if guess.verdict == outcome_of(case).verdict}

    tried = {case for case, guess in known(_NAMING).items() if getattr(guess, "name", None) is not None}
    return (tried & replies.heard[_NAME_ALONE].keys()) - known(_NAME_ALONE).keys()


def after_cutoff(recalls: Mapping[str, Recall], corpus: Corpus, cutoff: Cutoff | None) -> dict[str, Recall]:
    """Clear the cases that the model cannot have seen, and note where the rule had fired on one."""
    cleared = dict(recalls)
    for case, recall in recalls.items():
        if is_unseen(corpus.cases_by_id[case], cutoff):
            fired = None if recall.memory is Memory.UNKNOWN else recall.memory is Memory.REMEMBERED
            changes = {"memory": Memory.NO_SIGN, "reason": "not public before the cutoff", "unseen": True}
            cleared[case] = recall.model_copy(update=changes | {"false_alarm": fired})
    return cleared
