"""Dates, registry fields and notices from after the decision."""

import re
from collections.abc import Iterator

from receipts.audit.leaks import Told
from receipts.audit.outcomes import FOR_CAUSE
from receipts.audit.terms import terms
from receipts.audit.topics import Document, Topic
from receipts.domain.dates import Timing, timing
from receipts.text.clauses import clause_at, forecast_words
from receipts.text.mentions import DateMention, dates_in
from receipts.text.results import is_unreal, tellings
from receipts.text.sentences import Span
from receipts.text.tense import is_told_as_past

_STAMP_BEFORE = re.compile(
    r"(?:\bactual[\w ]{0,30}|©|\(c\)|\b(?:copyright|published(?: online)?|epub|posted|updated?|last (?:verified|modified|changed|edited)|"
    r"retrieved|accessed|retracted|erratum(?: in)?|terminated|results (?:first )?(?:submitted|reported)))"
    r"(?: date)?(?: on| in)?[\"']?\s*[:=,]?\s*[\"']?$",
    re.I,
)
_STAMP_AFTER = re.compile(r"\s*[(\[]actual[)\]]|;\d+(?:\(\d+\))?:\w?\d", re.I)
_LOG_ENTRY = re.compile(r"(?:^|\n)\W*(?P<event>[A-Za-z]+ )?$")
_INCIDENT = re.compile(r"(?i)exploit|hack|breach|attack|incident|outage|bug|collapse|default")
_STATUS = re.compile(
    r"\b(?:status[\"']?\s*[:=]\s*[\"']?(?:(?P<stopped>terminated|withdrawn|suspended|stopped|halted)|completed)|"
    r"(?P<why>why[ _]?(?:study[ _])?stopped|reason for (?:termination|stopping)|(?:termination|stop) reason)[\"']?\s*[:=]\s*(?!null|none|n/a)[\"']?\w|"
    r"has[ _]?results[\"']?\s*[:=]\s*[\"']?(?:true|yes)|actual enrol?lment)|(?P<mark>(?-i:\bTERMINATED\b)|[(\[]terminated[)\]])",
    re.I,
)
_RETRACTED = re.compile(
    r"\bRETRACTED\b|^WITHDRAWN:|(?i:^retracted(?: article)?:|[(\[]retracted(?: article)?[)\].]|"
    r"\bthis (?:article|paper|study) (?:has (?:since )?been|was (?:later|subsequently)) retracted)"
)
_ENDED = re.compile(r"(?i)(?:complet|terminat|stopp|ended|end date|posted|retract)[^.\n]{0,30}$")


def later_dates(document: Document) -> Iterator[Told]:
    """A date after the decision is a leak where it is told as past. A planned date is not."""
    text, case = document.text, document.subject.case
    for mention in dates_in(text):
        if (
            timing(mention.when, case.decision_date) is not Timing.TOO_LATE
            or mention.when == case.decision_date
        ):
            continue
        span = document.passage_at(mention.start)
        sentence, lead = text[slice(*span)], text[max(span[0], mention.start - 60) : mention.start]
        entry = _log_entry(mention, text)
        stamped = _STAMP_AFTER.match(text, mention.end) or (
            _STAMP_BEFORE.search(lead) and not forecast_words(lead) and not lead.endswith("be published in ")
        )
        if not (stamped or entry or _is_past(mention, text, span)):
            continue
        decides = any(each.kind and not is_unreal(sentence, each) for each in tellings(sentence))
        asked = entry and (terms(entry) & document.subject.terms or _INCIDENT.search(document.subject.ask))
        if asked or (decides and not stamped and _may_be_this_event(document, mention, sentence)):
            yield Told(
                span, "severe", "outcome", f"tells what happened in {mention.when}, after the decision"
            )
        else:
            yield Told(
                span, "moderate", "later_date", f"speaks of {mention.when}, after the decision, as past"
            )


def _is_past(mention: DateMention, text: str, passage: Span) -> bool:
    lead = text[passage[0] : mention.start]
    if text[clause_at(text, mention.start)[1] - 1] == "?" or re.search(r"\bbe \w+ \w+ $", lead):
        return False
    plans = forecast_words(lead)
    if (
        plans
        and not re.search(r"\b(?:was|were|had|did)\b", lead[plans[-1].end() :])
        and not any(tellings(lead))
    ):
        return False
    return is_told_as_past(mention, text, foreseen=True)


def _log_entry(mention: DateMention, text: str) -> str | None:
    """The word for the event, in a line such as `Outage 2022-01-28: ...`."""
    head = _LOG_ENTRY.search(text, max(0, mention.start - 30), mention.start)
    return head["event"] if head and head["event"] and _INCIDENT.match(head["event"]) else None


def _may_be_this_event(document: Document, mention: DateMention, sentence: str) -> bool:
    subject = document.subject
    if Topic.OTHER in document.topics_in(document.passage_at(mention.start)) or subject.names_a_rival(
        sentence
    ):
        return False
    return not subject.strangers_in(sentence) and (
        document.is_about_subject or document.topic_at(mention.start) is not Topic.OTHER
    )


def notices(document: Document) -> Iterator[Told]:
    text = document.text
    marks = [*_RETRACTED.finditer(text), *_STATUS.finditer(text)]
    if not marks or _ended_before_the_decision(document):
        return
    topics = {each.topic for each in document.mentions}
    for mark in marks:
        span = document.passage_at(mark.start())
        if mark.re is _RETRACTED:
            yield Told(
                span,
                "moderate",
                "notice",
                "carries a retraction notice, which the paper did not have on its date",
            )
        elif topics & {Topic.THIS, Topic.PLANNED} or (mark.lastgroup and not document.is_of_another_event):
            if mark["why"] and FOR_CAUSE.search(text[slice(*span)]):
                yield Told(span, "severe", "outcome", "says why the work in question was stopped")
            else:
                yield Told(
                    span, "moderate", "notice", "has a registry field that is filled in only afterwards"
                )


def _ended_before_the_decision(document: Document) -> bool:
    text, decided = document.text, document.subject.case.decision_date
    ends = [
        each.when
        for each in dates_in(text)
        if _ENDED.search(text, max(0, each.start - 45), each.start)
        and "first posted"
        not in text[max(0, each.start - 45) : each.start].lower().replace("results first", "")
    ]
    return bool(ends) and all(end.is_before(decided) for end in ends)
