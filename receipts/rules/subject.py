"""Work out what a case asks about: the names and words by which a text would refer to it."""

import re
from functools import cached_property
from itertools import combinations

from receipts.domain.corpus import Case, Entity, Vocabulary
from receipts.domain.dates import MONTHS
from receipts.domain.ids import REGISTRY_ID
from receipts.rules.grammar import studies_in
from receipts.rules.vocabulary import lexicon_for, lowered, starts
from receipts.text.names import long_form, mentions, name_key, places_of, squashed
from receipts.text.words import STOP_WORDS, content_words, sentences, stem, terms

BACKGROUND_KINDS = frozenset({"sponsor", "company", "organisation", "organization", "disease"})

_EVENT_KINDS = frozenset({"trial", "study", "event"})
_LONGEST_ID = 8
_NUMERALS = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_ASIDE = re.compile(r"\([^()]*\)")
_PLACE = re.compile(
    r"\b(in|with) (?!(?:the|an?|its|this|fact|failure|success)\b|\w* ?\d)(?=([^,.;:()]{3,60}))"
)
_CHANGE = re.compile(r"(improvement|reduction|difference|increase|change|decline|gain|fall|rise|benefit)s? $")
_SETTING = re.compile(r" in (.+?)(?: (?:meet|succeed|show|achieve|reach|be)\b|\?|$)")
_PROPER_NAME = re.compile(r"(?<=\s)[A-Z][\w\-]+(?:(?: of(?= [A-Z]))? [A-Z][\w\-]*)*")
_FIRST_NOUN = re.compile(r"^(?:Will|Does|Can) ([a-z][\w\-]{3,}) | of ([a-z][\w\-]{4,})")


class Subject:
    """The event that a case asks about. `ask` is the sentence of the question that asks."""

    def __init__(self, case: Case, vocabulary: Vocabulary | None = None) -> None:
        self.case, self.lexicon, self._has_own_words = case, lexicon_for(vocabulary), vocabulary is not None
        head, mark, _ = case.question.partition("?")
        self.ask = sentences(head.rpartition("\n")[2] + mark)[-1] if mark else head
        self.stage = self.lexicon.stage.search(lowered(self.ask))
        self.doses = re.findall(rf"\d[\d.]*{self.lexicon.unit.pattern}", self.ask, re.I)
        self.proper_terms = terms(" ".join(_PROPER_NAME.findall(self.ask)))
        self._events = [each for each in case.entities if each.names and each.kind.lower() in _EVENT_KINDS]
        listed = (name for each in case.entities for name in each.names)
        self._known = squashed(" ".join([self.ask, *self.event_names, *listed]))
        bare = _ASIDE.sub(" ", self.ask)
        self.terms = terms(bare) - self.lexicon.generic - terms(" ".join(self.names))
        """The stems that set this event apart from others on its subject: in whom, and what it measures."""
        self.setting = terms(found[1]) & self.terms if (found := _SETTING.search(bare)) else set()
        """The part of `terms` that says in whom, such as the disease."""
        kinds, own = {each.kind for each in self.entities[:1]}, " ; ".join(self.names)
        rivals = (each for each in case.entities if each.kind in kinds and each not in self.entities)
        self._rivals = [name for each in rivals for name in each.names if not mentions([name], own)]

    def is_own_stage(self, stage: re.Match[str]) -> bool:
        """Return whether a stage is the question's. Phase 2a is not phase 2b, though either is phase 2."""
        if self.stage is None or {stage[2], self.stage[2]} == {"a", "b"}:
            return False
        return _NUMERALS.get(stage[1], stage[1]) == _NUMERALS.get(self.stage[1], self.stage[1])

    def own_stages(self, text: str) -> list[int]:
        """Return the places in lowered text of the question's stage, and of words such as `pivotal trial`."""
        stages = filter(self.is_own_stage, self.lexicon.stage.finditer(text))
        return sorted([*(each.start() for each in stages), *starts(self.lexicon.pointer, text)])

    def hints_of_others(self, text: str) -> list[int]:
        """Return the places in lowered text of words such as `earlier`, and of other stages.

        If the question gives no stage, the early ones are taken to be other events'.
        """
        stages = (each for each in self.lexicon.stage.finditer(text) if not self.is_own_stage(each))
        others = [each.start() for each in stages if self.stage or each[1] in ("1", "2", "i", "ii")]
        return starts(self.lexicon.other, text) + others

    @cached_property
    def in_field(self) -> bool:
        """Whether the question is of the vocabulary's kind, as a trial is and an election is not."""
        ask = lowered(" ".join([self.ask, *self.case.options]))
        succeeds = self._has_own_words or re.search("succe|positive|fail", ask)
        if self.stage or self.lexicon.in_field.search(ask) or (self.lexicon.events.search(ask) and succeeds):
            return True
        return bool((first := _FIRST_NOUN.match(self.ask)) and self.lexicon.coined_names(first[0]))

    @cached_property
    def entities(self) -> list[Entity]:
        """The entities in the question, in its order, without events or a trial's sponsor or disease."""
        skipped = _EVENT_KINDS | BACKGROUND_KINDS if self.in_field else _EVENT_KINDS
        kept = (each for each in self.case.entities if each.kind.lower() not in skipped)
        places = {each: min(found) for each in kept if (found := places_of(each.names, self.ask))}
        return sorted(places, key=places.__getitem__)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names of the first thing that the question names, such as the drug."""
        if self.entities:
            return self.entities[0].names
        ask = self.ask
        guesses = [(start, ask[start:end]) for start, end in self.lexicon.coined_names(ask)]
        guesses += [(each.start(), each[0]) for each in _PROPER_NAME.finditer(ask)]
        if self.in_field:
            guesses += [(each.start(), each[1] or each[2]) for each in _FIRST_NOUN.finditer(ask)]
        common = self.lexicon.generic | STOP_WORDS | MONTHS.keys()
        names = (name for _, name in sorted(guesses) if common.isdisjoint(terms(name) | {name.lower()}))
        return tuple(names)[:1]

    @cached_property
    def event_names(self) -> tuple[str, ...]:
        """The names of the very event asked about, such as the trial's acronym or its registry number."""
        case, words = self.case, re.findall(r"[a-z]+|\d+", self.case.id.lower())[:_LONGEST_ID]
        # Of the names that the case's id holds as whole words, the longest is taken.
        runs = {"".join(words[start:end]).encode() for start, end in combinations(range(len(words) + 1), 2)}
        found = [(len(name), each) for each in self._events for name in each.names if squashed(name) in runs]
        _, in_the_id = max(found, key=lambda pair: pair[0], default=(0, None))
        own = (each for each in self._events if each == in_the_id or mentions(each.names, self.ask))
        lead = REGISTRY_ID.match(case.provenance or "")
        numbers = [*REGISTRY_ID.findall(f"{case.id} {self.ask}"), *([lead[0]] if lead else [])]
        return (*(name for each in own for name in each.names), *map(str.upper, numbers))

    def is_another_setting(self, sentence: str) -> bool:
        """Return whether a lowered sentence says `in arthritis` or the like, and the question does not."""
        stated = []
        for place in _PLACE.finditer(sentence) if self.setting else ():
            lead, words = sentence[: place.start()], [stem(word) for word in content_words(place[2])][:3]
            is_setting = place[1] == "in" or self.lexicon.people.search(" ".join(lead.split()[-1:]))
            if is_setting and not _CHANGE.search(lead) and words and words[0] not in self.lexicon.generic:
                stated.append(words)
        is_asked = (terms(self.ask).intersection(each) or long_form(each[0], self.ask) for each in stated)
        return bool(stated) and not any(is_asked)

    def other_events_in(self, text: str) -> list[int]:
        """Return the places where a text names another trial or event."""
        is_listed = any(each.names[0] in self.event_names for each in self._events)
        # Where the corpus does not say which event is the case's own, it may be the first listed.
        others = self._events if is_listed else self._events[1:]
        names = [name for each in others for name in each.names if name not in self.event_names]
        cited = [each for each in studies_in(text) if not REGISTRY_ID.match(each[0])] if is_listed else []
        if any(map(REGISTRY_ID.fullmatch, self.event_names)):
            cited += [(each[0], *each.span()) for each in REGISTRY_ID.finditer(text)]
        unknown = [start for name, start, _ in cited if name_key(name) not in self._known]
        return places_of(names, text) + unknown

    def rivals_in(self, text: str) -> list[int]:
        """Return the places where a text names something of the subject's kind that the question does not."""
        coined = self.lexicon.coined_names(text)
        strangers = [start for start, end in coined if name_key(text[start:end]) not in self._known]
        return strangers + places_of(self._rivals, text)
