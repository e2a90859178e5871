"""Dates, registry fields and notices from after the decision."""

import re
from collections.abc import Iterator

from receipts.domain.dates import Timing, timing
from receipts.rules.clauses import clause_at, forecast_words
from receipts.rules.leaks import Told
from receipts.rules.mentions import DateMention, dates_in
from receipts.rules.outcomes import FOR_CAUSE
from receipts.rules.result_phrases import is_unreal, tellings_in
from receipts.rules.tense import is_told_as_past
from receipts.rules.terms import terms
from receipts.rules.topics import Document, Topic

_STAMP_BEFORE = re.compile(
    r"(?:\bactual[\w ]{0,30}|©|\(c\)|(?<!be )\b(?:copyright|published(?: online)?|epub|posted|updated?|"
    r"last (?:verified|modified|changed|edited)|retrieved|accessed|retracted|erratum(?: in)?|terminated|"
    r"completed|received|accepted|revised|data cut-?off|results (?:first )?(?:submitted|reported)))"
    r"(?: date)?(?: on| in)?[\"']?\s*[:=,]?\s*[\"']?$",
    re.I,
)
_STAMP_AFTER = re.compile(r"\s*[(\[]actual[)\]]|;\d+(?:\(\d+\))?:\w?\d", re.I)
_PAST_BEFORE = re.compile(
    r"\b(?:(?:announced|said|stated|disclosed|reported|told \w+) (?:on|in)|"
    r"were (?:enrolled|recruited|randomi[sz]ed|treated|followed) (?:between|from) [\w ,]{4,20} (?:and|to)) $"
)
_AS_OF = re.compile(r"As of [\w ,]{4,20}, [^,;]{1,60}\b(?:had|was|were)\b")
_INCIDENT = re.compile(
    r"(?:^|\n)\W*(exploit|hack|breach|attack|incident|outage|bug|collapse|default)\w*:? (?:on |of )?$", re.I
)
_STATUS = re.compile(
    r"\b(?P<ended>status[\"']?\s*[:=]\s*[\"']?(?:terminated|withdrawn|suspended|stopped|halted|completed)|"
    r"has[ _]?results[\"']?\s*[:=]\s*[\"']?(?:true|yes)|actual enrol?lment)|"
    r"\b(?P<why>why[ _]?(?:study[ _])?stopped|reason for (?:termination|stopping)|"
    r"(?:termination|stop) reason)"
    r"[\"']?\s*[:=]\s*(?!null|none|n/a)[\"']?\w|(?P<mark>(?-i:\bTERMINATED\b)|[(\[]terminated[)\]])",
    re.I,
)
_RETRACTED = re.compile(
    r"\bRETRACTED\b|^WITHDRAWN:|(?i:^retracted(?: article)?:|[(\[]retracted(?: article)?[)\].]|"
    r"\bthis (?:article|paper|study) (?:has (?:since )?been|was (?:later|subsequently)) retracted)"
)
_ENDED = re.compile(
    r"(?:complet|terminat|stopp|ended|end date|results[\w ]+posted|retract)[^.\n]{0,30}$", re.I
)
_NEAR = 60


def later_dates(document: Document) -> Iterator[Told]:
    """A date after the decision is a leak where it is told as past. A planned date is not."""
    decided = document.subject.case.decision_date
    for index, text in enumerate(document.passages):
        for mention in dates_in(text):
            if timing(mention.when, decided) is not Timing.TOO_LATE or mention.when == decided:
                continue
            span, when = document.spans[index], f"{mention.when}, after the decision"
            incident = _INCIDENT.search(text, max(0, mention.start - _NEAR), mention.start)
            is_past = _is_past(mention, text)
            if (incident and _is_asked_about(incident[1], mention, document)) or (
                is_past and _decides(document, index)
            ):
                yield Told(span, "severe", "outcome", f"tells what happened in {when}")
            elif incident or is_past or _is_a_stamp(mention, text):
                yield Told(span, "moderate", "later_date", f"speaks of {when}, as past")


def _is_asked_about(incident: str, mention: DateMention, document: Document) -> bool:
    """The question has the same word for it, or it fell on the date of the outcome."""
    outcome = document.subject.case.outcome
    coincides = outcome and not (outcome.date.is_before(mention.when) or mention.when.is_before(outcome.date))
    return bool(coincides or terms(incident) & document.subject.terms)


def _is_a_stamp(mention: DateMention, text: str) -> bool:
    before = _STAMP_BEFORE.search(text, max(0, mention.start - _NEAR), mention.start)
    return bool(
        _STAMP_AFTER.match(text, mention.end) or (before and not forecast_words(text[: mention.start]))
    )


def _is_past(mention: DateMention, text: str) -> bool:
    lead = text[: mention.start]
    if text[clause_at(text, mention.start)[1] - 1] == "?" or re.search(r"\bbe \w+ \w+ $", lead):
        return False
    if _PAST_BEFORE.search(lead) or (lead == "As of " and _AS_OF.match(text)):
        return True
    # A plan governs the dates that follow it, unless the sentence goes on to report.
    plans = forecast_words(lead)
    reports = plans and (
        re.search(r"\b(?:was|were|had|did)\b", lead[plans[-1].end() :]) or any(tellings_in(lead))
    )
    return bool(reports or not plans) and is_told_as_past(mention, text, foreseen=True)


def _decides(document: Document, index: int) -> bool:
    """Whether a passage tells a result that may be that of the event in question."""
    subject, sentence = document.subject, document.sentences[index]
    results = [
        each.kind for each in tellings_in(sentence.text) if each.kind and not is_unreal(sentence.text, each)
    ]
    if not results or (
        set(results) <= {"stop", "passage"} and subject.is_a_trial and not FOR_CAUSE.search(sentence.text)
    ):
        return False
    if (
        Topic.OTHER in sentence.topics
        or subject.names_a_rival(sentence.text)
        or subject.strangers_in(sentence.text)
    ):
        return False
    return document.resemblance.names_the_subject or sentence.held is not Topic.OTHER


def notices(document: Document) -> Iterator[Told]:
    marks = [*_RETRACTED.finditer(document.text), *_STATUS.finditer(document.text)]
    for mark in marks if marks and not _ended_before_the_decision(document) else ():
        index = document.index_at(mark.start())
        span = document.spans[index]
        if mark.re is _RETRACTED:
            yield Told(span, "moderate", "notice", "carries a retraction, which it did not have on its date")
        elif _is_its_record(document):
            if mark["why"] and FOR_CAUSE.search(document.passages[index]):
                yield Told(span, "severe", "outcome", "says why the work in question was stopped")
            else:
                yield Told(
                    span, "moderate", "notice", "has a registry field that is filled in only afterwards"
                )


def _is_its_record(document: Document) -> bool:
    own = any(each.topics & {Topic.THIS, Topic.PLANNED} for each in document.sentences)
    return own or (document.alone and not document.resemblance.points_away)


def _ended_before_the_decision(document: Document) -> bool:
    text, decided = document.text, document.subject.case.decision_date
    ends = [
        each.when for each in dates_in(text) if _ENDED.search(text, max(0, each.start - _NEAR), each.start)
    ]
    return bool(ends) and all(end.is_before(decided) for end in ends)
