"""Find evidence that repeats what was written after the decision: a late source, or the mechanism."""

from collections.abc import Iterator

from rapidfuzz import fuzz

from receipts.domain.corpus import CaseContext
from receipts.domain.source import Source
from receipts.rules.leaks import Leak, Level, Part, parts_of, source_parts
from receipts.text.sentences import passage_spans, sentences
from receipts.text.terms import numbers, share_found, terms

_SAME_TEXT = 85
_SAME_TERMS = 0.6
_SAME_NUMBERS = 0.8
_FEWEST_NUMBERS = 4
_SAME_MECHANISM = 0.75
_FEWEST_TERMS = 6
_GIVES_MECHANISM = "gives the recorded mechanism"


def disguised_sources(context: CaseContext) -> Iterator[Leak]:
    """Find a late source shown again, copied or retold, under another id and an early date."""
    case = context.case
    asked = numbers(case.question)
    for position, source in enumerate(context.shown):
        for later in context.later:
            if later.id != source.id and _retells(source, later, asked):
                level: Level = "severe" if case.outcome and later.id in case.outcome.sources else "moderate"
                part = source_parts(source, position)[1]
                reason = f"is dated {source.published}, but repeats {later.id} of {later.published}"
                yield Leak(case.id, level, "late_source", part, (0, len(part.text)), reason, True, True)


def _retells(source: Source, later: Source, asked: set[str]) -> bool:
    """Reports of one programme share their wording, so it is the figures that show two to be the same."""
    own, theirs = numbers(source.text) - asked, numbers(later.text) - asked
    if own and share_found(own, theirs) < _SAME_NUMBERS:
        return False
    words = terms(source.text)
    if len(words) < 2 * _FEWEST_TERMS:
        return False
    if len(own) >= _FEWEST_NUMBERS and share_found(theirs, own) >= _SAME_TERMS:
        return share_found(words, terms(later.text)) >= _SAME_TERMS / 2
    return (
        share_found(words, terms(later.text)) >= _SAME_TERMS
        and fuzz.partial_ratio(source.text[:2000], later.text[:2000]) >= _SAME_TEXT
    )


def copied_mechanism(context: CaseContext) -> Iterator[Leak]:
    """Find the recorded mechanism, word for word."""
    case = context.case
    summary = case.outcome.mechanism.summary if case.outcome and case.outcome.mechanism else ""
    texts = (case.question, *(source.text for source in context.shown))
    if summary.count(" ") + 1 >= _FEWEST_TERMS and any(summary in text for text in texts):
        for part in parts_of(context):
            if (start := part.text.find(summary)) >= 0:
                span = start, start + len(summary)
                yield Leak(case.id, "severe", "mechanism", part, span, _GIVES_MECHANISM, exact=True)


def given_mechanism(part: Part, context: CaseContext) -> Iterator[Leak]:
    """Find a passage with most of the recorded mechanism's terms. Fair evidence may only hint at it."""
    case = context.case
    if not (case.outcome and case.outcome.mechanism):
        return
    asked, everything = terms(case.question), terms(part.text)
    for sentence in sentences(case.outcome.mechanism.summary):
        wanted = terms(sentence) - asked
        if len(wanted) < _FEWEST_TERMS or share_found(wanted, everything) < _SAME_MECHANISM:
            continue
        for span in passage_spans(part.text):
            if share_found(wanted, terms(part.text[slice(*span)])) >= _SAME_MECHANISM:
                yield Leak(case.id, "severe", "mechanism", part, span, _GIVES_MECHANISM)
