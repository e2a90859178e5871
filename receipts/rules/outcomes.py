"""The outcome, stated or told in other words.

No rule reads the verdict. One that did would strip only the passages that agree with it, and what was
left would point the other way.
"""

import re
from collections.abc import Iterator

from receipts.rules.clauses import clause_at, forecast_words, is_supposed
from receipts.rules.events import BARE, OTHER
from receipts.rules.headlines import results_in
from receipts.rules.leaks import Told
from receipts.rules.result_phrases import EVENT, Telling, is_unreal
from receipts.rules.topics import Document, Sentence, Topic
from receipts.text.names import mentions, places_of

FOR_CAUSE = re.compile(
    r"futil|efficacy|ineffective|benefit|harm|deaths?|mortality|safety|toxic|excess|adverse|little chance|"
    r"unlikely to|not work|disappoint",
    re.I,
)
"""A stop for one of these reasons gives the outcome away."""

_COMPARISON = re.compile(
    r"\b(?:(?:hazard|odds|risk|rate) ratio|relative risk|[Pp] ?[<=] ?0?\.\d|(?:no|not?) (?:\w+ ){0,2}?"
    r"(?:better|benefit|differen\w+|gain|effect|efficacy|significant\w*)|significantly|superior to|"
    r"indistinguishable|HR[ ,=]+\d|"
    r"than (?:[\w.%]+ ){0,3}?(?:placebo|controls?)\b|(?:against|versus|vs\.?) \d|"
    r"(?:more|fewer|excess) deaths|"
    r"(?:added|did) (?:nothing|not work)|\d% (?:lower|higher|smaller|fewer)|(?:rose|fell) (?:from|by) \d|"
    r"\d(?:%| months| points) (?:on|with|in) (?:placebo|controls?)|lived longer|"
    r"fared (?:\w+ )?(?:worse|better))"
)
_REPORT = r"(?:results|findings|lessons|failure|success|setback|(?:final|post.hoc|secondary) analysis)"
_REPORT_OF = re.compile(rf"\b(?:{_REPORT}|outcomes) (?:of|from|in) (?:[\w\-]+ ){{0,5}}$", re.I)
_ITS_REPORT = re.compile(rf"\S+ (?:[\w\-]+ ){{0,2}}?{_REPORT}\b", re.I)
_NOT_YET = re.compile(r"\b(?:no|not|until|before|once|when|baseline|yet|\d{4})\b|\?", re.I)
_WHO = re.compile(
    r"\b(?:who|whom|whose|patients?|participants?|subjects?|people|women|men|children)\b|\d%", re.I
)
_DEFINING = re.compile(
    r"\b(?:means?(?= that| the| it)|meaning|defined|counts? as|resolves?|denotes?|if|unless)\b", re.I
)
_PURPOSE = re.compile(
    r"\b(?:whether|hypothes\w+|designed|powered|assum\w+|to (?:detect|test|show|assess))\b", re.I
)
_SUBORDINATE = re.compile(r"\b(?:who|whom|when|once|until)\b(?: [\w\-]+){0,4} $|^\W*will\b", re.I)
_SET_UP = re.compile(
    r"\b(?:baseline|at entry|power|sample size|enrol?lment|recruitment|sites|funding)\b", re.I
)
_THE_EVENT = re.compile(rf"\b(?:the|this) (?:{EVENT}|(?:co-?)?primary)\b", re.I)
_IN_THE_PRESENT = re.compile(r"(?!was|has)\w+s\b", re.I)
_ONLY_NEWS = ("reported", "confirmed", "revealed", "ended", "extended")
_DECIDES_A_TRIAL = ("failure", "success", "stop")


def told_outcomes(document: Document) -> Iterator[Told]:
    for index, text in enumerate(document.passages):
        span = document.spans[index]
        tellings = [each for each in results_in(text) if _is_fact(text, each)]
        results = [each for each in tellings if each.kind and _is_of_this_event(document, index, each)]
        if any(each.kind != "stop" for each in results) or (results and FOR_CAUSE.search(text)):
            yield Told(span, "severe", "outcome", "tells how the event in question turned out")
        elif document.may_speak_of_this_event and _has_findings(document.sentences[index], tellings):
            yield Told(span, "severe", "outcome", "reports findings of the event in question")
        elif _refers_to_its_results(document, index):
            yield Told(span, "severe", "outcome", "reports on the results of the event in question")
        elif results:
            yield Told(span, "moderate", "notice", "says that the work in question was stopped")


def _is_fact(sentence: str, telling: Telling) -> bool:
    if is_unreal(sentence, telling) or _DEFINING.search(sentence, 0, telling.start):
        return False
    if _IN_THE_PRESENT.match(sentence, telling.start) and is_supposed(sentence, telling.start):
        return False
    return not _SUBORDINATE.search(sentence[clause_at(sentence, telling.start)[0] : telling.start])


def _is_of_this_event(document: Document, index: int, telling: Telling) -> bool:
    subject = document.subject
    came_of_it = telling.kind == "approval" and telling.afterwards
    if subject.is_a_trial and telling.kind not in _DECIDES_A_TRIAL and not came_of_it:
        return False
    sentence = document.sentences[index]
    start, end = clause_at(sentence.text, telling.start)
    # A clause with no subject of its own leans on what comes before it.
    lead = sentence.text[
        start if len(sentence.text[start : telling.start].split()) > 1 else 0 : telling.start
    ]
    topic = sentence.topic_at(telling.start)
    if topic is Topic.THIS:
        return not (telling.kind == "stop" and _WHO.search(lead))
    if topic is Topic.PLANNED and any(start <= each.start < end for each in sentence.mentions):
        return not forecast_words(lead)
    if not subject.is_a_trial or Topic.OTHER in sentence.topics or OTHER.search(lead) or _WHO.search(lead):
        return False
    if subject.names_a_rival(sentence.text) or subject.strangers_in(lead):
        return False
    return document.resemblance.fits_setting(sentence.text) and _has_no_other_event(
        document, index, telling, lead, end
    )


def _has_no_other_event(document: Document, index: int, telling: Telling, lead: str, clause_end: int) -> bool:
    """A result told of no event in particular is taken as that of the one in question."""
    subject, sentence = document.subject, document.sentences[index]
    before, after = document.text[: sentence.span[0]], document.text[sentence.span[1] :]
    # A headline or an opening line is explained by what follows it.
    following = next(
        (each.mentions[0].topic for each in document.sentences[index + 1 :] if each.mentions), None
    )
    unattached = Topic.OTHER not in (sentence.held, following)
    if mentions(subject.names, sentence.text[:clause_end]):
        # No trial is about to begin of something whose development has ended.
        is_given_up = telling.kind == "stop" and "development" in sentence.text[:clause_end].lower()
        is_a_newcomer = index > 0 and not mentions(subject.names, before + after)
        return telling.afterwards or unattached or is_given_up or is_a_newcomer
    if (
        not (document.alone and BARE.search(lead))
        or subject.names_a_rival(before)
        or subject.strangers_in(before)
    ):
        return False
    if telling.afterwards and document.resemblance.names_the_subject:
        return True
    return unattached and (_THE_EVENT.search(lead) is not None or subject.ask in before)


def _has_findings(sentence: Sentence, tellings: list[Telling]) -> bool:
    text = sentence.text
    if text.endswith("?") or Topic.THIS not in (sentence.held, *sentence.topics):
        return False
    verbs = (each for each in tellings if each.kind is None and text[each.start : each.end] not in _ONLY_NEWS)
    places = [
        each.start for each in verbs if not _SET_UP.search(text) and not text.endswith("with ", 0, each.start)
    ]
    places += [found.start() for found in _COMPARISON.finditer(text)]
    return any(
        sentence.topic_at(place) is Topic.THIS
        and not (
            is_supposed(text, place) or _PURPOSE.search(text, 0, place) or _DEFINING.search(text, 0, place)
        )
        for place in places
    )


def _refers_to_its_results(document: Document, index: int) -> bool:
    """The words "results from X" and "lessons from X" are written once X is over."""
    text = document.passages[index]
    for place in places_of(document.subject.event_names, text):
        start, end = clause_at(text, place)
        if _REPORT_OF.search(text, start, place) or _ITS_REPORT.match(text, place, end):
            is_past = not (_NOT_YET.search(text) or forecast_words(text))
            return is_past and document.sentences[index].topic_at(place) is Topic.THIS
    return False
