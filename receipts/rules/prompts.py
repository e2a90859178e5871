"""Find what the question and each source tell of the future, or repeat from later sources."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from rapidfuzz import fuzz

from receipts.domain.corpus import CaseContext, Source
from receipts.domain.dates import Timing, timing
from receipts.rules.grammar import YEAR, dates_in, forecasts, is_told_as_past
from receipts.rules.leaks import LEVELS, Kind, Leak, Level, Part, parts_of, source_parts
from receipts.rules.outcomes import facts, outcome_in
from receipts.rules.subject import Subject
from receipts.rules.topics import THIS_EVENT, Document, Role, Sentence
from receipts.rules.vocabulary import any_of, starts
from receipts.text.words import numbers, passage_spans, sentences, share_found, terms

_BETWEEN = "\n\n"
_NEAR = 60
_SAME_TEXT = 85
_SAME_TERMS = 0.6
_SAME_NUMBERS = 0.8
_FEWEST_NUMBERS = 4
_SAME_MECHANISM = 0.75
_FEWEST_TERMS = 6
_GIVES_MECHANISM = "gives the recorded mechanism"
_KEY = re.compile(
    r"\b(?:(?P<gold>(?:right|correct|true|gold|actual|real|known|final) (?:verdict|answer|label|outcome)|"
    r"ground[ _\-]truth|answer key|spoiler|(?:this|the) (?:question|market) (?:has |was )?resolved)|"
    r"verdict|answer|label|outcome|result|resolution|resolved)"
    r"(?: (?:to|for|of) (?:this|the) (?:\w+ )?\w+)?[\"'*]*"
    r"(?:(?P<label>\s*[:=]\s*| [-–—] )| (?:is|was|as|to):? |(?<=resolved) )[\"'“*]*$"
)
_KEY_LABELS = ("verdict", "answer", "label")
_STAMP_BEFORE = re.compile(
    r"(?:\bactual[\w ]{0,30}|©|\(c\)|(?<!be )\b(?:copyright|published(?: online)?|epub|posted|updated?|"
    r"last (?:verified|modified|changed|edited)|retrieved|accessed|retracted|erratum(?: in)?|terminated|"
    r"completed|received|accepted|revised|data cut-?off|results (?:first )?(?:submitted|reported)))"
    r"(?: date)?(?: on| in)?[\"']?\s*[:=,]?\s*[\"']?$",
    re.I,
)
_STAMP_AFTER = re.compile(r"\s*[(\[]actual[)\]]|;\d+(?:\(\d+\))?:\w?\d", re.I)
_INCIDENT = re.compile(
    r"(?:^|\n)\W*(exploit|hack|breach|attack|incident|outage|bug|collapse|default)\w*:? (?:on |of )?$", re.I
)
_IS = r"[\"']?\s*[:=]\s*[\"']?"
_FIELDS = {
    rf"status{_IS}(?:terminated|withdrawn|suspended|stopped|halted|completed)": False,
    rf"has.?results{_IS}(?:true|yes)": False,
    r"actual enrol?lment": False,
    r"terminated(?<=[(\[]terminated)[)\]]": False,
    r"why[ _]?(?:study[ _])?stopped[\"']?\s*[:=]\s*(?!null|none|n/a)[\"']?\w": True,
    rf"reason(?: for (?:termination|stopping)|(?<=termination reason)|(?<=stop reason)){_IS}": True,
}
"""The registry fields that are filled in only afterwards, and whether each gives the reason for a stop."""
_RETRACTED = re.compile(
    r"\bRETRACTED\b|^WITHDRAWN:|(?i:^retracted(?: article)?:|[(\[]retracted(?: article)?[)\].]|"
    r"\bthis (?:article|paper|study) (?:has (?:since )?been|was (?:later|subsequently)) retracted)"
)
_ENDED = re.compile(r"(?i:complet|terminat|stopp|ended|end date|results[\w ]+posted|retract)[^.\n]{0,30}$")
_CARRIES_ON = any_of(r"that, its?, the (?:[\w\-]+,? ){0,2}(?:trial|study|results?|drug|company|authors?)")
_REASONS = {
    "finding": "reports findings of the event in question",
    "report": "reports on the results of the event in question",
}


class _Found(NamedTuple):
    sentence: Sentence
    level: Level
    kind: Kind
    reason: str
    exact: bool = True


def read_part(part: Part, subject: Subject, role: Role = "source") -> Iterator[Leak]:
    """Yield the leaks in one stretch of a prompt, the worst of each passage."""
    for sentence, level, kind, reason, exact in _findings(Document(part.text, subject, role)):
        yield Leak(subject.case.id, level, kind, part, sentence.span, reason, exact=exact)


def read_source(source: Source, position: int, subject: Subject) -> Iterator[Leak]:
    """Yield the leaks in a source. Its title and text are read as one, since either may explain the other."""
    document, offset = Document(source.title + _BETWEEN + source.text, subject), len(source.title + _BETWEEN)
    found, (title, text) = _findings(document), source_parts(source, position)
    whole = _is_a_report(document, {each.sentence.index for each in found if each.level == "severe"})
    for sentence, level, kind, reason, exact in found:
        start, end = sentence.span
        part, span = (title, (start, end)) if start < offset else (text, (start - offset, end - offset))
        yield Leak(subject.case.id, level, kind, part, span, reason, whole, exact)


def _findings(document: Document) -> list[_Found]:
    """Return the worst finding of each sentence, in the order of the text."""
    found = [*_keys(document), *_outcomes(document), *_later_dates(document), *_notices(document)]
    found.sort(key=lambda each: (each.sentence.index, LEVELS.index(each.level), not each.exact))
    return [next(group) for _, group in groupby(found, key=lambda each: each.sentence)]


def _outcomes(document: Document) -> Iterator[_Found]:
    for sentence in document.sentences:
        told = outcome_in(sentence)
        if told and told.kind == "stop" and not sentence.lexicon.causes.search(sentence.lowered):
            yield _Found(sentence, "moderate", "notice", "says that the work in question was stopped", False)
        elif told:
            reason = _REASONS.get(told.kind, "tells how the event in question turned out")
            yield _Found(sentence, "severe", "outcome", reason, False)


def _keys(document: Document) -> Iterator[_Found]:
    """Find `Ground truth: failure`, whichever option it gives. A key in shared text is no one case's."""
    text = document.text.replace("İ", "I").lower()
    for option in document.subject.case.options if document.role == "source" else ():
        for answer in re.finditer(rf"{re.escape(option.lower())}[\"'”*]*[ \t]*(?:[.;,)\]}}(\n]|$)", text):
            if key := _KEY.search(text, max(0, answer.start() - _NEAR), answer.start()):
                sentence = document.sentence_at(key.start())
                place = key.start() - sentence.span[0]
                is_a_rule = re.search(r"\b(?:if|when|unless|otherwise)\b", sentence.lowered)
                topic = (sentence.mention_for(place) or sentence.held).topic
                # An earlier event has an outcome too, but "Verdict: yes" is a key whatever came before.
                is_own = topic != "other" or (not place and key[0].startswith(_KEY_LABELS))
                is_given = key["gold"] or (key["label"] and is_own)
                if is_given and not is_a_rule and not forecasts(sentence.lowered[:place].rpartition("?")[2]):
                    yield _Found(sentence, "severe", "outcome", "states the answer", bool(key["gold"]))


def _later_dates(document: Document) -> Iterator[_Found]:
    """Find the dates after the decision that are stamped on a text or told as past. A plan is no leak."""
    case = document.subject.case
    decided, ended = case.decision_date, case.outcome.date if case.outcome else None
    years = (year.start() for year in YEAR.finditer(document.text) if int(year[0]) >= decided.latest.year)
    for sentence in set(map(document.sentence_at, years)):
        text = sentence.text
        for date in dates_in(text, sentence.lexicon):
            if timing(date.when, decided) is not Timing.TOO_LATE or date.when == decided:
                continue
            lead, when = text[max(0, date.start - _NEAR) : date.start], f"{date.when}, after the decision"
            incident, is_past = _INCIDENT.search(lead), is_told_as_past(date, text)
            coincides = ended and not (ended.is_before(date.when) or date.when.is_before(ended))
            is_asked = incident and (coincides or terms(incident[1]) & document.subject.terms)
            is_stamp = _STAMP_BEFORE.search(lead) and not forecasts(text[: date.start].lower())
            if is_asked or (is_past and _decides(sentence)):
                yield _Found(sentence, "severe", "outcome", f"tells what happened in {when}")
            elif incident or is_past or is_stamp or _STAMP_AFTER.match(text, date.end):
                yield _Found(sentence, "moderate", "later_date", f"speaks of {when}, as past")


def _decides(sentence: Sentence) -> bool:
    """Return whether a sentence with a later date tells a result that may be the case's own."""
    lexicon, text = sentence.lexicon, sentence.lowered
    kinds = set(map(lexicon.kind_of, facts(lexicon.result, text)))
    has_result = kinds - {"stop"} or (kinds and lexicon.causes.search(text))
    if not (has_result or (sentence.names_the_subject and lexicon.finding.search(text))):
        return False
    is_own = sentence.document.mentions_of_the_subject or sentence.held.topic != "other"
    return bool(is_own) and not sentence.mentions_another


def _notices(document: Document) -> Iterator[_Found]:
    """Find retractions, and the registry fields that are filled in only afterwards."""
    text = document.lowered
    retractions = starts(_RETRACTED, document.text) if "retracted" in text or "withdrawn:" in text else []
    fields = {found.start(): why for field, why in _FIELDS.items() for found in re.finditer(field, text)}
    fields |= {found.start(): False for found in re.finditer(r"TERMINATED\b", document.text)}
    dates = dates_in(document.text, document.subject.lexicon) if retractions or fields else []
    ends = [when for when, start, _ in dates if _ENDED.search(document.text, max(0, start - _NEAR), start)]
    had_ended = ends and all(end.is_before(document.subject.case.decision_date) for end in ends)
    if had_ended or not (retractions or fields):
        return
    for sentence in map(document.sentence_at, retractions):
        reason = "carries a retraction, which it did not have on its date"
        yield _Found(sentence, "moderate", "notice", reason)
    is_own = any(each.topic in THIS_EVENT for sentence in document.sentences for each in sentence.mentions)
    if not is_own and (document.role != "source" or document.points_elsewhere):
        return
    for place, why in fields.items():
        sentence = document.sentence_at(place)
        if why and sentence.lexicon.causes.search(sentence.lowered):
            yield _Found(sentence, "severe", "outcome", "says why the work in question was stopped")
        else:
            reason = "has a registry field that is filled in only afterwards"
            yield _Found(sentence, "moderate", "notice", reason)


def _is_a_report(document: Document, telling: set[int]) -> bool:
    """Return whether a source as a whole is about the outcome, and is not fair evidence with a leak added.

    In doubt it is, since the rest of a report gives the result away in ways that no rule will catch.
    """
    if not telling:
        return False
    if 0 in telling or (1 in telling and len(telling) > 1) or 2 * len(telling) >= len(document.sentences):
        return True
    return any(
        any(mention.reports_this_event for mention in each.mentions)
        or (each.index - 1 in telling and _CARRIES_ON.match(each.lowered) and not each.mentions_another)
        for each in document.sentences
        if each.index not in telling
    )


def disguised_sources(context: CaseContext) -> Iterator[Leak]:
    """Find a late source shown again, copied or retold, under another id and an early date."""
    case, asked = context.case, numbers(context.case.question)
    for position, source in enumerate(context.shown):
        for later in context.later:
            if later.id != source.id and _retells(source, later, asked):
                level: Level = "severe" if case.outcome and later.id in case.outcome.sources else "moderate"
                part = source_parts(source, position)[1]
                reason = f"is dated {source.published}, but repeats {later.id} of {later.published}"
                yield Leak(case.id, level, "late_source", part, (0, len(part.text)), reason, True, True)


def _retells(source: Source, later: Source, asked: set[str]) -> bool:
    """Return whether two sources are one. Figures decide, since related reports share their wording."""
    own, theirs = numbers(source.text) - asked, numbers(later.text) - asked
    if own and share_found(own, theirs) < _SAME_NUMBERS:
        return False
    words = terms(source.text)
    shared = share_found(words, terms(later.text)) if len(words) >= 2 * _FEWEST_TERMS else 0
    if len(own) >= _FEWEST_NUMBERS and share_found(theirs, own) >= _SAME_TERMS:
        return shared >= _SAME_TERMS / 2
    return shared >= _SAME_TERMS and fuzz.partial_ratio(source.text[:2000], later.text[:2000]) >= _SAME_TEXT


def copied_mechanism(context: CaseContext) -> Iterator[Leak]:
    """Find the recorded mechanism, word for word."""
    case = context.case
    summary = case.outcome.mechanism.summary if case.outcome and case.outcome.mechanism else ""
    for part in parts_of(context) if len(summary.split()) >= _FEWEST_TERMS else ():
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
