"""The result of the case in question, told as a fact.

"It failed" is hindsight or history according to what "it" is. So each telling of a result is weighed by
what it is told of, and by whether an early source tells the same.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from receipts.domain.case import Case, Entity
from receipts.rules.clauses import clause_at, forecast_words, sentence_at
from receipts.rules.events import BARE, DECISIVE, OTHER, STAGE, stages
from receipts.rules.known_facts import Known
from receipts.rules.mentions import dates_in, studies_in
from receipts.rules.result_phrases import EVENT, Telling, is_unreal, may_tell, tellings_in, without_results
from receipts.text.names import name_key, name_spans, squashed
from receipts.text.sentences import Span, sentences

_PLACED = re.compile(
    r"(?: [\w\-]+){0,6}? (?:in|at|its|the) (?:the |its |a )?(?:phase|stage|round)[ \-]?\w+", re.I
)
_THE_ONE = re.compile(
    rf"\b{EVENT} (?:in question|at issue|asked about|being asked about)|"
    rf"\b(?:the|this|its) (?:actual|real|eventual|"
    rf"present|very|planned|proposed) (?:{EVENT}|outcome|results?)\b",
    re.I,
)
_ITS_DECISIVE = re.compile(rf"\bits {DECISIVE.pattern}", re.I)
_UNDER_WAY = re.compile(
    r"launch|start|beg[aiu]n|enrol(?!led)|under ?way|ongoing|call(?:s|ed)? for|justif|warrant"
)
_ELSEWHERE = re.compile(r" in (?!the\b|an?\b|phase|fact|\d)")
_EVENT_WORDS = ("phase", "stage", "round", "outcome", "result", *re.findall("[a-z]+", EVENT))
_DETAILS = 3
_DEFINING = re.compile(
    r"\b(?:(?:an?|the|"
    r"same) (?:[\w\-]+,? ){1,3}(?<!fact )(?<!know )(?<!recall )(?<!note )(?<!given )(?<!is )that|who|"
    r"(?:one|setting|population) in which(?: \w+){1,2}) (?:\w+ly |later )?$"
)
"""`a design that showed`: the verb picks out something from the past."""
_COMPARISON = re.compile(r"^\W*(?:un)?like [^,]+,", re.I)
_PLAIN_WORDS = re.compile(
    r"trial|study|primary|endpoint|point|which|that|this|with|were|been|later|went|early|drug"
)


def find_told_result(text: str, case: Case, early: Known, *, about_case: bool) -> Span | None:
    """The place where the text tells how the case turned out, if it does."""
    reading = _Reading(text, case, early, about_case)
    return next(((each.start, each.end) for each in tellings_in(text) if reading.is_outcome(each)), None)


def entities_asked_about(case: Case) -> list[Entity]:
    """The entities in the question, in its order. The first is taken for its subject."""
    question = squashed(case.question)
    places = [
        (min(found), index)
        for index, entity in enumerate(case.entities)
        if (
            found := [
                span
                for name in entity.names
                if name_key(name) in question
                for span in name_spans(name, case.question)
            ]
        )
    ]
    return [case.entities[index] for _, index in sorted(places)]


def _may_name_the_event(sentence: str) -> bool:
    lowered = sentence.lower()
    return any(word in lowered for word in _EVENT_WORDS) and any(
        pattern.search(sentence) for pattern in (STAGE, _THE_ONE, DECISIVE)
    )


@dataclass
class _Reading:
    text: str
    case: Case
    early: Known
    about_case: bool

    def is_outcome(self, telling: Telling) -> bool:
        text = self.text
        first, last = sentence_at(text, telling.start)
        if telling.kind is None and not telling.afterwards and not _may_name_the_event(text[first:last]):
            return False
        start, end = clause_at(text, telling.start)
        end = max(end, clause_at(text, telling.end - 1)[1])
        if is_unreal(text, telling) or _DEFINING.search(text, max(first, telling.start - 50), telling.start):
            return False
        # A clause with no subject of its own, or one led by "In phase 3,", leans on what comes before it.
        if not self._subject_in(text[start : telling.end]) or re.fullmatch(
            r"\W*(?:In|At) [^,]+,", text[first:start]
        ):
            lead = text[start : telling.start].split()
            if len(lead) <= 1 or re.match(r"\W*(?:In|At) ", text[first:start]):
                start = first
        clause, head = text[start:end], text[start : telling.end]
        head = _COMPARISON.sub("", head)
        subject = _COMPARISON.sub("", text[start : telling.start]) if telling.afterwards else head
        if _THE_ONE.search(head):
            return True
        if self._is_about_another(subject, text[telling.end : end]):
            return False
        if self._names_this_stage(head, text[telling.end : end]):
            return not self._earlier_stage_tells(telling, text[first:last])
        if telling.kind is None and not telling.afterwards:
            return False
        if not self._subject_in(head if not telling.afterwards else text[start : telling.end + 12]):
            return False
        return not self._history_tells(telling, clause, text[first:last])

    def _subject_in(self, passage: str) -> bool:
        return bool(
            BARE.search(passage)
            or STAGE.search(passage)
            or any(_mentions(entity, passage) for entity in self._asked_about)
            or (not self.case.entities and self._proper_names & set(re.findall(r"\w+", passage)))
        )

    def _is_about_another(self, head: str, tail: str) -> bool:
        clause = head + tail
        if OTHER.search(head) or re.search(r"\bS\d|\b(?:in|of) (?:[\w\-]+ ){0,2}?" + OTHER.pattern, tail):
            return True
        placed = _PLACED.match(tail)
        if (
            named := (placed and stages(placed[0])) or stages(head) or stages(tail)
        ) and not named & self._stage:
            return True
        if any(each.when.earliest < self.case.decision_date.earliest for each in dates_in(clause)):
            return True
        return self._names_another(clause)

    def _names_another(self, passage: str) -> bool:
        others = (entity for entity in self.case.entities if entity not in self._asked_about)
        kinds = {entity.kind for entity in self._asked_about[:1]}
        return any(entity.kind in kinds and _mentions(entity, passage) for entity in others) or any(
            study.name not in self.case.question for study in studies_in(passage)
        )

    def _names_this_stage(self, head: str, tail: str) -> bool:
        if DECISIVE.search(head) or re.match(f" in the {DECISIVE.pattern}", tail):
            return True
        placed = _PLACED.match(tail)
        return bool(self._stage & stages(head + (placed[0] if placed else "")))

    def _earlier_stage_tells(self, telling: Telling, sentence: str) -> bool:
        """An early source may report an earlier event of the same stage."""
        could_be_past = not telling.afterwards and (self._had_this_stage or _ITS_DECISIVE.search(sentence))
        if could_be_past and any(map(self._names_subject, self._sources_telling(telling))):
            return True
        sources = [
            each
            for each in self._sources_telling(telling)
            if self._stage & stages(each) or DECISIVE.search(each) or DECISIVE.search(sentence)
        ]
        if self._names_another(
            self.text[max(0, telling.start - 400) : telling.start]
        ) and not self._names_subject(sentence):
            return bool(sources)
        if any(_echoes(sentence, each, self.case.question) for each in sources):
            return True
        return bool(sources) and not telling.afterwards and not self.about_case

    def _history_tells(self, telling: Telling, clause: str, sentence: str) -> bool:
        sources = self._sources_telling(telling)
        # The rest of the sentence may show which trial is meant, unless it is told as what came next.
        passages = [clause] if telling.afterwards else [clause, sentence]
        if any(_echoes(passage, each, self.case.question) for each in sources for passage in passages):
            return True
        own = [each for each in sources if not self._asked_about or self._names_subject(each)]
        if self._names_subject(clause) or _ELSEWHERE.match(self.text, telling.end):
            return bool(own) and (not telling.afterwards or telling.kind not in ("failure", "success", None))
        start, end = sentence_at(self.text, telling.start)
        detailed = len(_particulars(self.text[telling.end : end], "")) >= _DETAILS
        if detailed and telling.kind and not telling.afterwards and _tell_outright(own, telling.kind):
            return True
        if not telling.afterwards:
            start = sentence_at(self.text, max(0, start - 3))[0]
        preceding = _COMPARISON.sub("", self.text[start : telling.start])
        leads_back = (
            OTHER.search(preceding) or stages(preceding) - self._stage or self._names_another(preceding)
        )
        if leads_back or re.search(r"\bS\d", sentence):
            return bool(sources)
        return bool(sources) and not telling.afterwards and not self.about_case

    def _sources_telling(self, telling: Telling) -> list[str]:
        texts = self.early.texts
        if telling.kind is None:
            return texts[1:]
        return [each for each in texts[telling.kind != "approval" :] if may_tell(each, telling.kind)]

    def _names_subject(self, passage: str) -> bool:
        return any(_mentions(entity, passage) for entity in self._asked_about[:1])

    @cached_property
    def _had_this_stage(self) -> bool:
        """Whether the subject has had such an event before, which "the phase 3" may then mean."""
        return any(
            (self._stage & stages(sentence) or DECISIVE.search(sentence))
            and self._names_subject(
                f"{source.title} {sentence}" if sentence.startswith("This ") else sentence
            )
            and not (forecast_words(sentence) or _UNDER_WAY.search(sentence))
            for source in self.early.sources
            for sentence in sentences(source.text)
        )

    @cached_property
    def _stage(self) -> set[str]:
        return stages(self.case.question)

    @cached_property
    def _asked_about(self) -> list[Entity]:
        return entities_asked_about(self.case)

    @cached_property
    def _proper_names(self) -> set[str]:
        return set(re.findall(r"(?<= )[A-Z]\w{2,}", self.case.question))


def _mentions(entity: Entity, text: str) -> bool:
    letters = squashed(text)
    return any(
        name_key(name) in letters and (len(name) > 5 or name_spans(name, text)) for name in entity.names
    )


def _tell_outright(sources: list[str], kind: str) -> bool:
    return any(telling.kind == kind for source in sources for telling in tellings_in(source))


def _particulars(passage: str, question: str) -> set[str]:
    """The stems of the words and figures that say more than the question and the bare result do."""
    passage, question = without_results(STAGE.sub(" ", passage)).lower(), question.lower()
    return {
        word[:6]
        for word in re.findall(r"[a-z]{5,}|\d[\d.,]*\d", passage)
        if word[:6] not in question and not _PLAIN_WORDS.match(word)
    }


def _echoes(passage: str, source: str, question: str) -> bool:
    """Whether the passage's particulars are mostly in the source."""
    particulars, source = _particulars(passage, question), source.lower()
    shared = sum(word in source for word in particulars)
    return shared >= 2 and shared >= len(particulars) / 2
