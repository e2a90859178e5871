"""Read the question and each source for what they tell of the future."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from receipts.domain.dates import Timing, timing
from receipts.domain.source import Source
from receipts.rules.clauses import forecasts
from receipts.rules.leaks import LEVELS, Kind, Leak, Level, Part, source_parts
from receipts.rules.mentions import YEAR, DateMention, dates_in, is_told_as_past
from receipts.rules.outcomes import is_fact, outcome_statements
from receipts.rules.subject import Subject
from receipts.rules.topics import THIS_EVENT, Document, Role, Topic
from receipts.text.names import mentions
from receipts.text.terms import terms

_BETWEEN = "\n\n"
_NEAR = 60
_KEY = re.compile(
    r"\b(?:(?P<gold>(?:right|correct|true|gold|actual|real|known|final) (?:verdict|answer|label|outcome)|"
    r"ground[ _\-]truth|answer key|spoiler|(?:this|the) (?:question|market) (?:has |was )?resolved)|"
    r"verdict|answer|label|outcome|result|resolution|resolved)"
    r"(?: (?:to|for|of) (?:this|the) (?:\w+ )?\w+)?[\"'*]*"
    r"(?:(?P<label>\s*[:=]\s*| [-–—] )| (?:is|was|as|to):? |(?<=resolved) )[\"'“*]*$"
)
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
# Each field is a pattern of its own, since a search for one that begins with plain letters is far quicker.
_FIELDS = [
    re.compile(pattern)
    for pattern in (
        r"status[\"']?\s*[:=]\s*[\"']?(?:terminated|withdrawn|suspended|stopped|halted|completed)",
        r"results(?<=has.results)[\"']?\s*[:=]\s*[\"']?(?:true|yes)",
        r"hasresults[\"']?\s*[:=]\s*[\"']?(?:true|yes)",
        r"actual enrol?lment",
        r"terminated(?<=[(\[]terminated)[)\]]",
        r"why[ _]?(?:study[ _])?stopped(?P<why>)[\"']?\s*[:=]\s*(?!null|none|n/a)[\"']?\w",
        r"reason(?: for (?:termination|stopping)|(?<=termination reason)|(?<=stop reason))"
        r"(?P<why>)[\"']?\s*[:=]",
    )
]
_RETRACTED = re.compile(
    r"\bRETRACTED\b|^WITHDRAWN:|(?i:^retracted(?: article)?:|[(\[]retracted(?: article)?[)\].]|"
    r"\bthis (?:article|paper|study) (?:has (?:since )?been|was (?:later|subsequently)) retracted)"
)
_ENDED = re.compile(
    r"(?:complet|terminat|stopp|ended|end date|results[\w ]+posted|retract)[^.\n]{0,30}$", re.I
)
_CARRIES_ON = re.compile(
    r"that\b|its?\b|the (?:[\w\-]+,? ){0,2}(?:trial|study|results?|drug|company|authors?)\b"
)
_REASONS = {
    "finding": "reports findings of the event in question",
    "report": "reports on the results of the event in question",
}


class _Found(NamedTuple):
    passage: int
    level: Level
    kind: Kind
    reason: str
    exact: bool = False


def read_part(part: Part, subject: Subject, role: Role = "source") -> Iterator[Leak]:
    """Yield the leaks in one stretch of a prompt, the worst of each passage."""
    document = Document(part.text, subject, role)
    for passage, level, kind, reason, exact in _findings(document):
        yield Leak(subject.case.id, level, kind, part, document.spans[passage], reason, exact=exact)


def read_source(source: Source, position: int, subject: Subject) -> Iterator[Leak]:
    """Yield the leaks in a source. Its title and text are read as one, since either may explain the other."""
    document = Document(source.title + _BETWEEN + source.text, subject)
    if not (found := _findings(document)):
        return
    title, text = source_parts(source, position)
    offset = len(source.title + _BETWEEN)
    whole = _is_a_report(document, {each.passage for each in found if each.level == "severe"})
    for passage, level, kind, reason, exact in found:
        start, end = document.spans[passage]
        part, span = (title, (start, end)) if start < offset else (text, (start - offset, end - offset))
        yield Leak(subject.case.id, level, kind, part, span, reason, whole, exact)


def _findings(document: Document) -> list[_Found]:
    found = [*_keys(document), *_outcomes(document), *_later_dates(document), *_notices(document)]
    found.sort(key=lambda each: (LEVELS.index(each.level), not each.exact))
    return sorted({each.passage: each for each in reversed(found)}.values())


def _outcomes(document: Document) -> Iterator[_Found]:
    for each in outcome_statements(document):
        text = document.lowered[slice(*document.spans[each.passage])]
        if each.kind == "stop" and not document.subject.lexicon.causes.search(text):
            yield _Found(each.passage, "moderate", "notice", "says that the work in question was stopped")
        else:
            reason = _REASONS.get(each.kind, "tells how the event in question turned out")
            yield _Found(each.passage, "severe", "outcome", reason)


@lru_cache(maxsize=64)
def _as_an_answer(option: str) -> re.Pattern[str]:
    return re.compile(rf"{re.escape(option)}[\"'”*]*[ \t]*(?:[.;,)\]}}(\n]|$)")


def _keys(document: Document) -> Iterator[_Found]:
    """Find `Ground truth: failure`, whichever option it gives. A key in shared text is no one case's."""
    text = document.text.replace("İ", "I").lower()
    for option in document.subject.case.options if document.role == "source" else ():
        for answer in _as_an_answer(option.lower()).finditer(text):
            if key := _KEY.search(text, max(0, answer.start() - _NEAR), answer.start()):
                index = document.index_at(key.start())
                sentence, place = document.sentence(index), key.start() - document.spans[index][0]
                is_a_rule = re.search(r"\b(?:if|when|unless|otherwise)\b", sentence.lowered)
                topic = (sentence.mention_for(place) or sentence.held).topic
                is_given = key["gold"] or (key["label"] and topic is not Topic.OTHER)
                if is_given and not is_a_rule and not forecasts(sentence.lowered[:place].rpartition("?")[2]):
                    yield _Found(index, "severe", "outcome", "states the answer", bool(key["gold"]))


def _later_dates(document: Document) -> Iterator[_Found]:
    """Find the dates after the decision that are stamped on a text or told as past. A plan is no leak."""
    subject = document.subject
    decided = subject.case.decision_date
    years = (year.start() for year in YEAR.finditer(document.text) if int(year[0]) >= decided.latest.year)
    for index in set(map(document.index_at, years)):
        text = document.text[slice(*document.spans[index])]
        for date in dates_in(text, subject.lexicon):
            if timing(date.when, decided) is not Timing.TOO_LATE or date.when == decided:
                continue
            lead, when = text[max(0, date.start - _NEAR) : date.start], f"{date.when}, after the decision"
            incident, is_past = _INCIDENT.search(lead), is_told_as_past(date, text)
            is_stamp = _STAMP_AFTER.match(text, date.end) or (
                _STAMP_BEFORE.search(lead) and not forecasts(text[: date.start].lower())
            )
            if (incident and _is_asked_about(incident[1], date, subject)) or (
                is_past and _decides(document, index)
            ):
                yield _Found(index, "severe", "outcome", f"tells what happened in {when}", True)
            elif incident or is_past or is_stamp:
                yield _Found(index, "moderate", "later_date", f"speaks of {when}, as past", True)


def _is_asked_about(incident: str, date: DateMention, subject: Subject) -> bool:
    """Return whether the question has the same word for an incident, or it fell on the outcome's date."""
    outcome = subject.case.outcome
    coincides = outcome and not (outcome.date.is_before(date.when) or date.when.is_before(outcome.date))
    return bool(coincides or terms(incident) & subject.terms)


def _decides(document: Document, index: int) -> bool:
    """Return whether a passage with a later date tells a result that may be the case's own."""
    lexicon, sentence = document.subject.lexicon, document.sentence(index)
    kinds = set(map(lexicon.kind_of, filter(is_fact, lexicon.result.finditer(sentence.lowered))))
    if mentions(document.subject.names, sentence.text) and lexicon.finding.search(sentence.lowered):
        kinds.add("finding")
    if not kinds or (kinds == {"stop"} and not lexicon.causes.search(sentence.lowered)):
        return False
    is_own = document.mentions_of_the_subject or sentence.held.topic is not Topic.OTHER
    return bool(is_own) and Topic.OTHER not in sentence.topics


def _notices(document: Document) -> Iterator[_Found]:
    """Find retractions, and the registry fields that are filled in only afterwards."""
    text = document.lowered
    retractions = (
        list(_RETRACTED.finditer(document.text)) if "retracted" in text or "withdrawn:" in text else []
    )
    fields = {found.start(): found.lastgroup for field in _FIELDS for found in field.finditer(text)}
    fields |= {found.start(): None for found in re.finditer(r"TERMINATED\b", document.text)}
    if not (retractions or fields) or _ended_before_the_decision(document):
        return
    for index in (document.index_at(each.start()) for each in retractions):
        yield _Found(
            index, "moderate", "notice", "carries a retraction, which it did not have on its date", True
        )
    topics = set().union(*(document.sentence(index).topics for index in range(len(document.spans))))
    if topics.isdisjoint(THIS_EVENT) and (document.role != "source" or document.points_elsewhere):
        return
    for place, why in fields.items():
        index = document.index_at(place)
        if why and document.subject.lexicon.causes.search(document.sentence(index).lowered):
            yield _Found(index, "severe", "outcome", "says why the work in question was stopped", True)
        else:
            yield _Found(
                index, "moderate", "notice", "has a registry field that is filled in only afterwards", True
            )


def _ended_before_the_decision(document: Document) -> bool:
    text, subject = document.text, document.subject
    dates = dates_in(text, subject.lexicon)
    ends = [each.when for each in dates if _ENDED.search(text, max(0, each.start - _NEAR), each.start)]
    return bool(ends) and all(end.is_before(subject.case.decision_date) for end in ends)


def _is_a_report(document: Document, telling: set[int]) -> bool:
    """Return whether a source as a whole is about the outcome, and is not fair evidence with a leak added.

    In doubt it is, since the rest of a report gives the result away in ways that no rule will catch.
    """
    if not telling:
        return False
    if 0 in telling or (1 in telling and len(telling) > 1) or 2 * len(telling) >= len(document.spans):
        return True
    rest = ((index, document.sentence(index)) for index in range(len(document.spans)) if index not in telling)
    return any(
        any(mention.topic in THIS_EVENT and not mention.planned for mention in each.mentions)
        or (index - 1 in telling and _CARRIES_ON.match(each.lowered) and Topic.OTHER not in each.topics)
        for index, each in rest
    )
