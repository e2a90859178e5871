"""Whether a claim's support comes from its quote, and not from elsewhere in the source."""

from collections import Counter

from receipts.grading.support.entailment import CONVINCED, Opinion, log_odds, weakest_part
from receipts.grading.support.lexicon import GENERIC_STEMS
from receipts.grading.support.premise import Reading
from receipts.grading.support.quantities import Origin, Traced, trace_figures
from receipts.grading.support.signals import Signal
from receipts.grading.support.terms import terms
from receipts.local.entailment import Entailer
from receipts.text.sentences import sentences

UNCONNECTED = Signal("unconnected")
"""The quote has nothing to do with the claim. It stands alone, and is a rule and not a fitted weight."""
_BY_CHANCE = 0.5
"""So that one common word in the quote, and none elsewhere, settles nothing."""
_MOST_OWN_TERMS = 2
_UNNEEDED = 0.5
_FAINT = 0.05


def relevance_signals(model: Entailer, reading: Reading, opinion: Opinion) -> list[Signal] | None:
    """None where there is no doubt: the quote convinces, and no other sentence is as like the claim."""
    if not reading.quoted or not reading.rest:
        return None
    if opinion.near.entailment >= CONVINCED and quote_share(reading) > 0.5:
        return None
    without = weakest_part(model, reading.rest, reading.claim)
    if without.entailment >= _UNNEEDED and _is_unconnected(model, reading):
        return [UNCONNECTED]
    return [
        Signal("near", log_odds(opinion.near)),
        Signal("without_quote", log_odds(without)),
        *overlap_signals(reading),
    ]


def overlap_signals(reading: Reading) -> list[Signal]:
    own = _shared_terms(reading) - terms(reading.rest)
    traced = trace_figures(reading)
    anchored = _has_figure_from_quote(traced)
    elsewhere = any(each.origin is Origin.ELSEWHERE for each in traced)
    return [
        Signal("quote_share", quote_share(reading)),
        Signal("terms_only_in_quote", min(len(own), _MOST_OWN_TERMS)),
        Signal("figure_in_quote", float(anchored)),
        Signal("figures_all_elsewhere", float(elsewhere and not anchored)),
    ]


def quote_share(reading: Reading) -> float:
    """The quote's hold on the claim's terms beside the best other sentence's: above 0.5 if it is better."""
    wanted = terms(reading.claim)
    shared = [wanted & terms(text) for text in (reading.passage, *sentences(reading.rest))]
    spread = Counter(term for each in shared for term in each)
    held, *rivals = (sum(1 / spread[term] for term in sorted(each)) for each in shared)
    return held / (held + max(rivals, default=0) + _BY_CHANCE)


def _is_unconnected(model: Entailer, reading: Reading) -> bool:
    """The quote has no word or figure of the claim's, and does not put it in other words either."""
    if _shared_terms(reading) - GENERIC_STEMS or _has_figure_from_quote(trace_figures(reading)):
        return False
    # Any quote at all may entail a claim so vague that it has no word in the source.
    is_vague = not terms(reading.claim) & terms(reading.source) - GENERIC_STEMS
    return is_vague or weakest_part(model, reading.passage, reading.claim).entailment < _FAINT


def _shared_terms(reading: Reading) -> frozenset[str]:
    return terms(reading.claim) & terms(reading.passage)


def _has_figure_from_quote(traced: list[Traced]) -> bool:
    return any(each.origin in (Origin.QUOTED, Origin.WORKED_OUT) for each in traced)
