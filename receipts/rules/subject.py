"""What a case asks about: the names and words by which a text would refer to it."""

import re
from functools import cached_property
from itertools import combinations

from receipts.domain.case import Case, Entity
from receipts.domain.dates import MONTHS
from receipts.rules.events import STAGE, stages
from receipts.rules.mentions import studies_in
from receipts.rules.terms import quantities, terms
from receipts.rules.unlisted import coined_names
from receipts.text.names import mentions, name_key, name_spans, places_of, squashed

REGISTRY_ID = re.compile(r"\b(?:NCT ?\d{8}|ISRCTN ?\d{8}|ACTRN\d{14}|\d{4}-\d{6}-\d\d)\b", re.I)

_BEFORE_THE_ASK = re.compile(
    r"\n|[.!](?<!\b[A-Zv]\.)(?<!\b(?:vs|Co|Dr|Jr|Mr|Ms|No|St)\.)(?<!\b(?:Inc|Ltd|Mrs|Gov|Sen)\.)\s+(?=[A-Z])"
)
_EVENT_KINDS = frozenset({"trial", "study", "event"})
_BACKGROUND_KINDS = frozenset({"sponsor", "company", "organisation", "organization", "disease"})
_LONGEST_ID = 8
_STUDY = re.compile(r"\b(?:trial|study|end ?point|phase [1-4I])", re.I)
_WORKS = re.compile(r"phase [1-4I]|end ?point|succe|positive|primary|fail|effica|benefit|\bmet\b", re.I)
_TREATS = re.compile(
    r"\b(?:improve|reduce|slow|prolong|extend|prevent|lower|ease|beat|outperform|work|effective|superior|"
    r"succeed)\b",
    re.I,
)
_CLINICAL = re.compile(r"\b(?:placebo|survival|patients|mortality|remission|symptoms|disease|cancer)\b", re.I)
_ASIDE = re.compile(r"\([^)]*\)")
_SETTING = re.compile(r" in (.+?)(?: (?:meet|succeed|show|achieve|reach|be)\b|\?|$)")
GENERIC = terms(
    "phase trial study meet primary endpoint patients adults people daily twice every placebo change time"
)
_NAMED = re.compile(
    r"(?<=\s)[A-Z][\w\-]+(?:(?: of(?= [A-Z]))? [A-Z\d][\w\-]*)*|"
    r"(?<=trial of )[a-z][\w\-]{4,}|(?<=study of )[a-z][\w\-]{4,}"
)
_WILL_IT = re.compile(
    r"(?:Will|Does|Can) (?!(?:this|that|adding|drug|compound|treatment|trial|study|phase) )([a-z][\w\-]{3,}) "
)
_PROPER_NAME = re.compile(r"(?<=\s)[A-Z]\w+(?:(?: of)? [A-Z]\w+)*")


class Subject:
    """Each property is worked out only when a check needs it."""

    def __init__(self, case: Case) -> None:
        self.case = case

    @cached_property
    def ask(self) -> str:
        """The sentence of the question that asks."""
        question = self.case.question
        head, mark, _ = question.partition("?")
        return _BEFORE_THE_ASK.split(head)[-1].strip() + mark if mark else question

    @cached_property
    def stages(self) -> set[str]:
        found = STAGE.search(self.ask)
        return stages(found[0]) if found else set()

    @cached_property
    def stage_word(self) -> str | None:
        """`phase`, `stage` or `round`."""
        found = STAGE.search(self.ask)
        return found[0][:5].lower() if found else None

    def stages_in(self, text: str) -> list[re.Match[str]]:
        """In the question's own word: to a question on a phase 3 trial, "stage 4" is a disease's."""
        word = self.stage_word
        return [each for each in STAGE.finditer(text) if each[0].lower().startswith(word)] if word else []

    def is_another_stage(self, stage: re.Match[str]) -> bool:
        """Phase 2a is not phase 2b, though either is phase 2."""
        own = STAGE.search(self.ask)
        letters = {each[0][-1].lower() for each in (stage, own) if each}
        return not stages(stage[0]) <= self.stages or letters == {"a", "b"}

    @cached_property
    def doses(self) -> set[str]:
        return quantities(self.ask)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Of the first thing that the question names, such as the drug."""
        if self._asked:
            return self._asked[0].names
        if self.is_a_trial and (treatment := _WILL_IT.match(self.ask)):
            return (treatment[1],)
        named = (
            name
            for name in _NAMED.findall(self.ask)
            if not stages(name) and name.split()[0].lower() not in MONTHS
        )
        return tuple(named)[:1]

    @cached_property
    def parties(self) -> list[set[str]]:
        """The words of each proper name in the question. A text may use any of them for short."""
        names = (name for name in dict.fromkeys(_PROPER_NAME.findall(self.ask)) if name.lower() not in MONTHS)
        return [set(name.lower().split()) for name in names]

    @cached_property
    def event_names(self) -> tuple[str, ...]:
        """Of the very event asked about, such as the trial's acronym or its registry number."""
        case = self.case
        names = [
            name
            for each in self._events
            if each == self._in_the_id or mentions(each.names, self.ask)
            for name in each.names
        ]
        lead = REGISTRY_ID.match(case.provenance or "")
        numbers = [*REGISTRY_ID.findall(f"{case.id} {self.ask}"), *([lead[0]] if lead else [])]
        return (*names, *(number.upper() for number in numbers))

    @cached_property
    def has_a_number(self) -> bool:
        return any(map(REGISTRY_ID.fullmatch, self.event_names))

    @cached_property
    def terms(self) -> set[str]:
        """What sets this event apart from others on its subject: whom it studies, and what it measures."""
        return terms(_ASIDE.sub(" ", self.ask)) - GENERIC - terms(" ".join(self.names))

    @cached_property
    def common_terms(self) -> set[str]:
        """The part of `terms` that is no proper name."""
        return self.terms - terms(" ".join(word for party in self.parties for word in party))

    @cached_property
    def setting(self) -> set[str]:
        """The part of `terms` that says in whom, such as the disease."""
        found = _SETTING.search(_ASIDE.sub(" ", self.ask))
        return terms(found[1]) & self.terms if found else set()

    @cached_property
    def is_a_trial(self) -> bool:
        """Whether it asks if a study or a treatment will work, as against an election or a ruling."""
        return self.speaks_of_a_study or bool(
            _TREATS.search(self.ask) and (_CLINICAL.search(self.ask) or coined_names(self.ask))
        )

    @cached_property
    def speaks_of_a_study(self) -> bool:
        return bool(_STUDY.search(self.ask) and _WORKS.search(" ".join([self.ask, *self.case.options])))

    @cached_property
    def verbs(self) -> set[str]:
        """Stems of the words that may be the question's verb: the first that are not names."""
        words = re.findall(r"(?<= )[a-z]{3,}\b", self.ask)
        return set(list(dict.fromkeys(each for word in words for each in terms(word)))[:2])

    def other_events_in(self, text: str) -> list[int]:
        """The places where it names another trial or event."""
        # Where the corpus does not say which event is the case's own, it may be the first listed.
        listed = self._events if self._own_event_is_listed else self._events[1:]
        places = places_of(
            [name for each in listed for name in each.names if name not in self.event_names], text
        )
        if self._own_event_is_listed:
            unknown = (each for each in studies_in(text) if name_key(each.name) not in self._known)
            places += [each.start for each in unknown if not mentions(self.event_names, each.name)]
        return places

    def strangers_in(self, text: str) -> bool:
        """Whether it has what looks like the name of a drug that the case does not list."""
        return any(name_key(text[start:end]) not in self._known for start, end in coined_names(text))

    @cached_property
    def _known(self) -> bytes:
        listed = (name for each in self.case.entities for name in each.names)
        return squashed(" ".join([self.ask, *self.event_names, *listed]))

    def names_a_rival(self, text: str) -> bool:
        """Whether it names something of the subject's kind, such as a drug, that the question does not."""
        return mentions(self._rivals, text)

    @cached_property
    def _rivals(self) -> list[str]:
        kinds = {entity.kind for entity in self._asked[:1]}
        rivals = (each for each in self.case.entities if each.kind in kinds and each not in self._asked)
        return [
            name for entity in rivals for name in entity.names if not mentions([name], " ; ".join(self.names))
        ]

    @cached_property
    def _in_the_id(self) -> Entity | None:
        """The event whose name the case's id is, or holds as whole words. Of several, the longest name."""
        words = re.findall(r"[a-z]+|\d+", self.case.id.lower())[:_LONGEST_ID]
        runs = {"".join(words[start:end]).encode() for start, end in combinations(range(len(words) + 1), 2)}
        found = [(len(name), each) for each in self._events for name in each.names if squashed(name) in runs]
        return max(found, key=lambda pair: pair[0])[1] if found else None

    @cached_property
    def _own_event_is_listed(self) -> bool:
        return any(entity.names[0] in self.event_names for entity in self._events)

    @cached_property
    def _events(self) -> list[Entity]:
        return [each for each in self.case.entities if each.names and each.kind.lower() in _EVENT_KINDS]

    @cached_property
    def _asked(self) -> list[Entity]:
        """The entities in the question, in its order: not events, nor a trial's sponsor or disease."""
        letters = squashed(self.ask)
        places = [
            (start, -end, order)
            for order, entity in enumerate(self.case.entities)
            if entity not in self._events
            and not (self.is_a_trial and entity.kind.lower() in _BACKGROUND_KINDS)
            for name in entity.names
            if name_key(name) in letters
            for start, end in name_spans(name, self.ask)
        ]
        return [self.case.entities[order] for order in dict.fromkeys(place[2] for place in sorted(places))]
