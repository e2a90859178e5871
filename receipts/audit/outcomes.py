"""The outcome, stated or told in other words.

No rule reads the verdict. One that did would strip only the passages that agree with it, and what was
left would point the other way.
"""

import re
from collections.abc import Iterator

from receipts.audit.leaks import Told
from receipts.audit.subject import mentions, places_of
from receipts.audit.topics import Document, Topic
from receipts.text.clauses import clause_at, forecast_words, is_supposed
from receipts.text.results import BARE, EVENT, FINDING, OTHER, Telling, is_unreal, tellings
from receipts.text.sentences import Span

_GOAL = r"(?:[\w\-]+ ){0,4}?(?:end ?points?|goals?|objectives?|primary outcomes?)"
_HEADLINE = re.compile(
    rf"\b(?:(?P<failure>fails|flops|(?:misses|does not (?:meet|reach)) {_GOAL}|(?:negative|disappointing) (?:top-?line|results)|"
    rf"(?:failure|collapse) of the (?:[\w\-]+ ){{0,3}}?{EVENT})|"
    rf"(?P<success>succeeds|(?:meets|hits|achieves|reaches) {_GOAL}|positive (?:top-?line|results))|"
    r"(?P<stop>halts|terminates|discontinues|abandons|(?:halted|stopped|ended|terminated) (?:after|because|for|due))|"
    r"(?P<win>wins)|(?P<loss>loses))\b",
    re.I,
)
_COMPARISON = re.compile(
    r"\b(?:(?:hazard|odds|risk|rate) ratio|relative risk|[Pp] ?[<=] ?0?\.\d|(?:no|not?) (?:\w+ ){0,2}?(?:better|benefit|"
    r"differen\w+|gain|effect|significant\w*)|significantly|superior to|than "
    r"(?:[\w.%]+ ){0,3}?(?:placebo|controls?)\b|\d% (?:against|versus|vs)|(?:more|fewer|excess) deaths|"
    r"(?:added|did) (?:nothing|not work)|\d% (?:lower|higher|smaller|fewer)|\d (?:against|versus|vs\.?) \d|lived longer|fared (?:\w+ )?(?:worse|better))",
)
FOR_CAUSE = re.compile(
    r"futil|efficacy|ineffective|benefit|harm|deaths?|mortality|safety|toxic|excess|adverse|little chance|unlikely to",
    re.I,
)
_WHO = re.compile(
    r"\b(?:who|whom|whose|patients?|participants?|subjects?|people|women|men|children)\b|\d%", re.I
)
_REPORT = r"(?:results|findings|lessons|outcomes|failure|success|setback|(?:final|post.hoc|secondary|interim) analysis)"
_REPORT_OF = re.compile(rf"\b{_REPORT} (?:of|from|in) (?:[\w\-]+ ){{0,5}}$", re.I)
_ITS_REPORT = re.compile(rf"\S+ (?:[\w\-]+ ){{0,2}}?(?!outcomes){_REPORT}\b", re.I)
_NOT_YET = re.compile(r"(?i)\b(?:no|not|until|before|once|when|baseline|yet|\d{4})\b|\?")
_PURPOSE = re.compile(
    r"(?i)\b(?:whether|hypothes\w+|designed|powered|assum\w+|to (?:detect|test|show|assess))\b"
)
_DECIDES_A_TRIAL = ("failure", "success", "stop")
_DEFINING = re.compile(
    r"(?i)\b(?:means?|meaning|defined|counts? as|resolves?|denotes?|indicates? that|if|unless)\b"
)


def told_outcomes(document: Document) -> Iterator[Told]:
    yield from _results(document)
    yield from _findings(document)
    yield from _reports(document)


def _results(document: Document) -> Iterator[Told]:
    text = document.text
    headlines = (Telling(*found.span(), found.lastgroup) for found in _HEADLINE.finditer(text))
    for telling in (*tellings(text), *headlines):
        if telling.kind is None or not _is_fact(text, telling):
            continue
        span = document.passage_at(telling.start)
        sentence = text[slice(*span)]
        if not _DEFINING.search(text, span[0], telling.start) and _is_of_this_event(document, telling, span):
            if telling.kind == "stop" and not FOR_CAUSE.search(sentence):
                yield Told(span, "moderate", "notice", "says that the work in question was stopped")
            else:
                yield Told(span, "severe", "outcome", "tells how the event in question turned out")


def _is_fact(text: str, telling: Telling) -> bool:
    lead = text[clause_at(text, telling.start)[0] : telling.start]
    present = text[telling.start : telling.end].split()[0].lower().endswith("s")
    if is_unreal(text, telling) or (present and is_supposed(text, telling.start)):
        return False
    return not re.search(r"(?i)\b(?:who|whose|whom|when|once|until)\b(?: [\w\-]+){0,4} $|^\W*will\b", lead)


def _is_of_this_event(document: Document, telling: Telling, span: Span) -> bool:
    text, subject = document.text, document.subject
    topic, here = document.topic_at(telling.start), document.topics_in(span)
    clause = clause_at(text, telling.start)
    lead = text[clause[0] : telling.start]
    if len(lead.split()) <= 1:
        lead = text[span[0] : telling.start]
    if subject.is_a_trial and telling.kind not in _DECIDES_A_TRIAL:
        return False
    if topic is Topic.THIS:
        return not (telling.kind == "stop" and _WHO.search(lead))
    if topic is Topic.PLANNED and Topic.PLANNED in document.topics_in(clause):
        return not forecast_words(lead)
    sentence = text[slice(*span)]
    if not subject.is_a_trial or Topic.OTHER in here or OTHER.search(lead) or _WHO.search(lead):
        return False
    if subject.names_a_rival(sentence) or subject.strangers_in(lead) or not document.fits_setting(sentence):
        return False
    if mentions(subject.names, text[span[0] : clause[1]]):
        newly_named = not mentions(subject.names, text[: span[0]] + text[span[1] :])
        return (
            telling.afterwards
            or (topic is not Topic.OTHER and not _goes_on_elsewhere(document, span))
            or newly_named
        )
    before = text[: span[0]]
    if (
        not (document.alone and BARE.search(lead))
        or subject.names_a_rival(before)
        or subject.strangers_in(before)
    ):
        return False
    if telling.afterwards and document.is_about_subject:
        return True
    is_the_event = re.search(rf"(?i)\b(?:the|this) (?:{EVENT}|(?:co-?)?primary)\b", lead) is not None
    return is_the_event and topic is not Topic.OTHER and not _goes_on_elsewhere(document, span)


def _goes_on_elsewhere(document: Document, span: Span) -> bool:
    """A headline or opening line is explained by what follows it."""
    following = [each.topic for each in document.mentions if each.start >= span[1]]
    return following[:1] == [Topic.OTHER]


def _findings(document: Document) -> Iterator[Told]:
    """Figures and findings, while the topic is the event in question."""
    text = document.text
    if not document.speaks_of_this_event():
        return
    for found in (*FINDING.finditer(text), *_COMPARISON.finditer(text)):
        span = document.passage_at(found.start())
        sentence = text[slice(*span)]
        if sentence.endswith("?") or is_supposed(text, found.start()):
            continue
        if _PURPOSE.search(text, span[0], found.start()) or _DEFINING.search(text, span[0], found.start()):
            continue
        if (
            re.search(
                r"(?i)\b(?:with|of|an?|the|be|is|are|who had) $",
                text[max(0, found.start() - 8) : found.start()],
            )
            and found.re is FINDING
        ):
            continue
        if document.topic_at(found.start()) is Topic.THIS and not _is_only_news(found, sentence):
            yield Told(span, "severe", "outcome", "reports findings of the event in question")


def _reports(document: Document) -> Iterator[Told]:
    """ "Results from X" and "lessons from X" are written once X is over."""
    text = document.text
    for place in places_of(document.subject.event_names, text):
        start, end = clause_at(text, place)
        span = document.passage_at(place)
        if (
            document.topic_at(place) is Topic.THIS
            and not _NOT_YET.search(text[slice(*span)])
            and not forecast_words(text[slice(*span)])
            and (_REPORT_OF.search(text, start, place) or _ITS_REPORT.match(text, place, end))
        ):
            yield Told(span, "severe", "outcome", "reports on the results of the event in question")


def _is_only_news(found: re.Match[str], sentence: str) -> bool:
    """ "The company reported that the trial had begun" is no finding."""
    return found[0] in ("reported", "confirmed", "revealed", "ended", "extended") or bool(
        re.search(r"(?i)\b(?:baseline|at entry|power|sample size|enrol?lment)\b", sentence)
        and found.re is FINDING
    )
