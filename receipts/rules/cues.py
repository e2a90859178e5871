"""Which checks a text calls for, judged by plain searches that cost a few microseconds each."""

import re
import string
from collections.abc import Iterable, Iterator

from receipts.rules.answers import may_restate, restated_question, stated_answers
from receipts.rules.events import STAGE, stages
from receipts.rules.headlines import results_in
from receipts.rules.metadata import later_dates, notices
from receipts.rules.outcomes import told_outcomes
from receipts.rules.scan import Check
from receipts.rules.subject import Subject
from receipts.text.names import mentions


def _vocabulary(words: str) -> frozenset[bytes]:
    return frozenset(words.encode().split())


def _stems(stems: str) -> tuple[str, ...]:
    return tuple(stems.split("|"))


_AFTERWARDS = _vocabulary(
    "later went ultimately eventually subsequently turned question pivotal confirmatory late development"
)
_OWN_STUDY = _vocabulary("randomised randomized randomly we earlier previous prior phase")
_NOTICE_WORDS = _vocabulary(
    "retracted withdrawn status overallstatus terminated why whystopped reason has hasresults actual"
)
_PLAIN_RESULT = re.compile(
    r"(?<!be )\b(?:fail(?:ed|s| in)|flopped|miss(?:ed|es)|met|meets|not (?:meet|reach|hit|achieve)|"
    r"succeeded|to (?:fail|miss|succeed)|futility|halt(?:ed|s)|terminated|discontinued|abandoned|stopped|"
    r"no (?:better than|benefit|difference|efficacy)|shelved|(?:beat|outperformed|superior to) placebo|"
    r"(?:was|were) (?:negative|positive|(?:un)?successful|a success|a failure))\b"
)
_PLAIN_STEMS = _stems(
    "fail|flop|miss| met|meets|not |succe|futil|halt|terminat|discont|abandon|stopp|negative|positive|"
    "no b|no d|no e|shelv|placebo"
)
_FINDING_STEMS = _stems("significant| than |results|show|found|(hr ")
_NOTICE_STEMS = _stems(
    "retracted|withdrawn:|terminated|status|stopped|reason|actual enrol|has results|hasresults|has_results"
)
_PLAN_STEMS = _stems("will |plan|expect|schedul|resolve|estimated|if |?")
_BARE_STEMS = _stems(
    "the trial|the study|this trial|this study|the phase|the primary|the program|the pivotal|"
    "the late-|the confirm|?"
)
_KEY_STEMS = _stems("verdict|answer|label|outcome|result|resol|truth|spoiler")
_BEFORE_AN_OPTION = (":", ": ", "=", "= ", " - ", '"', "*", " is ", " was ", " as ", " to ", "resolved ")
_BREAK = re.compile(r"[.?] |\n|\(")
_YEAR = re.compile(r"(?:19|20)\d\d")
_ONLY_LETTERS = bytes(byte if chr(byte) in string.ascii_lowercase else ord(" ") for byte in range(256))
_NEAR = 200


def checks_called_for(text: str, subject: Subject) -> list[Check]:
    case, lowered = subject.case, text.lower()
    words = set(lowered.encode("ascii", "replace").translate(_ONLY_LETTERS).split())
    if text == subject.ask:
        may_tell = _has_a_plain_result(lowered)
    else:
        may_tell = mentions(subject.event_names, text) or (
            _may_tell_a_result(lowered, words, subject)
            and (_holds(lowered, _BARE_STEMS) or mentions(subject.names, text))
        )
    calls: dict[Check, bool] = {
        stated_answers: any(_has_a_key(lowered, option.lower()) for option in case.options),
        told_outcomes: may_tell,
        restated_question: text != subject.ask and _may_answer(lowered, subject),
        later_dates: _has_a_late_year(lowered, case.decision_date.latest.year),
        notices: not words.isdisjoint(_NOTICE_WORDS) and _has_a_notice(lowered),
    }
    return [check for check, called_for in calls.items() if called_for]


def _has_a_key(text: str, option: str) -> bool:
    return any(
        text.endswith(_BEFORE_AN_OPTION, 0, place) and _holds(text[max(0, place - 40) : place], _KEY_STEMS)
        for place in _places(option, text)
    )


def _has_a_late_year(text: str, decided: int) -> bool:
    years = _YEAR.finditer(text) if "20" in text or decided < 2000 else ()
    leads = (text[max(0, year.start() - _NEAR) : year.start()] for year in years if int(year[0]) >= decided)
    return any(not _holds(_BREAK.split(lead)[-1], _PLAN_STEMS) for lead in leads)


def _has_a_notice(text: str) -> bool:
    return _holds(text, (":", "=", "retracted", "terminated", "actual enrol")) and _holds(text, _NOTICE_STEMS)


def _may_answer(text: str, subject: Subject) -> bool:
    if subject.speaks_of_a_study:
        return False
    sentences = (each for line in text.splitlines() for each in line.split(". "))
    return may_restate(text, subject) and any(
        not _holds(each, ("?", " will ", " if ")) and may_restate(each, subject) for each in sentences
    )


def _may_tell_a_result(text: str, words: set[bytes], subject: Subject) -> bool:
    """A word for a result stands near the question's stage, near a word such as "later", or with no study."""
    if not subject.is_a_trial:
        return False
    if (words.isdisjoint(_OWN_STUDY) or subject.ask.lower() in text) and _has_a_plain_result(text):
        return True
    later = (_sentence(text, place) for word in words & _AFTERWARDS for place in _places(word.decode(), text))
    staged = (STAGE.match(text, place) for place in (_places("phase", text) if b"phase" in words else ()))
    return any(map(_has_a_result, later)) or any(
        _may_report(_sentence(text, stage.start()))
        for stage in staged
        if stage and stages(stage[0]) & (subject.stages or {"3"})
    )


def _may_report(sentence: str) -> bool:
    if _holds(sentence, _PLAN_STEMS):
        return _has_a_plain_result(sentence)
    return _holds(sentence, _FINDING_STEMS) or _has_a_result(sentence)


def _has_a_result(sentence: str) -> bool:
    """By the audit's whole vocabulary, which costs too much to try on every sentence."""
    return _has_a_plain_result(sentence) or any(each.kind for each in results_in(sentence))


def _has_a_plain_result(text: str) -> bool:
    return any(
        _PLAIN_RESULT.search(text, max(0, place - 12), place + 24)
        for stem in _PLAIN_STEMS
        if stem in text
        for place in _places(stem, text)
    )


def _places(word: str, text: str) -> Iterator[int]:
    place = -1
    while (place := text.find(word, place + 1)) >= 0:
        yield place


def _sentence(text: str, place: int) -> str:
    """Roughly: the audit's own splitting is too slow for this."""
    return (
        text[max(0, place - _NEAR) : place].rpartition(". ")[2]
        + text[place : place + _NEAR].partition(". ")[0]
    )


def _holds(text: str, stems: Iterable[str]) -> bool:
    return any(map(text.__contains__, stems))
