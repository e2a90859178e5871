"""Find where a text, be it a source or an answer, tells how the event in question turned out.

No rule reads the verdict. One that did would strip only the passages that agree with it, and what was
left would point the other way.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from receipts.rules.clauses import after_forecast, clause_at, forecasts, is_conditional, is_past, lead_to
from receipts.rules.topics import THIS_EVENT, Document, Topic
from receipts.text.names import mentions
from receipts.text.sentences import Span
from receipts.text.terms import share_found, stem, terms

Basis = Literal["name", "restated", "likeness", "afterwards", "unnamed", "follows_another"]
"""Why a result is taken for that of the event in question, from the strongest reason to the weakest."""

PRESENT_VERB = re.compile(r"(?!was|has)\w+s\b")
_NOT_A_VERB = re.compile(
    r"\b(?:an?|the|of|be|being|is|are|for|to have|(?:would|could|might|may|will) (?:\w+ )?have|"
    r"(?:will|should|would(?! later| go)|may|might|can|must|(?<!on )to)(?: not| still| also| again)?|"
    r"who(?: ha\w+)?|whom|(?:an?|the|same) (?:[\w\-]+ ){1,3}(?<!fact )(?<!is )that) (?:\w+ly |later )?$"
)
_AFTERWARDS = re.compile(
    r"\b(?:(?:went|gone|would go) on|later|eventually|ultimately|subsequently|in the end|ha(?:s|ve) since|"
    r"turned out|ended up|in fact|in reality|indeed)\b"
)
_ENDING = re.compile(r"failure|success|setback|disappointment|failed|negative|positive")
_REPORT = re.compile(
    rf"(?:{_ENDING.pattern}|results|findings|lessons|outcomes|(?:final|post.hoc|secondary) analysis)"
)
_REPORT_OF = re.compile(
    rf"\b(?:{_REPORT.pattern}(?<!ed|ve) (?:of|from|in) (?:[\w\-]+ ){{0,5}}|"
    r"the (?:failed|negative|positive) )$"
)
_ITS_REPORT = re.compile(rf"\S+ (?:[\w\-]+ ){{0,2}}?(?!outcomes){_REPORT.pattern}\b")
_NOT_YET = re.compile(r"\b(?:no|not|until|before|once|when|yet|\d{4})\b|\?")
_PURPOSE = re.compile(r"\b(?:whether|hypothes\w+|to (?:detect|test|show|assess))\b")
_PRESENT = {"won": "win", "lost": "lose", "met": "meet", "fell": "fall", "rose": "rise", "became": "become"}
_RESTATED = 0.65
"""The share of the question's terms that a sentence must have to be answering it."""


class Statement(NamedTuple):
    """A passage that tells the outcome."""

    passage: int
    """Its index in the document."""
    words: Span
    """The place of the telling words in the passage."""
    kind: str
    """A kind of result from `Lexicon.kind_of`, or `finding` for a measurement, or `report` for a mention."""
    basis: Basis


def outcome_statements(document: Document) -> Iterator[Statement]:
    """Yield at most one statement for each passage of a document."""
    subject = document.subject
    rules = [_results] if subject.lexicon.result.search(document.lowered) else []
    if document.may_report_this_event:
        rules += [_findings, _references]
    if not subject.in_field or (not subject.stage and document.mentions_of_the_subject):
        rules.insert(0, _restatements)
    if document.role == "answer" and _AFTERWARDS.search(document.lowered):
        rules.append(_sequels)
    for index, (start, end) in enumerate(document.spans if rules else ()):
        found = [each for rule in rules for each in rule(document, index, document.lowered[start:end])]
        # A stop says least, since it may have any cause.
        yield from sorted(found, key=lambda each: each.kind == "stop")[:1]


def is_fact(result: re.Match[str]) -> bool:
    """Return whether a result in a lowered sentence is reported, and not supposed or used as an adjective."""
    lead = lead_to(result.string, result.start())
    if result[0].startswith("later be"):
        return lead.endswith("would ") and not is_conditional(lead)
    which = result.string[: result.start() - len(lead)].endswith("in which")
    if which or is_conditional(lead) or _NOT_A_VERB.search(lead) or re.match(r"\W*will\b", lead):
        return False
    if result[0].startswith("to "):
        return lead.endswith((" went on ", " gone on ", " would go on ")) and not forecasts(lead)
    return not (PRESENT_VERB.match(result[0]) and forecasts(lead)) and not re.search(
        r"\b(?:would|could|might|may|will) have", lead
    )


def _results(document: Document, index: int, text: str) -> Iterator[Statement]:
    """Find the plain results, such as `failed` or `met its endpoint`."""
    subject = document.subject
    for result in subject.lexicon.result.finditer(text):
        kind, place = subject.lexicon.kind_of(result), result.start()
        if not is_fact(result) or (subject.in_field and kind == "other"):
            continue
        sentence = document.sentence(index)
        lead = lead_to(sentence.lowered, place)
        mention = sentence.mention_for(place)
        afterwards = _AFTERWARDS.search(f"{lead}{result[0]}") is not None
        if kind == "stop" and subject.lexicon.people.search(lead + sentence.lowered[result.end() :][:20]):
            continue
        if kind == "approval" and (
            re.search(r"\b(?:not|never) $", lead) or not (afterwards or document.role == "answer")
        ):
            continue
        if mention is None and sentence.held.topic in THIS_EVENT and not sentence.held.planned:
            mention = sentence.held
        if mention is None or (mention.planned and mention.start < clause_at(sentence.lowered, place)[0]):
            basis = _unattached(document, index, result, afterwards)
        elif mention.topic is Topic.OTHER or (
            mention.planned and forecasts(lead + text[place : mention.start])
        ):
            basis = None
        else:
            basis = "name" if mention.topic is Topic.NAMED else "afterwards" if afterwards else "likeness"
        if basis:
            yield Statement(index, result.span(), kind, basis)


def _unattached(document: Document, index: int, result: re.Match[str], afterwards: bool) -> Basis | None:
    """Decide on a result that is told of the subject, or of `the trial`, with no event mentioned."""
    subject, sentence = document.subject, document.sentence(index)
    start, end = clause_at(sentence.lowered, result.start())
    # A clause with no subject of its own leans on what comes before it.
    start *= len(sentence.lowered[start : result.start()].split()) > 1
    told = sentence.lowered[start : result.end()]
    is_named = mentions(subject.names, sentence.text[start:end])
    has_pronoun = re.search(r"\bit\b", sentence.lowered[start : result.start()]) and (
        document.role == "answer" or afterwards or subject.ask in document.text[:2000]
    )
    if not (
        is_named or (document.role != "shared" and (has_pronoun or subject.lexicon.unnamed.search(told)))
    ):
        return None
    if subject.lexicon.people.search(told) or document.states_another_setting(sentence.lowered):
        return None
    if document.role == "answer":
        if Topic.OTHER in sentence.topics or sentence.held.topic is Topic.OTHER:
            return "afterwards" if afterwards and is_named else "follows_another"
        return "afterwards" if afterwards else "unnamed"
    if not subject.in_field or Topic.OTHER in sentence.topics:
        return None
    # No trial is about to begin of something whose development has ended.
    if (afterwards and (is_named or document.is_about_the_subject)) or (is_named and "development" in told):
        return "afterwards"
    if is_named and index and document.mentions_of_the_subject == 1:
        return "unnamed"
    # A headline is explained by what follows it.
    following = (
        document.sentence(at).mentions for at in range(index + 1, min(index + 4, len(document.spans)))
    )
    next_topic = next((each[0].topic for each in following if each), None)
    is_alone = Topic.OTHER not in (sentence.held.topic, next_topic) and (document.fits_setting or index > 1)
    return "unnamed" if is_alone else None


def _findings(document: Document, index: int, text: str) -> Iterator[Statement]:
    """Find measurements from the event in question."""
    lexicon = document.subject.lexicon
    for finding in filter(is_fact, lexicon.finding.finditer(text)):
        if text.endswith("?") or lexicon.set_up.search(text) or _PURPOSE.search(text, 0, finding.start()):
            return
        sentence, ahead = document.sentence(index), after_forecast(lead_to(text, finding.start()))
        mention = sentence.mention_for(finding.start()) or sentence.held
        if mention.topic in THIS_EVENT and not mention.planned and (ahead is None or is_past(ahead)):
            yield Statement(index, finding.span(), "finding", _basis(mention.topic))


def _references(document: Document, index: int, text: str) -> Iterator[Statement]:
    """Find words that are written only once an event is over: `lessons from X`, `the failed phase 3`."""
    if not _REPORT.search(text) or _NOT_YET.search(text) or forecasts(text) or is_conditional(text):
        return
    for place, topic, _ in document.sentence(index).mentions:
        start, end = clause_at(text, place)
        found = _REPORT_OF.search(text, start, place) or _ITS_REPORT.match(text, place, end)
        # "The success of the phase 3 trial" may still be in doubt, but not if it did something.
        is_over = (
            found and _ENDING.search(found[0]) and (is_past(text) or re.search(r"\bshows\b|failed", text))
        )
        if found and (topic is Topic.NAMED or (topic is Topic.ALIKE and is_over)):
            yield Statement(index, found.span(), "report", _basis(topic))


def _basis(topic: Topic) -> Basis:
    return "name" if topic is Topic.NAMED else "likeness"


def _sequels(document: Document, index: int, text: str) -> Iterator[Statement]:
    """Find whatever else an answer tells as what came next: `it went on to become the standard`."""
    for found in _AFTERWARDS.finditer(text):
        start, end = clause_at(text, found.start())
        lead, told = text[start : found.start()], " ".join(text[found.start() : end].split()[:5])
        if found[0].startswith(("in ", "indeed")) or not is_past(told) or re.search(r"\b(?:is|are)\b", told):
            continue
        if forecasts(lead) or is_conditional(lead) or _NOT_A_VERB.search(lead):
            continue
        sentence = document.sentence(index)
        if not any(each.topic is Topic.OTHER and each.start < found.end() + 12 for each in sentence.mentions):
            is_named = mentions(document.subject.names, sentence.text)
            yield Statement(index, found.span(), "finding", "afterwards" if is_named else "follows_another")


def _restatements(document: Document, index: int, text: str) -> Iterator[Statement]:
    """Find a sentence that answers the question in its own words, as `The merger closed` does."""
    subject, lexicon = document.subject, document.subject.lexicon
    past = re.findall(r"(?<![\w\-])(?:[a-z]+ed|won|lost|met|fell|rose|became)\b|(?<=did not )\w+", text)
    result = next(filter(is_fact, lexicon.result.finditer(text)), None)
    verbs = {stem(_PRESENT.get(word, word)) for word in past} & subject.terms - subject.proper_terms
    if not (verbs or result) or "?" in text:
        return
    clause = text[slice(*clause_at(text, result.start()))].replace(result[0], " ") if result else text
    found = terms(clause) - terms(" ".join(past)) | verbs
    asked = terms(subject.ask)
    common = asked - subject.proper_terms
    says_no_more = found - lexicon.generic <= asked and len(found & asked) >= 2
    says_it_all = share_found(subject.terms, found) >= _RESTATED and 2 * len(common & found) >= len(common)
    if not (says_it_all or (result and says_no_more)) or forecasts(text) or is_conditional(text):
        return
    sentence = document.sentence(index)
    is_elsewhere = Topic.OTHER in sentence.topics or (subject.in_field and sentence.held.topic is Topic.OTHER)
    names = terms(" ".join(subject.names))
    if (
        not is_elsewhere
        and (not names or names & found)
        and not re.search(r"\b(?:yet|resolves?|as of)\b", text)
    ):
        yield Statement(index, result.span() if result else (0, len(text)), "other", "restated")
