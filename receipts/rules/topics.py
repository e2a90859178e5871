"""Which event a document is speaking of at each point.

"It missed its endpoint" is a leak or fair evidence according to what "it" is. A document is read as a
person would read it: each mention of an event sets the topic, which holds until the next.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from receipts.rules.clauses import clause_at, forecast_words
from receipts.rules.events import DECISIVE, stages
from receipts.rules.headlines import results_in
from receipts.rules.mentions import dates_in
from receipts.rules.passages import passage_spans
from receipts.rules.resemblance import ANOTHER, Resemblance
from receipts.rules.result_phrases import EVENT
from receipts.rules.subject import REGISTRY_ID, Subject
from receipts.text.names import places_of
from receipts.text.sentences import Span

_IN_QUESTION = re.compile(
    rf"\b{EVENT} (?:in question|at issue|asked about)|\beventual (?:outcome|results?)\b", re.I
)
_DECISIVE = re.compile(rf"{DECISIVE.pattern}|\blate-stage (?:[\w\-]+ )?{EVENT}\b", re.I)
_A_STUDY = re.compile(
    r"\b(?:an?|this|our|one|two|the present|the current) (?:[\w\-/%]+,? ){0,7}?(?:trials?|study|studies|"
    r"survey|experiment|cohort|series|meta-analysis)\b|"
    r"\bwe (?:\w+ly )?[a-z]+ed\b|\b(?:randomi[sz]ed|randomly|enrolled|recruited|methods)\b",
    re.I,
)
_SUMMED_UP = re.compile(r"\W*this (?:trial|study) (?=\w)", re.I)
_EARLY_PHASE = re.compile(r"\bphase[ \-]?(?:[12]|II?)[ab]?\b", re.I)
_AHEAD = re.compile(
    r"\b(?:under ?way|ongoing|in progress|(?:is|are|now|still) (?:\w+ )?(?:enrolling|recruiting|testing|"
    r"running)|launch\w*|initiat\w+|beg[aiu]ns?|(?<!the )start(?:s|ed)?|first (?:patient|participant)|"
    r"protocol|to (?:enter|test|assess|evaluate)|rationale|design of|calls? for|warrant\w*|"
    r"support(?:s|ing)? (?:an?|the)|justif\w+|advanc(?:e|es|ing)|mov(?:e|es|ed|ing) (?:\w+ )?(?:in)?to|"
    r"ahead of(?! schedule))\b",
    re.I,
)
_ALREADY_DECIDED = re.compile(
    r"\b(?:would|will) (?=end|stop|halt|terminate|discontinue)|\bplanned (?=interim)"
)
_AS_AN_EVENT = re.compile(
    rf"(?: [\w\-]+,?){{0,5}}? (?:{EVENT}|data|results?|testing|failure|success)\b| (?:was|failed)\b", re.I
)
_SEVERAL = re.compile(r"(?: [\w\-]+,?){0,3}? (?:trials|studies)\b", re.I)
_POINTING_WORDS = (
    "in question",
    "at issue",
    "asked about",
    "eventual",
    "pivotal",
    "confirmatory",
    "late-stage",
)
_IN_A_STAGE = ("in ", "its ", "abandoned after ", "discontinued after ")
_OPENING_WORDS = 5
_QUALIFYING = range(-40, 50)
"""How near a stage the word "earlier", or a date, must stand to be said of it."""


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


@dataclass(frozen=True)
class Sentence:
    """A passage of a document. Places within it count from its own start."""

    text: str
    span: Span
    mentions: tuple[Mention, ...]
    held: Topic
    """The topic when it begins."""

    @property
    def topics(self) -> set[Topic]:
        return {each.topic for each in self.mentions}

    def topic_at(self, place: int) -> Topic:
        """A mention in the clause decides, else one earlier in the sentence, else the topic that held."""
        start, end = clause_at(self.text, place)
        before = [each for each in self.mentions if each.start <= place]
        after = [each for each in self.mentions if each.start > place]
        if before and before[-1].start >= start:
            return before[-1].topic
        if after and (after[0].start < end or (not before and self.held is Topic.UNSAID)):
            return after[0].topic
        return before[-1].topic if before else self.held


class Document:
    def __init__(self, text: str, subject: Subject, *, alone: bool = True) -> None:
        """`alone` is False for text that serves many cases, where "the trial" could be any of them."""
        self.text = text
        self.subject = subject
        self.alone = alone
        self.spans = passage_spans(text)
        self.passages = [text[start:end] for start, end in self.spans]
        self.resemblance = Resemblance(text, self.passages, subject, alone=alone)

    def index_at(self, place: int) -> int:
        """Of the passage that a place is in."""
        return next((index for index, span in enumerate(self.spans) if place < span[1]), len(self.spans) - 1)

    @cached_property
    def sentences(self) -> list[Sentence]:
        """Working out the topics is the costly step, so checks look at `passages` first."""
        found, held = [], Topic.UNSAID
        for span, text in zip(self.spans, self.passages, strict=True):
            here = sorted(self._mentions_in(text, held), key=lambda mention: mention.start)
            # After "the X trial", "this double-blind trial" is the same one.
            if not here and held is not Topic.THIS and (study := _study_in(text)):
                here = [
                    Mention(study.start(), Topic.THIS if self.resemblance.matches_the_design else Topic.OTHER)
                ]
            found.append(Sentence(text, span, tuple(here), held))
            for mention in here:
                if not (held is Topic.THIS and mention.topic is Topic.OTHER and _is_an_aside(text, mention)):
                    held = mention.topic
        return found

    @cached_property
    def may_speak_of_this_event(self) -> bool:
        """False where it is plain, without working out the topics, that none is THIS."""
        text, subject = self.text, self.subject
        lowered = text.lower()
        return bool(
            places_of(subject.event_names, text)
            or (subject.stage_word and subject.stage_word in lowered and stages(text) & subject.stages)
            or any(word in lowered for word in _POINTING_WORDS)
            or self.resemblance.matches_the_design
        )

    def _mentions_in(self, sentence: str, held: Topic) -> Iterator[Mention]:
        subject = self.subject
        own = places_of(subject.event_names, sentence) + [
            each.start() for each in _IN_QUESTION.finditer(sentence)
        ]
        # "ALPHA and BETA each met their endpoint" tells of both.
        named = [
            place
            for place in subject.other_events_in(sentence)
            if not any(re.fullmatch(r"[\w\- ]{2,20}(?:/| and )", sentence[start:place]) for start in own)
        ]
        qualifiers = [each.start() for each in ANOTHER.finditer(sentence)]
        if not own:
            if subject.is_a_trial and not subject.stages:
                qualifiers += [each.start() for each in _EARLY_PHASE.finditer(sentence)]
            decided = subject.case.decision_date
            qualifiers += [each.start for each in dates_in(sentence) if each.when.is_before(decided)]
            named += [each.start() for each in REGISTRY_ID.finditer(sentence) if subject.has_a_number]
        others, is_named = [*named, *qualifiers], bool(own)
        for stage in self._stages_in(sentence):
            if subject.is_another_stage(stage):
                others.append(stage.start())
            elif not is_named:
                qualified = named or any(place - stage.start() in _QUALIFYING for place in qualifiers)
                (own if not qualified and self._is_this(stage, held) else others).append(stage.start())
        this = Topic.PLANNED if own and _looks_ahead(sentence, own[0]) else Topic.THIS
        yield from (Mention(place, this) for place in own)
        yield from (Mention(place, Topic.OTHER) for place in others)

    def _stages_in(self, sentence: str) -> list[re.Match[str]]:
        found = self.subject.stages_in(sentence)
        # Sponsors call trials of any phase pivotal, so the word counts only with a plain result.
        if self.subject.stage_word and not found and (decisive := _DECISIVE.search(sentence)):
            return [decisive] if any(each.kind for each in results_in(sentence)) else []
        return found

    def _is_this(self, stage: re.Match[str], held: Topic) -> bool:
        sentence, end = stage.string, stage.end()
        if _SEVERAL.match(sentence, end):
            return False
        lead = sentence[: stage.start()].lower()
        is_an_event = stage.re is _DECISIVE or _AS_AN_EVENT.match(sentence, end) or lead.endswith(_IN_A_STAGE)
        return held is Topic.THIS or bool(is_an_event and self.resemblance.fits_stage(stage))


def _study_in(sentence: str) -> re.Match[str] | None:
    """Where a study is brought in. "This trial failed" brings in none."""
    opening = _SUMMED_UP.match(sentence)
    if opening and any(each.kind and each.start == opening.end() for each in results_in(sentence)):
        return None
    return _A_STUDY.search(sentence)


def _is_an_aside(sentence: str, mention: Mention) -> bool:
    """A mention late in a sentence, or in the past perfect, does not change the subject."""
    return len(sentence[: mention.start].split()) > _OPENING_WORDS or " had " in sentence[mention.start :]


def _looks_ahead(sentence: str, place: int) -> bool:
    clause = _ALREADY_DECIDED.sub("", sentence[slice(*clause_at(sentence, place))])
    return bool(forecast_words(clause) or _AHEAD.search(clause if len(clause.split()) > 3 else sentence))
