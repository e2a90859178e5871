"""Which checks a text calls for, judged by plain searches that cost a few microseconds each."""

import re
import string
from collections.abc import Iterable, Iterator

from receipts.audit.answers import may_restate, restated_question, stated_answers
from receipts.audit.metadata import later_dates, notices
from receipts.audit.outcomes import told_outcomes
from receipts.audit.reading import Check
from receipts.audit.subject import Subject
from receipts.text.events import STAGE, stages
from receipts.text.names import name_key, squashed


def _vocabulary(words: str) -> frozenset[bytes]:
    return frozenset(words.encode().split())


_RESULTS = _vocabulary(
    """failed fails flopped missed misses met meets meet reached hit succeeded futility halted halts terminated
    discontinued abandoned stopped negative positive unsuccessful significantly placebo"""
)
_WEAK_RESULTS = _vocabulary("meet reached hit significantly placebo")
_AFTERWARDS = _vocabulary(
    "later went ultimately eventually eventual subsequently turned question pivotal confirmatory"
)
_OWN_STUDY = _vocabulary("randomised randomized randomly we earlier previous prior phase")
_NOTICES = _vocabulary(
    "retracted withdrawn status terminated why whystopped termination reason hasresults results actual"
)
_NOTICE_PHRASES = (
    "retracted",
    "withdrawn:",
    "status",
    "terminated",
    "why",
    "reason",
    "has results",
    "hasresults",
    "has_results",
    "actual enrol",
)
_KEY_WORDS = ("verdict", "answer", "label", "outcome", "result", "resol", "truth", "spoiler")
_BEFORE_AN_OPTION = (":", ": ", "=", "= ", '"', "*", " is ", " was ", " as ", " to ", "resolved ")
_FIELD = re.compile(r'[:="]|retracted|terminated|actual enrol')
_NOT_AS_A_PLAN = re.compile(
    r"(?<!be )\b(?:failed|fails|flopped|missed|misses|met|meets|not meet|succeeded|futility|halted|halts|terminated|discontinued|abandoned|stopped|(?:was|were) (?:negative|positive|unsuccessful))\b"
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_ONLY_WORDS = bytes(
    byte if chr(byte) in string.ascii_lowercase + string.digits else 32 for byte in range(256)
)
_NEAR = 90


def checks_called_for(text: str, subject: Subject) -> list[Check]:
    return list(_called_for(text, subject))


def _called_for(text: str, subject: Subject) -> Iterator[Check]:
    case, lowered = subject.case, text.lower()
    words = set(lowered.encode("ascii", "replace").translate(_ONLY_WORDS).split())
    if any(_has_a_key(lowered, option.lower()) for option in case.options):
        yield stated_answers
    if text == subject.ask:
        if not words.isdisjoint(_RESULTS - _WEAK_RESULTS) and _NOT_AS_A_PLAN.search(lowered):
            yield told_outcomes
    elif _names_the_event(text, subject) or (
        subject.is_a_trial and _may_tell_a_result(lowered, words, subject)
    ):
        yield told_outcomes
    if not subject.is_a_trial and text != subject.ask and _may_answer(lowered, subject):
        yield restated_question
    decided = case.decision_date.latest.year
    if ("20" in text or decided < 2000) and any(int(year) >= decided for year in _YEAR.findall(text)):
        yield later_dates
    if not words.isdisjoint(_NOTICES) and _holds(lowered, _NOTICE_PHRASES) and _FIELD.search(lowered):
        yield notices


def _has_a_key(text: str, option: str) -> bool:
    place = -1
    while (place := text.find(option, place + 1)) >= 0:
        if text.endswith(_BEFORE_AN_OPTION, 0, place) and _holds(
            text[max(0, place - 40) : place], _KEY_WORDS
        ):
            return True
    return False


def _may_answer(text: str, subject: Subject) -> bool:
    sentences = (each for line in text.splitlines() for each in line.split(". "))
    return may_restate(text, subject) and any(
        "?" not in each and may_restate(each, subject) and not _holds(each, (" will ", " if "))
        for each in sentences
    )


def _names_the_event(text: str, subject: Subject) -> bool:
    letters = squashed(text) if subject.event_names else b""
    return any(name_key(name) in letters for name in subject.event_names)


def _may_tell_a_result(text: str, words: set[bytes], subject: Subject) -> bool:
    """A word for a result stands near the question's stage or a word such as "later", or with no study at all."""
    if words.isdisjoint(_RESULTS):
        return False
    if words.isdisjoint(_OWN_STUDY):
        return not words.isdisjoint(_RESULTS - _WEAK_RESULTS) and _NOT_AS_A_PLAN.search(text) is not None
    signs = [text.rfind(word.decode()) for word in words & _AFTERWARDS]
    place = -1
    while (place := text.find("phase", place + 1)) >= 0:
        if (stage := STAGE.match(text, place)) and stages(stage[0]) & subject.stages:
            signs.append(place)
    nearby = (text[max(0, sign - _NEAR) : sign + 2 * _NEAR] for sign in signs)
    return any(
        _NOT_AS_A_PLAN.search(each) or _holds(each, ("significant", " than ", "results")) for each in nearby
    )


def _holds(text: str, words: Iterable[str]) -> bool:
    return any(map(text.__contains__, words))
