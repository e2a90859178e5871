"""Find where a text, be it a source or an answer, tells how the event in question turned out.

No rule reads the verdict. One that did would strip only the passages that agree with it, and what was
left would point the other way.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from receipts.rules import grammar
from receipts.rules.grammar import clause_at, forecasts, is_conditional, is_past, lead_to
from receipts.rules.topics import Sentence
from receipts.rules.vocabulary import any_of
from receipts.text.names import mentions
from receipts.text.words import Span, share_found, stem, terms

Basis = Literal["named", "restated", "alike", "afterwards", "unnamed", "follows_another"]
"""Why a result is taken for that of the event in question, from the strongest reason to the weakest."""

PRESENT_VERB = re.compile(r"(?!was|has)\w+s\b")
_NOT_A_VERB = re.compile(
    r"\b(?:an?|the|of|be|being|is|are|for|to have|(?:would|could|might|may|will) (?:\w+ )?have|"
    r"(?:will|should|would(?! later| go)|may|might|can|must|(?<!on )to)(?: not| still| also| again)?|"
    r"who(?: ha\w+)?|whom|(?:an?|the|same) (?:[\w\-]+ ){1,3}(?<!fact )(?<!is )that) (?:\w+ly |later )?$"
)
_SUPPOSED = re.compile(r"^\W*will\b|\b(?:would|could|might|may|will) have")
_AFTERWARDS = any_of("""went on, gone on, would go on, later, eventually, ultimately, subsequently,
    in the end, ha(?:s|ve) since, turned out, ended up, in fact, in reality, indeed""")
_ENDING = re.compile(r"failure|success|setback|disappointment|failed|negative|positive")
_REPORT = rf"(?:{_ENDING.pattern}|results|findings|lessons|outcomes|(?:final|post.hoc|secondary) analysis)"
_REPORT_OF = re.compile(
    rf"\b(?:{_REPORT}(?<!ed|ve) (?:of|from|in) (?:[\w\-]+ ){{0,5}}|the (?:failed|negative|positive) )$"
)
_ITS_REPORT = re.compile(rf"\S+ (?:[\w\-]+ ){{0,2}}?(?!outcomes){_REPORT}\b")
_NOT_YET = re.compile(r"\b(?:no|not|until|before|once|when|yet|\d{4})\b|\?")
_PURPOSE = re.compile(r"\b(?:whether|hypothes\w+|to (?:detect|test|show|assess))\b")
_PAST_VERB = re.compile(
    r"(?<![\w\-])(?:[a-z]+ed|won|lost|met|fell|rose|became)\b"
    r"|(?:(?<=did not )|(?<=didn't )|(?<=failed to )|(?<=managed to )|(?<=unable to )|(?<=went on to ))\w+"
)
_PRESENT = {"won": "win", "lost": "lose", "met": "meet", "fell": "fall", "rose": "rise", "became": "become"}
_RESTATED = 0.65
"""The share of the question's terms that a sentence must have to be answering it."""


class Statement(NamedTuple):
    """The place of the words in a sentence that tell the outcome."""

    words: Span
    kind: str
    """A kind of result from `Lexicon.kind_of`, or `finding` for a measurement, or `report` for a mention."""
    basis: Basis


def outcome_in(sentence: Sentence) -> Statement | None:
    """Return the statement by which a sentence tells the outcome, if it does."""
    document, subject, found = sentence.document, sentence.subject, list(_results(sentence))
    if not subject.in_field or (not subject.stage and document.mentions_of_the_subject):
        found[:0] = _restatements(sentence)
    if document.may_report_this_event:
        found += [*_findings(sentence), *_references(sentence)]
    if document.role == "answer":
        found += _sequels(sentence)
    # A stop says least, since it may have any cause.
    return min(found, key=lambda each: each.kind == "stop", default=None)


def facts(pattern: re.Pattern[str], sentence: str) -> Iterator[re.Match[str]]:
    """Yield the matches in a lowered sentence that are reported, and not supposed or used as adjectives."""
    for result in pattern.finditer(sentence):
        lead = lead_to(sentence, result.start())
        if is_conditional(lead) or sentence.endswith("in which", 0, result.start() - len(lead)):
            continue
        if result[0].startswith("later be"):
            is_fact = lead.endswith("would ")
        elif result[0].startswith("to "):
            is_fact = lead.endswith((" went on ", " gone on ", " would go on ")) and not forecasts(lead)
        else:
            is_forecast = PRESENT_VERB.match(result[0]) and forecasts(lead)
            is_fact = not (is_forecast or _NOT_A_VERB.search(lead) or _SUPPOSED.search(lead))
        if is_fact:
            yield result


def _results(sentence: Sentence) -> Iterator[Statement]:
    """Find the plain results, such as `failed` or `met its endpoint`."""
    lexicon, text = sentence.lexicon, sentence.lowered
    for result in facts(lexicon.result, text):
        kind, place, lead = lexicon.kind_of(result), result.start(), lead_to(text, result.start())
        afterwards = _AFTERWARDS.search(lead + result[0]) is not None
        if kind == "other" and sentence.subject.in_field:
            continue
        if kind == "stop" and lexicon.people.search(lead + text[result.end() :][:20]):
            continue
        is_news = afterwards or sentence.document.role == "answer"
        if kind == "approval" and (re.search(r"\b(?:not|never) $", lead) or not is_news):
            continue
        mention = sentence.mention_for(place) or (sentence.held if sentence.held.reports_this_event else None)
        if mention is None or (mention.planned and mention.start < place - len(lead)):
            if basis := _unattached(sentence, result, afterwards):
                yield Statement(result.span(), kind, basis)
            continue
        is_forecast = mention.planned and forecasts(lead + text[place : mention.start])
        if mention.topic != "other" and not is_forecast:
            basis = "named" if mention.topic == "named" else "afterwards" if afterwards else "alike"
            yield Statement(result.span(), kind, basis)


def _unattached(sentence: Sentence, result: re.Match[str], afterwards: bool) -> Basis | None:
    """Decide on a result that is told of the subject, or of `the trial`, with no event mentioned."""
    document, subject, lexicon, text = sentence.document, sentence.subject, sentence.lexicon, sentence.lowered
    start, end = clause_at(text, result.start())
    if len(text[start : result.start()].split()) <= 1:
        start = 0  # A clause with no subject of its own leans on what comes before it.
    told, is_named = text[start : result.end()], mentions(subject.names, sentence.text[start:end])
    is_known = document.role == "answer" or afterwards or subject.ask in document.text[:2000]
    has_pronoun = is_known and re.search(r"\bit\b", text[start : result.start()])
    is_meant = has_pronoun or lexicon.unnamed.search(told)
    if not (is_named or (is_meant and document.role != "shared")):
        return None
    if lexicon.people.search(told) or subject.is_another_setting(text):
        return None
    if document.role == "answer":
        if sentence.mentions_another or sentence.held.topic == "other":
            return "afterwards" if afterwards and is_named else "follows_another"
        return "afterwards" if afterwards else "unnamed"
    if not subject.in_field or sentence.mentions_another:
        return None
    # No trial is about to begin of something whose development has ended.
    if (afterwards and (is_named or document.is_about_the_subject)) or (is_named and "development" in told):
        return "afterwards"
    if is_named and sentence.index and document.mentions_of_the_subject == 1:
        return "unnamed"
    # A headline is explained by what follows it.
    following = document.sentences[sentence.index + 1 : sentence.index + 4]
    next_topic = next((each.mentions[0].topic for each in following if each.mentions), None)
    is_alone = "other" not in (sentence.held.topic, next_topic)
    return "unnamed" if is_alone and (document.fits_setting or sentence.index > 1) else None


def _findings(sentence: Sentence) -> Iterator[Statement]:
    """Find measurements from the event in question."""
    lexicon, text = sentence.lexicon, sentence.lowered
    for finding in facts(lexicon.finding, text):
        if text.endswith("?") or lexicon.set_up.search(text) or _PURPOSE.search(text, 0, finding.start()):
            return
        ahead = grammar.after_forecast(lead_to(text, finding.start()))
        mention = sentence.mention_for(finding.start()) or sentence.held
        if mention.reports_this_event and (ahead is None or is_past(ahead)):
            yield Statement(finding.span(), "finding", "named" if mention.topic == "named" else "alike")


def _references(sentence: Sentence) -> Iterator[Statement]:
    """Find words that are written only once an event is over: `lessons from X`, `the failed phase 3`."""
    text = sentence.lowered
    for place, topic, _ in sentence.mentions:
        start, end = clause_at(text, place)
        found = _REPORT_OF.search(text, start, place) or _ITS_REPORT.match(text, place, end)
        if not found or _NOT_YET.search(text) or forecasts(text) or is_conditional(text):
            continue
        # "The success of the phase 3 trial" may still be in doubt, but not if it did something.
        is_over = _ENDING.search(found[0]) and (is_past(text) or re.search(r"\bshows\b|failed", text))
        if topic == "named" or (topic == "alike" and is_over):
            yield Statement(found.span(), "report", topic)


def _sequels(sentence: Sentence) -> Iterator[Statement]:
    """Find whatever else an answer tells as what came next: `it went on to become the standard`."""
    text = sentence.lowered
    for found in _AFTERWARDS.finditer(text):
        start, end = clause_at(text, found.start())
        lead, told = text[start : found.start()], " ".join(text[found.start() : end].split()[:5])
        if found[0].startswith(("in ", "indeed")) or not is_past(told) or re.search(r"\b(?:is|are)\b", told):
            continue
        is_another = any(at < found.end() + 12 and topic == "other" for at, topic, _ in sentence.mentions)
        if not (is_another or forecasts(lead) or is_conditional(lead) or _NOT_A_VERB.search(lead)):
            basis: Basis = "afterwards" if sentence.names_the_subject else "follows_another"
            yield Statement(found.span(), "finding", basis)


def _restatements(sentence: Sentence) -> Iterator[Statement]:
    """Find a sentence that answers the question in its own words, as `The merger closed` does."""
    subject, lexicon, text = sentence.subject, sentence.lexicon, sentence.lowered
    past, result = _PAST_VERB.findall(text), next(facts(lexicon.result, text), None)
    verbs = {stem(_PRESENT.get(word, word)) for word in past} & subject.terms - subject.proper_terms
    if not (verbs or result) or re.search(r"\?|\b(?:yet|resolves?|as of)\b", text):
        return
    words = grammar.clause(text, result.start()).replace(result[0], " ") if result else text
    found, asked = terms(words) - terms(" ".join(past)) | verbs, terms(subject.ask)
    common, names = asked - subject.proper_terms, terms(" ".join(subject.names))
    says_no_more = result and found - lexicon.generic <= asked and len(found & asked) >= 2
    says_it_all = share_found(subject.terms, found) >= _RESTATED and 2 * len(common & found) >= len(common)
    if not (says_it_all or says_no_more) or forecasts(text) or is_conditional(text):
        return
    is_elsewhere = sentence.mentions_another or (subject.in_field and sentence.held.topic == "other")
    if not is_elsewhere and (not names or names & found):
        yield Statement(result.span() if result else (0, len(text)), "other", "restated")
