"""Follow which event a text is speaking of.

"It missed its endpoint" is a leak or fair evidence according to what "it" is. Each mention of an event sets
the topic, which holds until the next mention.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from receipts.rules.grammar import clause, clause_at, dates_in, forecasts
from receipts.rules.subject import Subject
from receipts.rules.vocabulary import IN_QUESTION, any_of, lowered, starts
from receipts.text.names import mentions, places_of
from receipts.text.words import Span, passage_spans, share_found, terms

Role = Literal["source", "shared", "answer"]
"""`shared` text serves many cases, so that "the trial" could be any of them."""
Topic = Literal["named", "alike", "other", "unsaid"]
"""`named` is the event in question by its name, and `alike` one with its stage, subject and setting."""
THIS_EVENT = ("named", "alike")

_UNDER_WAY = any_of(r"""under ?way, ongoing, in progress, enrolling, recruiting, launch\w*, initiat\w+,
    beg[aiu]ns?, start(?:s|ed)?, protocol, to (?:enter|test|assess|evaluate), rationale, design of,
    calls? for, warrant\w*, justif\w+, support(?:s|ing)? (?:an?|the), advanc(?:e|es|ing),
    mov(?:e|es|ed|ing), ahead of(?! schedule), is (?:\w+ )?testing""")
_COMPARISON = re.compile(r"\b(?:un)?like [^,]+,")
_LABEL = re.compile(r"\bS\d+\b")
_JOINED = re.compile(r"[\w\- ]{2,20}(?:/| and )")
_SAME_SETTING = 0.7
_BRIEF = 3
"""A text of more sentences than this is a report, and would say in whom its study was made."""
_OPENING_WORDS = 5


class Mention(NamedTuple):
    """A place where a sentence refers to an event, and whether it speaks of it as still to come."""

    start: int
    topic: Topic
    planned: bool = False

    @property
    def reports_this_event(self) -> bool:
        return self.topic in THIS_EVENT and not self.planned


def is_planned(words: str) -> bool:
    """Return whether lowered words speak of something to come or still under way."""
    return forecasts(words) or _UNDER_WAY.search(words) is not None


class Sentence:
    """A passage of a document. Places within it count from its own start."""

    def __init__(self, document: "Document", index: int, span: Span) -> None:
        self.document, self.index, self.span = document, index, span
        self.subject, self.lexicon = document.subject, document.subject.lexicon
        self.text, self.lowered = document.text[slice(*span)], document.lowered[slice(*span)]

    @property
    def held(self) -> Mention:
        """The mention that set the topic before this sentence."""
        return self.document.topics[self.index][0]

    @property
    def mentions(self) -> list[Mention]:
        return self.document.topics[self.index][1]

    @property
    def mentions_another(self) -> bool:
        """Whether it mentions an event other than the one in question."""
        return any(each.topic == "other" for each in self.mentions)

    @property
    def names_the_subject(self) -> bool:
        return mentions(self.subject.names, self.text)

    def mention_for(self, place: int) -> Mention | None:
        """Return the mention that a verb is told of: one in its clause, else the last one before it."""
        start, end = clause_at(self.lowered, place)
        own = [each for each in self.mentions if start <= each.start < end]
        named = [each for each in own if each.topic == "named" and each.start <= place]
        others = [each for each in own if each.topic == "other"]
        before = [each for each in self.mentions if each.start < start]
        return next(iter(named or others or own or before[-1:]), None)


class Document:
    """A text that is read for one case. Each property is worked out only when a check needs it."""

    def __init__(self, text: str, subject: Subject, role: Role = "source") -> None:
        self.text, self.lowered, self.subject, self.role = text, lowered(text), subject, role
        self.sentences = [Sentence(self, index, span) for index, span in enumerate(passage_spans(text))]
        self._opening = text[: self.sentences[1].span[1]] if len(self.sentences) > 1 else text
        self.mentions_of_the_subject = len(places_of(subject.names, text))
        self._own_names = places_of(subject.event_names, text)
        self._own_stages = subject.own_stages(self.lowered)

    def sentence_at(self, place: int) -> Sentence:
        """Return the sentence that holds a place."""
        return self.sentences[max(0, bisect_right(self.sentences, place, key=lambda each: each.span[0]) - 1)]

    @cached_property
    def topics(self) -> list[tuple[Mention, list[Mention]]]:
        """For each sentence, the mention that held before it, and its own mentions."""
        topics, held = [], Mention(0, "unsaid")
        for sentence in self.sentences:
            found = [
                Mention(place, topic, topic != "other" and is_planned(clause(sentence.lowered, place)))
                for place, topic in sorted(self._mentions(sentence, held), key=lambda pair: pair[0])
            ]
            topics.append((held, found))
            for each in found:
                before, after = sentence.text[: each.start], sentence.text[each.start :]
                is_aside = len(before.split()) > _OPENING_WORDS or " had " in after
                if not (is_aside and each.topic == "other" and held.reports_this_event):
                    held = each
            if self.role == "answer":
                # An argument moves between events freely, so a topic lasts for one sentence.
                held = Mention(0, "other" if any(each.topic == "other" for each in found) else "unsaid")
        return topics

    @cached_property
    def is_about_the_subject(self) -> bool:
        """Whether it names the subject and does not open with a rival, or else names nothing of the kind."""
        opening = self.sentences[0].text if self.mentions_of_the_subject else self.text
        return not self.subject.rivals_in(opening)

    @cached_property
    def may_report_this_event(self) -> bool:
        """False where it is plain, without following the topic, that the event is at most planned."""
        places = [(self.sentence_at(place), place) for place in (*self._own_stages, *self._own_names)]
        clauses = (clause(sentence.lowered, place - sentence.span[0]) for sentence, place in places)
        return not all(map(is_planned, clauses)) or self._has_the_same_design

    @cached_property
    def fits_setting(self) -> bool:
        """Whether its study could have been made in the people that the question gives.

        A report of an event nearly always names it. So where the case gives that name and a report lacks
        it, the report must have most of the setting. Otherwise it must only not state another.
        """
        subject = self.subject
        if self.role != "source" or not subject.setting or len(self.sentences) <= _BRIEF or self._own_names:
            return True
        if share_found(subject.setting, terms(self.text)) >= _SAME_SETTING:
            return True
        return not (subject.event_names or subject.is_another_setting(lowered(self._opening)))

    @cached_property
    def points_elsewhere(self) -> bool:
        """Whether anything in it suggests another event: a stage, a word such as `earlier`, or a name."""
        hints = self.subject.hints_of_others(self.lowered) or self.subject.other_events_in(self.text)
        return bool(hints) or not self.is_about_the_subject

    def _mentions(self, sentence: Sentence, held: Mention) -> Iterator[tuple[int, Topic]]:
        """Yield the place and topic of each mention of an event in a sentence."""
        subject, lexicon, text, plain = self.subject, sentence.lexicon, sentence.text, sentence.lowered
        pointers, stages = list(lexicon.pointer.finditer(plain)), list(lexicon.stage.finditer(plain))
        own = places_of(subject.event_names, text)
        own += [each.start() for each in pointers if each[0] in IN_QUESTION]
        named, hinted = subject.other_events_in(text), subject.hints_of_others(plain)
        # "ALPHA and BETA each met their endpoint" tells of both.
        named = [place for place in named if not any(_JOINED.fullmatch(text, start, place) for start in own)]
        if not own:
            decided = subject.case.decision_date
            named += [each.start for each in dates_in(text, lexicon) if each.when.is_before(decided)]
            named += subject.rivals_in(text)
            hinted += starts(lexicon.plural, plain)
        if self.role == "answer":
            named += starts(_LABEL, text)
        asides = {place for each in _COMPARISON.finditer(plain) for place in range(*each.span())}
        others = [place for place in named + hinted if place not in asides]
        # Sponsors call trials of any stage pivotal, so in a source the word counts only with a plain result.
        is_final = subject.stage and (self.role == "answer" or (not stages and lexicon.result.search(plain)))
        alike = [each for each in stages if subject.is_own_stage(each) and lexicon.stands_for_event(each)]
        alike = [] if own else alike + (pointers if is_final else [])
        yield from ((place, "named") for place in own)
        yield from ((place, "other") for place in others)
        for stage in alike:
            is_alike = asides.issuperset(named) and self._is_alike(stage.start(), sentence, held)
            yield stage.start(), "alike" if is_alike else "other"
        is_silent = not (own or others or alike or held.reports_this_event)
        if is_silent and self.role != "answer" and (study := lexicon.new_study(plain)):
            yield study.start(), "alike" if self._has_the_same_design else "other"

    def _is_alike(self, place: int, sentence: Sentence, held: Mention) -> bool:
        """Return whether `a phase 3 trial`, in a question about one, is that one."""
        if held.reports_this_event:
            return True
        if self.subject.is_another_setting(sentence.lowered) or self._has_its_own_event:
            return False
        if sentence.names_the_subject:
            return True
        if self.role == "answer":
            # "A phase 3 trial" is some other one, and "its" belongs to whatever was last spoken of.
            article = re.search(r"\b(an?|its) (?:\w+ )?$", sentence.lowered[:place])
            return not article or (article[1] == "its" and held.topic != "other")
        if self.mentions_of_the_subject:
            tells_a_result = sentence.lexicon.result.search(sentence.lowered) is not None
            return self.is_about_the_subject and (self.fits_setting or tells_a_result)
        is_definite = re.search(r"\b(?:the (?:\w+ )?|^in )$", sentence.lowered[:place]) is not None
        return self.role == "source" and is_definite and self.is_about_the_subject

    @cached_property
    def _has_its_own_event(self) -> bool:
        """Whether it reports an event of the question's stage that has another name, setting or subject."""
        subject, places = self.subject, self._own_stages
        if self.role != "source" or not places:
            return False
        if any(subject.other_events_in(each.text) for each in set(map(self.sentence_at, places))):
            return True
        # A report brings its event in at the start, and does not call it "the phase 3 trial" as if known.
        if places[0] >= len(self._opening) or self.lowered.endswith("the ", 0, places[0]) or self._own_names:
            return False
        fits = self.fits_setting and self.is_about_the_subject
        return bool(subject.other_events_in(self._opening)) or not fits

    @cached_property
    def _has_the_same_design(self) -> bool:
        """Whether its unnamed study has the question's subject, doses, setting and measures."""
        subject = self.subject
        has_the_doses = subject.doses and all(dose in self.text for dose in subject.doses)
        if self.role != "source" or not has_the_doses or subject.ask in self.text:
            return False
        is_near = bool(self.mentions_of_the_subject) and not self.points_elsewhere
        return is_near and share_found(subject.terms, terms(self.text)) >= _SAME_SETTING
