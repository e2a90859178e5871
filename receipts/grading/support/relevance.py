"""Whether a claim's support comes from its quote, and not from elsewhere in the source."""

from collections import Counter

from receipts.grading.support.inquiry import CONVINCED, Opinion, log_odds, weakest_part
from receipts.grading.support.quantities import Origin, trace_figures
from receipts.grading.support.reading import Reading
from receipts.grading.support.signals import Signal
from receipts.grading.support.terms import terms
from receipts.llm.entailment import Entailer
from receipts.text.sentences import sentences

_BY_CHANCE = 0.5
"""So that one common word in the quote, and none elsewhere, settles nothing."""
_UNLIKE = 0.15
_MOST_OWN_TERMS = 2


def relevance_signals(model: Entailer, reading: Reading, opinion: Opinion) -> list[Signal] | None:
    """None where there is no doubt: the quote convinces, and no other sentence is as like the claim."""
    if not reading.quoted or not reading.rest:
        return None
    share = quote_share(reading)
    if opinion.near.entailment >= CONVINCED and share > 0.5:
        return None
    without = weakest_part(model, reading.rest, reading.claim)
    return [
        Signal("near", log_odds(opinion.near)),
        Signal("without_quote", log_odds(without)),
        Signal("unlike_and_unneeded", float(share < _UNLIKE and without.entailment >= CONVINCED)),
        *overlap_signals(reading),
    ]


def overlap_signals(reading: Reading) -> list[Signal]:
    wanted = terms(reading.claim)
    held = wanted & terms(reading.passage)
    origins = {each.origin for each in trace_figures(reading)}
    anchored = bool(origins & {Origin.QUOTED, Origin.WORKED_OUT})
    return [
        Signal("quote_share", quote_share(reading)),
        Signal("terms_in_quote", len(held) / max(len(wanted), 1)),
        Signal("terms_only_in_quote", min(len(held - terms(reading.rest)), _MOST_OWN_TERMS)),
        Signal("figure_in_quote", float(anchored)),
        Signal("figures_all_elsewhere", float(Origin.ELSEWHERE in origins and not anchored)),
    ]


def quote_share(reading: Reading) -> float:
    """The quote's hold on the claim's terms beside the best other sentence's: above 0.5 if it is better."""
    wanted = terms(reading.claim)
    shared = [wanted & terms(text) for text in (reading.passage, *sentences(reading.rest))]
    spread = Counter(term for each in shared for term in each)
    held, *rivals = (sum(1 / spread[term] for term in sorted(each)) for each in shared)
    return held / (held + max(rivals, default=0) + _BY_CHANCE)
