"""Which event a document is speaking of at each point.

"It missed its endpoint" is a leak or fair evidence according to what "it" is. A document is read as a
person would read it: each mention of an event sets the topic, which holds until the next.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from receipts.audit.passages import passage_spans
from receipts.audit.subject import GENERIC, REGISTRY_ID, Subject, mentions, places_of
from receipts.audit.terms import quantities, share_found, terms
from receipts.audit.unlisted import coined_names
from receipts.text.clauses import clause_at, forecast_words
from receipts.text.mentions import dates_in
from receipts.text.results import DECISIVE, EVENT, STAGE, stages
from receipts.text.sentences import Span


class Topic(Enum):
    THIS = auto()
    """The event that the case asks about."""
    PLANNED = auto()
    """The same event, as something still to come."""
    OTHER = auto()
    UNSAID = auto()


class Mention(NamedTuple):
    start: int
    topic: Topic
    holds: bool = True
    """False for a passing mention, whose topic ends with its sentence."""


_IN_QUESTION = re.compile(
    rf"\b{EVENT} (?:in question|at issue|asked about)|\beventual (?:outcome|results?)\b", re.I
)
_EARLIER = (
    r"earlier|previous|prior|past|preceding|older|pilot|another|other|similar|related|rival|competing|separate|"
    r"different|small|smaller|early-stage|mid-stage|preclinical|dose-\w+|proof-of-concept|feasibility"
)
_ANOTHER = re.compile(
    rf"\b(?:{_EARLIER})\b(?: [\w\-/]+,?){{0,4}}? (?:{EVENT}s?|studies|drugs?|agents?|compounds?|inhibitors?|work)\b|"
    r"\b(?:previously|historically|predecessors?|competitors?|mice|rats|rabbits|dogs|monkeys|animals?|volunteers|"
    r"in vitro|(?:phase|stage)[ \-]?[12I]+[ab]?[/\-–][123I]+)\b",
    re.I,
)
_A_STUDY = re.compile(
    r"\b(?:an?|this|our|one|two|the present|the current) (?:[\w\-/%]+,? ){0,7}?(?:trials?|study|studies|survey|experiment)\b|"
    r"\bwe (?:\w+ly )?[a-z]+ed\b|\b(?:randomi[sz]ed|randomly|enrolled|recruited|methods)\b",
    re.I,
)
_AHEAD = re.compile(
    r"\b(?:under ?way|ongoing|in progress|(?:is|are|now|still) (?:\w+ )?(?:enrolling|recruiting|testing|running)|"
    r"launch\w*|initiat\w+|beg[aiu]ns?|(?<!the )start(?:s|ed)?|first (?:patient|participant)|protocol|to (?:enter|test|assess|evaluate)|rationale|design of|calls? for|"
    r"warrant\w*|support(?:s|ing)? (?:an?|the)|justif\w+|advanc(?:e|es|ing)|mov(?:e|es|ed|ing) (?:\w+ )?(?:in)?to|ahead of(?! schedule))\b",
    re.I,
)
_AS_AN_EVENT = re.compile(
    rf"(?: [\w\-]+,?){{0,5}}? (?:{EVENT}|data|results?|testing|failure|success)\b", re.I
)
_SEVERAL = re.compile(r"(?: [\w\-]+,?){0,3}? (?:trials|studies)\b", re.I)
_IN_WHOM = re.compile(
    r"\b(?:in|for|among|with) (?!(?:\w+ )?(?:phase|stage|futility|lack|harm|safety|efficacy|benefit|placebo|patients\W*$)|"
    r"the (?:\w+ ){0,2}(?:end|trial|study|arm|group)\b|(?:an?|its) |(?-i:[A-Z][a-z]+ )?\d)(?=(?P<whom>[^,.;:()]{3,60}?)(?:[,.;:()]|$| (?:met|miss|fail|was|were|ha[sd]|did|show|found|[a-z]{4,}ed (?:its|the|no|that))))",
    re.I,
)

_POINTING_WORDS = (
    "in question",
    "at issue",
    "asked about",
    "eventual",
    "pivotal",
    "confirmatory",
    "registrational",
    "definitive",
)

_SAME_SETTING = 0.6
_SAME_DESIGN = 0.7
_FEWEST_TERMS = 6
_OPENING_WORDS = 5


class Document:
    def __init__(self, text: str, subject: Subject, *, alone: bool = True) -> None:
        """`alone` is False for text that serves many cases, where a bare "the trial" could be any of them."""
        self.alone = alone
        self.text = text
        self.subject = subject

    @cached_property
    def passages(self) -> list[Span]:
        return passage_spans(self.text)

    def passage_at(self, place: int) -> Span:
        return next((span for span in self.passages if place < span[1]), (0, len(self.text)))

    def topic_at(self, place: int) -> Topic:
        """The nearest mention in the clause decides, then the last before it, then the next in the sentence."""
        start, end = clause_at(self.text, place)
        first, last = self.passage_at(place)
        before = [each for each in self.mentions if each.start <= place]
        after = [each for each in self.mentions if place < each.start < last]
        for near in (
            [each for each in before if each.start >= max(start, first)][-1:],
            [each for each in after if each.start < end][:1],
            [each for each in before if each.start >= first][-1:],
            [each for each in before if each.holds][-1:],
            after[:1],
        ):
            if near:
                return near[0].topic
        return Topic.UNSAID

    def topics_in(self, span: Span) -> set[Topic]:
        return {each.topic for each in self.mentions if span[0] <= each.start < span[1]}

    @cached_property
    def mentions(self) -> list[Mention]:
        found: list[Mention] = []
        for start, end in self.passages:
            sentence = self.text[start:end]
            held = next((each.topic for each in reversed(found) if each.holds), None)
            here = sorted(self._mentions_in(sentence, held), key=lambda mention: mention[0])
            # After "the X trial", "this double-blind trial" is the same one.
            if not here and held is not Topic.THIS and (introduced := _A_STUDY.search(sentence)):
                here = [(introduced.start(), Topic.THIS if self._matches_the_design else Topic.OTHER)]
            for place, topic in here:
                passing = (
                    held is Topic.THIS
                    and topic is Topic.OTHER
                    and len(sentence[:place].split()) > _OPENING_WORDS
                )
                found.append(Mention(start + place, topic, not passing))
                held = held if passing else topic
        return found

    def speaks_of_this_event(self) -> bool:
        text, subject = self.text, self.subject
        may = (
            mentions(subject.event_names, text)
            or stages(text) & subject.stages
            or any(word in text.lower() for word in _POINTING_WORDS)
            or self._matches_the_design
        )
        return bool(may) and any(each.topic is Topic.THIS for each in self.mentions)

    @cached_property
    def is_about_subject(self) -> bool:
        return mentions(self.subject.names, self.text)

    @cached_property
    def is_of_another_event(self) -> bool:
        """Whether anything in it points away from the case: another stage, name, drug or setting."""
        text, subject = self.text, self.subject
        return bool(
            _ANOTHER.search(text)
            or (subject.stages and stages(text) - subject.stages)
            or subject.other_events_in(text)
            or (subject.has_a_number and REGISTRY_ID.search(text))
            or (not self.is_about_subject and (subject.names_a_rival(text) or subject.strangers_in(text)))
        )

    def fits_setting(self, sentence: str) -> bool:
        """The document is of the question's setting, or else it and the sentence are too brief to have one."""
        subject = self.subject
        if not subject.setting or share_found(subject.setting, self._terms) >= _SAME_SETTING:
            return True
        opening = [self.text[start:end] for start, end in self.passages[:3]]
        if not any(_settings(each) for each in opening if stages(each) & subject.stages) and not _settings(
            sentence
        ):
            return True
        stated = (setting for each in (sentence, *opening) for setting in _settings(each))
        return any(
            each & subject.setting and share_found(each, subject.terms) >= _SAME_SETTING for each in stated
        )

    def _mentions_in(self, sentence: str, held: Topic | None) -> Iterator[tuple[int, Topic]]:
        subject = self.subject
        own = [
            *places_of(subject.event_names, sentence),
            *(each.start() for each in _IN_QUESTION.finditer(sentence)),
        ]
        named = [place for place in subject.other_events_in(sentence) if place not in own]
        if subject.has_a_number:
            named += [each.start() for each in REGISTRY_ID.finditer(sentence) if not own]
        others = [*named, *(each.start() for each in _ANOTHER.finditer(sentence))]
        if not own:
            decided = subject.case.decision_date
            others += [each.start for each in dates_in(sentence) if each.when.is_before(decided)]
        staged = [*STAGE.finditer(sentence), *DECISIVE.finditer(sentence)] if subject.stages else []
        for stage in staged:
            if stage[0].lower().startswith("stage") and stage[0].lower() not in subject.ask.lower()[:30]:
                continue
            if not stages(stage[0]) <= subject.stages:
                others.append(stage.start())
            elif not own:
                qualified = bool(named) or any(-40 < place - stage.start() < 50 for place in others)
                continued = held is Topic.THIS and not _SEVERAL.match(sentence, stage.end())
                (own if not qualified and (continued or self._is_this_stage(stage)) else others).append(
                    stage.start()
                )
        this = Topic.PLANNED if own and _looks_ahead(sentence, own[0]) else Topic.THIS
        yield from ((place, this) for place in own)
        yield from ((place, Topic.OTHER) for place in others)

    def _is_this_stage(self, stage: re.Match[str]) -> bool:
        sentence, subject = stage.string, self.subject
        lead = sentence[: stage.start()].lower()
        is_an_event = (
            stage.re is DECISIVE
            or _AS_AN_EVENT.match(sentence, stage.end())
            or lead.endswith(("in ", "its "))
        )
        if not is_an_event or _SEVERAL.match(sentence, stage.end()) or subject.names_a_rival(sentence):
            return False
        if not mentions(subject.names, sentence):
            preceding = self.text[: self.text.find(sentence) + len(sentence)]
            if self.is_about_subject:
                strangers = subject.names_a_rival(
                    self.text[slice(*self.passages[0])]
                ) or subject.strangers_in(sentence)
            else:
                strangers = (
                    not self.alone
                    or not re.search(r"\bthe (?:\w+ )?$", lead)
                    or re.match(r"[\w ]{0,12} of ", sentence[stage.end() :]) is not None
                    or subject.names_a_rival(preceding)
                    or bool(coined_names(preceding))
                )
            if strangers:
                return False
        return not self._opened_on_another_of_this_stage(sentence) and self.fits_setting(sentence)

    def _opened_on_another_of_this_stage(self, sentence: str) -> bool:
        """A report that has named its event, or a comparator that the question lacks, keeps to that event."""
        title = self.text[slice(*self.passages[0])]
        if self.subject.names_a_rival(title) and mentions(self.subject.names, title):
            return True
        others = (self.text[start:end] for start, end in self.passages)
        return any(
            stages(each) & self.subject.stages and self.subject.other_events_in(each)
            for each in others
            if each != sentence
        )

    @cached_property
    def _matches_the_design(self) -> bool:
        """An unnamed study is the one asked about if it has its subject, setting, measures and every dose."""
        subject = self.subject
        doses = quantities(subject.ask)
        return (
            len(subject.terms) >= _FEWEST_TERMS
            and bool(doses)
            and doses <= quantities(self.text)
            and share_found(subject.terms, self._terms) >= _SAME_DESIGN
            and self.is_about_subject
            and stages(self.text) <= subject.stages
            and not (_ANOTHER.search(self.text) or subject.other_events_in(self.text))
        )

    @cached_property
    def _terms(self) -> set[str]:
        return terms(self.text)


def _looks_ahead(sentence: str, place: int) -> bool:
    # "It would end the trial" reports a decision already taken.
    clause = re.sub(
        r"\b(?:would|will) (?=end|stop|halt|terminate|discontinue)",
        "",
        sentence[slice(*clause_at(sentence, place))],
    )
    return bool(forecast_words(clause) or _AHEAD.search(clause if len(clause.split()) > 3 else sentence))


def _settings(sentence: str) -> list[set[str]]:
    """The terms of each phrase that may say in whom."""
    return [found for phrase in _IN_WHOM.finditer(sentence) if (found := terms(phrase["whom"]) - GENERIC)]
