"""What the model makes of a claim. The dearer, wider reading is kept for claims in doubt."""

from math import log
from typing import NamedTuple

from receipts.grading.support.lexicon import GENERIC_STEMS
from receipts.grading.support.premise import Reading
from receipts.grading.support.signals import Signal, text_signals
from receipts.grading.support.terms import terms
from receipts.local.entailment import Entailer, Inference
from receipts.text.sentences import sentences

CONVINCED = 0.7
_ANY_REPORT = (
    "Researchers ran a study of a treatment in a group of patients. They measured several outcomes, "
    "observed some effects, and published their findings and conclusions in a report."
)
_PLAINLY = 0.9
_PARTICULAR_TERMS = 3
_TINY = 1e-9


class Opinion(NamedTuple):
    near: Inference
    """From the quote and its nearest context."""
    best: Inference
    """The same or, if that did not convince and this does more, from the wider context."""


def consult(model: Entailer, reading: Reading) -> Opinion:
    near = weakest_part(model, reading.near, reading.claim)
    if near.entailment >= CONVINCED or reading.context == reading.near:
        return Opinion(near, near)
    return Opinion(near, max(near, weakest_part(model, reading.context, reading.claim)))


def weakest_part(model: Entailer, premise: str, claim: str) -> Inference:
    """Sentence by sentence, so that a true one cannot carry a false one."""
    return min(model.infer(premise, part) for part in sentences(claim) or [claim])


def is_truism(model: Entailer, reading: Reading) -> bool:
    """It follows from a report that says nothing. A claim with much of its source's wording is not asked."""
    shared = terms(reading.claim) & terms(reading.source) - GENERIC_STEMS
    return (
        len(shared) < _PARTICULAR_TERMS
        and weakest_part(model, _ANY_REPORT, reading.claim).entailment >= _PLAINLY
    )


def support_signals(model: Entailer, reading: Reading, opinion: Opinion) -> list[Signal]:
    entailment, neutral, contradiction = opinion.best
    return [
        Signal("entailed_not_neutral", _log_ratio(entailment, neutral)),
        Signal("entailed_not_contradicted", _log_ratio(entailment, contradiction)),
        Signal("near", log_odds(opinion.near)),
        *text_signals(reading, model.is_rare),
    ]


def log_odds(found: Inference) -> float:
    return _log_ratio(found.entailment, found.neutral + found.contradiction)


def _log_ratio(chance: float, other: float) -> float:
    return log(chance + _TINY) - log(other + _TINY)
