"""Whether a document that does not name the event in question could still be describing it."""

import re
from collections.abc import Sequence
from functools import cached_property

from receipts.rules.events import stages
from receipts.rules.result_phrases import EVENT
from receipts.rules.subject import GENERIC, REGISTRY_ID, Subject
from receipts.rules.terms import quantities, share_found, terms
from receipts.rules.unlisted import coined_names
from receipts.text.names import mentions, places_of

ANOTHER = re.compile(
    r"\b(?:earlier|previous|prior|past|preceding|older|pilot|another|other|similar|related|rival|competing|"
    r"separate|different|small|smaller|early-stage|mid-stage|preclinical|dose-\w+|proof-of-concept|"
    rf"feasibility)\b(?: [\w\-/]+,?){{0,4}}? (?:{EVENT}s?|studies|drugs?|agents?|compounds?|inhibitors?|"
    r"work)\b|\b(?:previously(?! (?:un)?treated)|historically|predecessors?|competitors?|mice|rats|"
    r"mouse|murine|rabbits|dogs|monkeys|animals?|volunteers|in vitro|"
    r"(?:phase|stage)[ \-]?[12I]+[ab]?[/\-–][123I]+)\b",
    re.I,
)
"""Words that point to some other event."""
_IN_WHOM = re.compile(
    r"\b(?P<link>in|for|among|with) "
    r"(?!(?:\w+ )?(?:phase|stage|futility|lack|harm|safety|efficacy|benefit|placebo|patients\W*$)|"
    r"(?:failure|success)\b|"
    r"the (?:[\w\-]+ ){0,2}(?:end|trial|study|arm|group)\b|(?:an?|its) |(?-i:[A-Z][a-z]+ )?\d)"
    r"(?=(?P<whom>[^,.;:()]{3,60}?)"
    r"(?:[,.;:()]|$| (?:met|miss|fail|was|were|ha[sd]|did|show|found|[a-z]{4,}ed (?:its|the|no|that))))",
    re.I,
)
_A_CHANGE = re.compile(
    r"\b(?:improvement|reduction|difference|increase|change|decline|gain|drop|fall|rise|benefit)s? $", re.I
)
_PEOPLE = re.compile(r"\b(?:patients|people|adults|participants|subjects|women|men|children|those) $", re.I)
_THOUSANDS = re.compile(
    r"\b(?:[1-9]\d?,\d{3}|[1-9]\d{3,4}) (?:[\w\-]+ )?(?:patients|people|adults|participants)"
)
_SAME_SETTING = 0.6
_SAME_DESIGN = 0.7
_FEWEST_TERMS = 6
_OPENING_PASSAGES = 3


class Resemblance:
    def __init__(self, text: str, passages: Sequence[str], subject: Subject, *, alone: bool) -> None:
        self._text = text
        self._passages = passages
        self._subject = subject
        self._alone = alone

    @cached_property
    def names_the_subject(self) -> bool:
        return mentions(self._subject.names, self._text)

    @cached_property
    def points_away(self) -> bool:
        """Whether anything in it suggests another event: a stage, a name, a number or a drug."""
        text, subject = self._text, self._subject
        return bool(
            ANOTHER.search(text)
            or any(map(subject.is_another_stage, subject.stages_in(text)))
            or subject.other_events_in(text)
            or (subject.has_a_number and REGISTRY_ID.search(text))
            or (not self.names_the_subject and (subject.names_a_rival(text) or subject.strangers_in(text)))
        )

    @cached_property
    def matches_the_design(self) -> bool:
        """An unnamed study is the one asked about if it has its subject, setting, measures and doses."""
        text, subject = self._text, self._subject
        return (
            len(subject.terms) >= _FEWEST_TERMS
            and bool(subject.doses)
            and subject.doses <= quantities(text)
            and (share_found(subject.terms, self._terms) >= _SAME_DESIGN or self._is_as_large)
            and self.names_the_subject
            and subject.ask not in text
            and not self.points_away
        )

    @property
    def _is_as_large(self) -> bool:
        """Few trials ahead of phase 3 enrol thousands."""
        subject = self._subject
        in_its_setting = share_found(subject.setting, self._terms) >= _SAME_SETTING
        return "3" in subject.stages and in_its_setting and _THOUSANDS.search(self._text) is not None

    def fits_setting(self, sentence: str) -> bool:
        """The document is of the question's setting, or else is too brief to have one."""
        subject = self._subject
        if not subject.setting or share_found(subject.setting, self._terms) >= _SAME_SETTING:
            return True
        opening = self._passages[:_OPENING_PASSAGES]
        staged = (each for each in opening if stages(each) & subject.stages)
        if not any(map(self._settings, (sentence, *staged))):
            return True
        stated = (setting for each in (sentence, *opening) for setting in self._settings(each))
        return any(
            each & subject.setting and share_found(each, subject.terms) >= _SAME_SETTING for each in stated
        )

    def fits_stage(self, stage: re.Match[str]) -> bool:
        """Whether "a phase 3 trial", in a question about one, is that one."""
        sentence, subject = stage.string, self._subject
        if subject.names_a_rival(sentence) or self._has_its_own_of_this_stage:
            return False
        return (mentions(subject.names, sentence) or self._implies_the_subject(stage)) and self.fits_setting(
            sentence
        )

    def _implies_the_subject(self, stage: re.Match[str]) -> bool:
        sentence, subject = stage.string, self._subject
        if self.names_the_subject:
            return not (subject.names_a_rival(self._passages[0]) or subject.strangers_in(sentence))
        so_far = self._text[: self._text.find(sentence) + len(sentence)]
        return (
            self._alone
            and re.search(r"(?i)\bthe (?:\w+ )?$", sentence[: stage.start()]) is not None
            and not re.match(r"[\w ]{0,12} of ", sentence[stage.end() :])
            and not (subject.names_a_rival(so_far) or coined_names(so_far))
        )

    @cached_property
    def _has_its_own_of_this_stage(self) -> bool:
        """A report that names its event, or a comparator that the question lacks, keeps to that event."""
        subject, title = self._subject, self._passages[0]
        return (subject.names_a_rival(title) and mentions(subject.names, title)) or any(
            stages(each) & subject.stages and subject.other_events_in(each) for each in self._passages
        )

    @cached_property
    def _terms(self) -> set[str]:
        return terms(self._text)

    def _settings(self, sentence: str) -> list[set[str]]:
        """The terms of each phrase that may say in whom."""
        phrases = (phrase["whom"] for phrase in _IN_WHOM.finditer(sentence) if _says_in_whom(phrase))
        others = (phrase for phrase in phrases if 0 not in places_of(self._subject.names, phrase))
        return [found for phrase in others if (found := terms(phrase) - GENERIC)]


def _says_in_whom(phrase: re.Match[str]) -> bool:
    """As "adults with gout" does, and "a fall in pain" and "with hindsight" do not."""
    if phrase["link"].lower() == "with":
        return _PEOPLE.search(phrase.string, 0, phrase.start()) is not None
    return not _A_CHANGE.search(phrase.string, 0, phrase.start())
