"""Follow which event a text is speaking of.

"It missed its endpoint" is a leak or fair evidence according to what "it" is. Each mention of an event sets
the topic, which holds until the next mention.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Literal, NamedTuple

from receipts.rules.clauses import clause_at, forecasts
from receipts.rules.mentions import dates_in
from receipts.rules.subject import Subject
from receipts.rules.vocabulary import IN_QUESTION, any_of, listed, lowered
from receipts.text.names import long_form, mentions, places_of
from receipts.text.sentences import Span, passage_spans
from receipts.text.terms import content_words, share_found, stem, terms

Role = Literal["source", "shared", "answer"]
"""`shared` text serves many cases, so that "the trial" could be any of them."""

_UNDER_WAY = any_of(
    *listed(r"""under ?way, ongoing, in progress, enrolling, recruiting, launch\w*, initiat\w+, beg[aiu]ns?,
        start(?:s|ed)?, protocol, to (?:enter|test|assess|evaluate), rationale, design of, calls? for,
        warrant\w*, justif\w+, support(?:s|ing)? (?:an?|the), advanc(?:e|es|ing), mov(?:e|es|ed|ing),
        ahead of(?! schedule), is (?:\w+ )?testing""")
)
_COMPARISON = re.compile(r"\b(?:un)?like [^,]+,")
_LABEL = re.compile(r"\bS\d+\b")
_CHANGE = re.compile(
    r"(?:improvement|reduction|difference|increase|change|decline|gain|fall|rise|benefit)s? $"
)
_PLACE = re.compile(
    r"\b(in|with) (?!(?:the|an?|its|this|fact|failure|success)\b|\w* ?\d)(?=([^,.;:()]{3,60}))"
)
_SAME_SETTING = 0.7
_BRIEF = 3
"""A text of more passages than this is a report, and would say in whom its study was made."""
_OPENING_WORDS = 5


class Topic(Enum):
    NAMED = auto()
    """The event in question, by its name."""
    ALIKE = auto()
    """An event with the question's stage, subject and setting."""
    OTHER = auto()
    UNSAID = auto()


THIS_EVENT = (Topic.NAMED, Topic.ALIKE)


class Mention(NamedTuple):
    """A place where a sentence refers to an event."""

    start: int
    topic: Topic
    planned: bool = False
    """Whether it is spoken of as still to come."""


@dataclass(frozen=True)
class Sentence:
    """A passage of a document. Places within it count from its own start."""

    text: str
    lowered: str
    mentions: tuple[Mention, ...]
    held: Mention
    """The mention that set the topic before this sentence."""

    @property
    def topics(self) -> set[Topic]:
        return {each.topic for each in self.mentions}

    def mention_for(self, place: int) -> Mention | None:
        """Return the mention that a verb is told of: one in its clause, else the last one before it."""
        start, end = clause_at(self.lowered, place)
        own = [each for each in self.mentions if start <= each.start < end]
        before = [each for each in self.mentions if each.start < start]
        if own:
            return min(
                own,
                key=lambda each: (
                    each.topic is not Topic.NAMED or each.start > place,
                    each.topic is not Topic.OTHER,
                ),
            )
        return before[-1] if before else None


def is_planned(words: str) -> bool:
    """Return whether lowered words speak of something to come or still under way."""
    return forecasts(words) or _UNDER_WAY.search(words) is not None


class Document:
    """A text that is read for one case. Its sentences are worked out only as far as a check reads."""

    def __init__(self, text: str, subject: Subject, role: Role = "source") -> None:
        self.text = text
        self.lowered = lowered(text)
        self.subject = subject
        self.role = role
        self._sentences: list[Sentence] = []
        self._held = Mention(0, Topic.UNSAID)

    @cached_property
    def spans(self) -> list[Span]:
        return passage_spans(self.text)

    def index_at(self, place: int) -> int:
        """Return the index of the passage that holds a place."""
        return max(0, bisect_right(self.spans, place, key=lambda span: span[0]) - 1)

    def passage(self, index: int) -> str:
        """Return the text of a passage."""
        return self.text[slice(*self.spans[index])]

    def sentence(self, index: int) -> Sentence:
        """Return a passage with its mentions and the topic that held before it."""
        for start, end in self.spans[len(self._sentences) : index + 1]:
            text, plain = self.text[start:end], self.lowered[start:end]
            found = sorted(self._mentions(text, plain), key=lambda each: each.start)
            self._sentences.append(Sentence(text, plain, tuple(found), self._held))
            if self.role == "answer":
                # An argument moves between events freely, so a topic lasts for one sentence.
                self._held = Mention(
                    0, Topic.OTHER if any(m.topic is Topic.OTHER for m in found) else Topic.UNSAID
                )
                continue
            for each in found:
                is_aside = len(text[: each.start].split()) > _OPENING_WORDS or " had " in text[each.start :]
                if not (is_aside and each.topic is Topic.OTHER and self._reports_this_event):
                    self._held = each
        return self._sentences[index]

    @property
    def _reports_this_event(self) -> bool:
        return self._held.topic in THIS_EVENT and not self._held.planned

    @cached_property
    def mentions_of_the_subject(self) -> int:
        return len(places_of(self.subject.names, self.text))

    @cached_property
    def is_about_the_subject(self) -> bool:
        """Whether it names the subject and does not open with a rival, or else names nothing of the kind."""
        opening = self.text[slice(*self.spans[0])] if self.mentions_of_the_subject else self.text
        return not self.subject.rivals_in(opening)

    @cached_property
    def may_report_this_event(self) -> bool:
        """False where it is plain, without following the topic, that the event is at most planned."""
        subject = self.subject
        stages = filter(subject.is_own_stage, subject.lexicon.stage.finditer(self.lowered))
        pointers = subject.lexicon.pointer.finditer(self.lowered)
        for place in (*(each.start() for each in (*stages, *pointers)), *self._own_names):
            start, end = self.spans[self.index_at(place)]
            text = self.lowered[start:end]
            if not is_planned(text[slice(*clause_at(text, place - start))]):
                return True
        return self._has_the_same_design

    @cached_property
    def fits_setting(self) -> bool:
        """Whether its study could have been made in the people that the question gives.

        A report of an event nearly always names it. So where the case gives that name and a report lacks
        it, the report must have most of the setting. Otherwise it must only not state another.
        """
        subject = self.subject
        if self.role != "source" or not subject.setting or len(self.spans) <= _BRIEF or self._own_names:
            return True
        if share_found(subject.setting, self._terms) >= _SAME_SETTING:
            return True
        return not subject.event_names and not self.states_another_setting(self.lowered[: self.spans[1][1]])

    @cached_property
    def points_elsewhere(self) -> bool:
        """Whether anything in it suggests another event: a stage, a word such as `earlier`, or a name."""
        subject = self.subject
        return bool(
            any(map(subject.is_other_stage, subject.lexicon.stage.finditer(self.lowered)))
            or subject.lexicon.other.search(self.lowered)
            or subject.other_events_in(self.text)
            or not self.is_about_the_subject
        )

    def states_another_setting(self, sentence: str) -> bool:
        """Return whether a lowered sentence says `in arthritis` or the like, and the question does not."""
        subject, stated = self.subject, []
        for place in _PLACE.finditer(sentence):
            lead = sentence[: place.start()]
            of_people = subject.lexicon.people.search(" ".join(lead.split()[-1:]))
            if (of_people or place[1] == "in") and not _CHANGE.search(lead):
                words = [stem(word) for word in content_words(place[2])]
                stated += [words[:3]] if words and words[0] not in subject.lexicon.generic else []
        return bool(subject.setting and stated) and not any(
            terms(subject.ask).intersection(words) or long_form(words[0], subject.ask) for words in stated
        )

    def _mentions(self, text: str, plain: str) -> Iterator[Mention]:
        subject, lexicon = self.subject, self.subject.lexicon
        pointers = list(lexicon.pointer.finditer(plain))
        own = places_of(subject.event_names, text) + [
            each.start() for each in pointers if each[0] in IN_QUESTION
        ]
        # "ALPHA and BETA each met their endpoint" tells of both.
        named = [
            place
            for place in subject.other_events_in(text)
            if not any(re.fullmatch(r"[\w\- ]{2,20}(?:/| and )", text[start:place]) for start in own)
        ]
        others = [each.start() for each in lexicon.other.finditer(plain)]
        stages = list(lexicon.stage.finditer(plain))
        others += [each.start() for each in stages if subject.is_other_stage(each)]
        if not own:
            decided = subject.case.decision_date
            named += [each.start for each in dates_in(text, lexicon) if each.when.is_before(decided)]
            named += subject.rivals_in(text)
            others += [each.start() for each in lexicon.plural.finditer(plain)]
        if self.role == "answer":
            named += [each.start() for each in _LABEL.finditer(text)]
        asides = [each.span() for each in _COMPARISON.finditer(plain)]
        named, others = (
            [p for p in some if not any(a <= p < b for a, b in asides)] for some in (named, others)
        )
        found = [(place, Topic.NAMED) for place in own] + [(place, Topic.OTHER) for place in named + others]
        # Sponsors call trials of any stage pivotal, so in a source the word counts only with a plain result.
        is_final = subject.stage and (self.role == "answer" or (not stages and lexicon.result.search(plain)))
        finals = pointers if is_final else ()
        for stage in () if own else (*filter(subject.is_own_stage, stages), *finals):
            if stage.re is lexicon.pointer or self._is_an_event(stage):
                is_alike = not named and self._is_alike(stage, text)
                found.append((stage.start(), Topic.ALIKE if is_alike else Topic.OTHER))
        if not found and not self._reports_this_event and (study := self._new_study(plain)):
            found = [(study.start(), Topic.ALIKE if self._has_the_same_design else Topic.OTHER)]
        for place, topic in found:
            yield Mention(
                place, topic, topic in THIS_EVENT and is_planned(plain[slice(*clause_at(plain, place))])
            )

    def _is_an_event(self, stage: re.Match[str]) -> bool:
        """Return whether a stage stands for an event, as it does not in `the phase 3 dose`."""
        lexicon, rest = self.subject.lexicon, stage.string[stage.end() :]
        return bool(
            stage.string.endswith((" in ", " its ", "after "), 0, stage.start())
            or stage.string[: stage.start()] == "in "
            or re.match(
                rf"(?: [\w\-]+,?){{0,4}}? (?:{lexicon.event}|data|results?|testing|failure|success)\b", rest
            )
            or lexicon.result.match(rest, 1)
        )

    def _is_alike(self, stage: re.Match[str], text: str) -> bool:
        """Return whether `a phase 3 trial`, in a question about one, is that one."""
        plain = stage.string
        if self._reports_this_event:
            return True
        if self.states_another_setting(plain) or self._has_its_own_event:
            return False
        if mentions(self.subject.names, text):
            return True
        if self.role == "answer":
            # "A phase 3 trial" is some other one, and "its" belongs to whatever was last spoken of.
            article = re.search(r"\b(an?|its) (?:\w+ )?$", plain[: stage.start()])
            return not article or (article[1] == "its" and self._held.topic is not Topic.OTHER)
        if self.mentions_of_the_subject:
            return self.is_about_the_subject and (
                self.fits_setting or bool(self.subject.lexicon.result.search(plain))
            )
        is_definite = re.search(r"\b(?:the (?:\w+ )?|^in )$", plain[: stage.start()]) is not None
        return self.role == "source" and is_definite and self.is_about_the_subject

    def _new_study(self, plain: str) -> re.Match[str] | None:
        """Find where a source brings in a study. `This trial failed` brings in none."""
        event = self.subject.lexicon.event
        opening = re.match(rf"\W*this {event} ", plain)
        if self.role == "answer" or (opening and self.subject.lexicon.result.match(plain, opening.end())):
            return None
        return re.search(
            rf"\b(?:an?|this|our|one|the present) (?:[\w\-/%]+,? ){{0,7}}?"
            rf"(?:{event}|survey|experiment|series|analysis)\b"
            r"|\bwe (?:\w+ly )?[a-z]+ed\b|\b(?:randomi[sz]ed|randomly|enrolled|recruited|methods)\b",
            plain,
        )

    @cached_property
    def _has_its_own_event(self) -> bool:
        """Whether it reports an event of the question's stage that has another name, setting or subject."""
        subject = self.subject
        stages = filter(subject.is_own_stage, subject.lexicon.stage.finditer(self.lowered))
        pointers = subject.lexicon.pointer.finditer(self.lowered)
        places = sorted(each.start() for each in (*stages, *pointers) if self.role == "source")
        if any(subject.other_events_in(self.passage(index)) for index in set(map(self.index_at, places))):
            return True
        # A report brings its event in at the start, and does not call it "the phase 3 trial" as if known.
        if (
            not places
            or self.index_at(places[0]) > 1
            or self.lowered.endswith("the ", 0, places[0])
            or self._own_names
        ):
            return False
        opening = self.text[: self.spans[:2][-1][1]]
        return bool(subject.other_events_in(opening)) or not (self.fits_setting and self.is_about_the_subject)

    @cached_property
    def _own_names(self) -> list[int]:
        return places_of(self.subject.event_names, self.text)

    @cached_property
    def _has_the_same_design(self) -> bool:
        """Whether its unnamed study has the question's subject, doses, setting and measures."""
        subject = self.subject
        return bool(
            self.role == "source"
            and subject.doses
            and all(dose in self.text for dose in subject.doses)
            and subject.ask not in self.text
            and self.mentions_of_the_subject
            and not self.points_elsewhere
            and share_found(subject.terms, self._terms) >= _SAME_SETTING
        )

    @cached_property
    def _terms(self) -> set[str]:
        return terms(self.text)
