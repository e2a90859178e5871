"""The result of the case in question, told as a fact.

"It failed" is hindsight or history according to what "it" is. So each telling of a result is weighed by
what it is told of, and by whether an early source tells the same.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from receipts.domain.case import Case, Entity
from receipts.grading.known import Known
from receipts.text.clauses import clause_at, forecast_words, is_conditional, sentence_at
from receipts.text.mentions import dates_in, studies_in
from receipts.text.names import name_key, name_spans, squashed
from receipts.text.sentences import Span

_GOAL = r"(?:[\w\-]+ ){0,4}?(?:end ?points?|goals?|objectives?|outcomes?|significance|mark|bar)\b"
_WAS = r"(?:was|were|(?:has|have|had) been|got|proved(?: to be)?|turned out(?: to be)?|came back|read out)"
_ADVERB = r"(?:(?:\w+ly|later|then|since|indeed|also|soon|in fact|already|never|not) )*"

# For each kind of result: how an answer tells it, and how a source might put the same thing.
_RESULTS = {
    "failure": (
        rf"(?:failed|flopped)(?! to (?!meet|reach|hit|achieve|beat))|(?:missed|(?:did not|didn['’]t|never) "
        rf"(?:meet|met|hit|reach|achieve)) {_GOAL}|missed(?=[.,;]|$)|fell short|did (?:not succeed|fail|miss)|"
        rf"(?:has|have) (?:now )?failed|{_WAS} {_ADVERB}(?:an? (?:\w+ )?)?(?:negative|failure|unsuccessful|null|flop|"
        r"futile|ineffective|missed|not met)|(?:ended|resulted) in (?:a )?failure",
        r"fail|miss|\bnot\b|\bno\b|n['’]t\b|negative|futil|non-?significant|neither|halt|stopp|terminat|ineffect",
    ),
    "success": (
        rf"succeeded|did (?:succeed|meet|hit)|(?:met|hit|achieved|reached) {_GOAL}|{_WAS} {_ADVERB}"
        r"(?:an? (?:\w+ )?)?(?:positive|success(?:ful)?|met)|(?:ended|resulted) in (?:a )?success",
        r"succe|\bmet\b|positive|significan|superior|achiev|reach|\bp\s?[<=]|improv|reduc|lower|\bbeat|\bcut",
    ),
    "stop": (
        rf"{_WAS} {_ADVERB}(?:halted|stopped|terminated|discontinued|abandoned|withdrawn|cancell?ed|shelved|"
        r"suspended|pulled|scrapped)|(?:halted|stopped|terminated|ended) (?:early|for futility)|"
        r"(?:halted|terminated|discontinued|abandoned|shelved|scrapped|stopped|withdrew)(?= the | its | it\b| development)",
        r"halt|stop|terminat|discontinu|abandon|withdr|cancel|shelv|suspend|futil|\bended|dropp|paus",
    ),
    "approval": (
        rf"{_WAS} {_ADVERB}(?:approved|licen[sc]ed|authori[sz]ed|cleared)|approved(?= the | it\b)|"
        r"(?:won|gained|received|got|secured|earned|led to) (?:[\w\-]+ ){0,3}?approval|is now (?:approved|marketed|sold)",
        r"approv|licen[sc]|authori[sz]|cleared|market",
    ),
    "win": (r"won|prevailed|was (?:re-?)?elected", r"\bw[oi]n|prevail|elected|victor|defeat|\bbeat"),
    "loss": (r"lost(?= the | by |[.,;]|$)|was defeated|conceded", r"\blos[ts]|defeat|conced"),
    "ruling": (
        r"ruled|struck down|upheld|overturned|was (?:\w+ )?(?:convicted|acquitted|dismissed|blocked|rejected|vetoed)",
        r"\brul(?:ed|ing)|struck|uph[eo]ld|overturn|convict|acquit|dismiss|\bheld|block|reject|veto|revers|affirm",
    ),
    "passage": (
        r"passed|was (?:\w+ )?(?:enacted|ratified|signed|completed)|went through|closed(?=[.,;]| in | on )",
        r"\bpass|enact|ratif|\bsign(?:ed|ing)|clos(?:ed|ing)|complet|approv",
    ),
    "collapse": (
        r"collapsed|defaulted|went bankrupt|filed for bankruptcy|resigned|fell through",
        r"collaps|default|bankrupt|resign|fell through",
    ),
}
_RESULT = re.compile("|".join(rf"\b(?P<{kind}>{told})\b" for kind, (told, _) in _RESULTS.items()), re.I)
_IN_SOURCE = {kind: re.compile(words, re.I) for kind, (_, words) in _RESULTS.items()}

_FINDING = re.compile(
    r"\b(?:showed|found|demonstrated|confirmed|revealed|reported|proved|replicated|delivered|yielded|produced|"
    r"beat|matched|outperformed|reduced|lowered|cut(?= )|increased|raised|improved|slowed|extended|failed|"
    r"did(?: not|n['’]t| no)|read out|ended|vanished|disappeared|evaporated|bore (?:this |it )?out|"
    r"(?:was|were) (?:not |never )?(?:confirmed|replicated|borne out|reproduced|seen|no better|superior|disappointing))\b"
)
_AFTERWARDS = re.compile(
    r"\b(?:(?:went|would go|has gone|goes) on to|would (?:later|eventually|ultimately)|ended up|turned out|"
    r"(?:later|eventually|ultimately|subsequently|afterwards?|in the end|in the event,|has since|have since|in fact|"
    r"in reality|actually|indeed)(?=,? (?:[\w\-]+ ){0,4}?(?:was|were|did|been|met|won|lost|fell|became|came|shown|found|"
    r"borne|[a-z]{2,}[^e\W]ed)\b))",
    re.I,
)
_LATER_VERB = re.compile(
    r"(?P<failure>fail|miss|negative|ineffective|disappoint)|(?P<success>succe|\bme[e]?t\b|positive|borne out|confirm)|"
    r"(?P<stop>halt|stop|terminat|discontinu|abandon|withdr|shelv)|(?P<approval>approv|licen[sc]|market)|"
    r"(?P<win>\bw[io]n\b|elected)|(?P<loss>\blos[et]\b)|(?P<ruling>\brul|str[iu]c?ke? down|uph[eo]ld|overturn|convict|acquit)|"
    r"(?P<passage>\bpass)|(?P<collapse>collaps|default|bankrupt|resign)",
    re.I,
)
_TRIGGER = frozenset(
    """failed flopped missed met hit did didn fell was were been got proved turned came read ended resulted succeeded
    achieved reached halted stopped terminated discontinued abandoned shelved scrapped withdrew approved won gained
    received secured earned led now prevailed lost conceded ruled struck upheld overturned passed went closed collapsed
    defaulted filed resigned showed found demonstrated confirmed revealed reported replicated delivered yielded
    produced beat matched outperformed reduced lowered cut increased raised improved slowed extended vanished
    disappeared evaporated bore gone goes later eventually ultimately subsequently afterwards afterward since
    failure success termination discontinuation approval""".split()  # noqa: SIM905
)

_EVENT = r"(?:trial|study|programme|program|readout|vote|election|case|appeal|deal|merger|bill)"
_STAGE = re.compile(r"\b(?:phase|stage|round)[ \-‐‑]?(iv|i{1,3}|[1-4])[ab]?\b(?![/\-–](?:\d|i))", re.I)
_NUMERALS = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_THE_ONE = re.compile(
    rf"\b{_EVENT} (?:in question|at issue|asked about|being asked about)|\b(?:the|this|its) (?:actual|real|eventual|"
    rf"present|very|planned|proposed) (?:{_EVENT}|outcome|results?)\b",
    re.I,
)
_DECISIVE = re.compile(rf"\b(?:pivotal|confirmatory|registrational|definitive) {_EVENT}\b", re.I)
_BARE = re.compile(
    rf"\b(?:(?:the|this) (?:{_EVENT}|drug|compound|agent|treatment|therapy|product|company|sponsor|court|candidate|"
    r"outcome|results?|answer|(?:co-?)?primary (?:end ?point|outcome)s?)|it|development)\b",
    re.I,
)
_OTHER = re.compile(
    r"\b(?:earlier|previous(?:ly)?|prior|past|preceding|older|original|initial|first|pilot|another|other|others|"
    r"similar|related|rival|competing|competitor|predecessors?|comparable|historical(?:ly)?|already|so far|to date|"
    r"last|many|most|several|every|often|repeatedly|small|smaller|open-label|preclinical|mice|rats|animals?|"
    r"trials|studies|drugs|agents|programmes|programs|subgroup|lower court|(?-i:S\d+))\b",
    re.I,
)
_NOUN_RESULT = re.compile(
    rf"\b(?:the|its|this) (?:(?:{_EVENT}|drug)['’]s )?(?:eventual|subsequent|later|ultimate) (?:[\w\-]+ ){{0,2}}?"
    r"(?:failure|success|termination|discontinuation|approval)\b",
    re.I,
)
_PLAIN_WORDS = re.compile(
    r"trial|study|primary|endpoint|point|which|that|this|with|were|been|later|went|early|drug"
)


@dataclass(frozen=True)
class _Telling:
    start: int
    end: int
    kind: str | None
    """A key of `_RESULTS`, or None for any other finding."""
    afterwards: bool = False


def find_told_result(text: str, case: Case, early: Known, *, about_case: bool) -> Span | None:
    """The place where the text tells how the case turned out, if it does."""
    if _TRIGGER.isdisjoint(re.findall("[a-z]+", text.lower())):
        return None
    reading = _Reading(text, case, early, about_case)
    return next(((each.start, each.end) for each in _tellings(text) if reading.is_outcome(each)), None)


def _tellings(text: str) -> Iterator[_Telling]:
    for found in (*_AFTERWARDS.finditer(text), *_NOUN_RESULT.finditer(text)):
        verb = _LATER_VERB.search(
            text, found.start(), min(found.end() + 60, sentence_at(text, found.start())[1])
        )
        if verb or not re.match("in fact|indeed|actually", found[0], re.I):
            yield _Telling(found.start(), verb.end() if verb else found.end(), verb and verb.lastgroup, True)
    for found in _RESULT.finditer(text):
        yield _Telling(*found.span(), found.lastgroup)
    if _STAGE.search(text) or _THE_ONE.search(text) or _DECISIVE.search(text):
        for found in _FINDING.finditer(text):
            yield _Telling(*found.span(), None)


def _stages(text: str) -> set[str]:
    return {_NUMERALS.get(stage.lower(), stage) for stage in _STAGE.findall(text)}


@dataclass
class _Reading:
    text: str
    case: Case
    early: Known
    about_case: bool

    def is_outcome(self, telling: _Telling) -> bool:
        text = self.text
        first, last = sentence_at(text, telling.start)
        start, end = clause_at(text, telling.start)
        end = max(end, clause_at(text, telling.end - 1)[1])
        if self._is_unreal(telling, start):
            return False
        # A clause with no subject of its own, or one led by "In phase 3,", leans on what comes before it.
        if not self._subject_in(text[start : telling.end]) or re.fullmatch(
            r"\W*(?:In|At) [^,]+,", text[first:start]
        ):
            lead = text[start : telling.start].split()
            if len(lead) <= 1 or re.match(r"\W*(?:In|At) ", text[first:start]):
                start = first
        clause, head = text[start:end], text[start : telling.end]
        if _THE_ONE.search(head):
            return True
        if self._is_about_another(head, text[telling.end : end]):
            return False
        if self._names_this_stage(head, text[telling.end : end]):
            return not self._earlier_stage_tells(telling, text[first:last])
        if telling.kind is None and not telling.afterwards:
            return False
        if not self._subject_in(head if not telling.afterwards else text[start : telling.end + 12]):
            return False
        return not self._history_tells(telling, clause, text[: telling.start], text[first:last])

    def _is_unreal(self, telling: _Telling, clause_start: int) -> bool:
        lead = self.text[clause_start : telling.start]
        if is_conditional(self.text, telling.start):
            return True
        # "a failed trial", "will be halted", "is likely to have failed"
        if re.search(
            r"\b(?:an?|the|of|be|being|is|are|for|to have|(?:would|could|might|may|will) (?:\w+ )?have) $",
            lead,
            re.I,
        ):
            return not telling.afterwards or bool(forecast_words(lead))
        return telling.afterwards and bool(forecast_words(" ".join(lead.split()[-3:])))

    def _subject_in(self, passage: str) -> bool:
        return bool(
            _BARE.search(passage)
            or _STAGE.search(passage)
            or any(_mentions(entity, passage) for entity in self._asked_about)
            or (not self.case.entities and self._proper_names & set(re.findall(r"\w+", passage)))
        )

    def _is_about_another(self, head: str, tail: str) -> bool:
        clause = head + tail
        if _OTHER.search(head) or re.search(r"\bS\d|\b(?:in|of) (?:[\w\-]+ ){0,2}?" + _OTHER.pattern, tail):
            return True
        if (stages := _stages(head) or _stages(tail)) and not stages & self._stage:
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
        if _DECISIVE.search(head):
            return True
        placed = re.match(
            r"(?: [\w\-]+){0,6}? (?:in|at|its|the) (?:the |its |a )?(?:phase|stage|round)[ \-]?\w+",
            tail,
            re.I,
        )
        return bool(self._stage & _stages(head + (placed[0] if placed else "")))

    def _earlier_stage_tells(self, telling: _Telling, sentence: str) -> bool:
        """An early source may report an earlier event of the same stage."""
        sources = [
            each
            for each in self._sources_telling(telling)
            if self._stage & _stages(each) or _DECISIVE.search(each) or _DECISIVE.search(sentence)
        ]
        if self._names_another(self.text[: telling.start]) and not self._names_subject(sentence):
            return bool(sources)
        if any(_echoes(sentence, each, self.case.question) for each in sources):
            return True
        return bool(sources) and not telling.afterwards and not self.about_case

    def _history_tells(self, telling: _Telling, clause: str, before: str, sentence: str) -> bool:
        sources = self._sources_telling(telling)
        if any(_echoes(clause, each, self.case.question) for each in sources):
            return True
        own = [each for each in sources if not self._asked_about or self._names_subject(each)]
        if self._names_subject(clause):
            return bool(own) and (not telling.afterwards or telling.kind not in ("failure", "success", None))
        start = sentence_at(self.text, telling.start)[0]
        context = (
            before[sentence_at(before, max(0, start - 3))[0] :] if not telling.afterwards else before[start:]
        )
        leads_back = _OTHER.search(context) or _stages(context) - self._stage or self._names_another(context)
        if leads_back or re.search(r"\bS\d", sentence):
            return bool(sources)
        return bool(sources) and not telling.afterwards and not self.about_case

    def _sources_telling(self, telling: _Telling) -> list[str]:
        texts = self.early.texts
        if telling.kind is None:
            return texts[1:]
        return [each for each in texts[telling.kind != "approval" :] if _IN_SOURCE[telling.kind].search(each)]

    def _names_subject(self, passage: str) -> bool:
        return any(_mentions(entity, passage) for entity in self._asked_about[:1])

    @cached_property
    def _stage(self) -> set[str]:
        return _stages(self.case.question)

    @cached_property
    def _asked_about(self) -> list[Entity]:
        """The entities in the question, in its order."""
        question = squashed(self.case.question)
        places = [
            (min(found), index)
            for index, entity in enumerate(self.case.entities)
            if (found := [place for name in entity.names if (place := question.find(name_key(name))) >= 0])
        ]
        return [self.case.entities[index] for _, index in sorted(places)]

    @cached_property
    def _proper_names(self) -> set[str]:
        return set(re.findall(r"(?<= )[A-Z]\w{2,}", self.case.question))


def _mentions(entity: Entity, text: str) -> bool:
    letters = squashed(text)
    return any(
        name_key(name) in letters and (len(name) > 5 or name_spans(name, text)) for name in entity.names
    )


def _echoes(passage: str, source: str, question: str) -> bool:
    """Whether the passage's particulars, beyond those of the question, are mostly in the source."""
    passage = _RESULT.sub(" ", _STAGE.sub(" ", passage)).lower()
    source, question = source.lower(), question.lower()
    particulars = {
        word[:6]
        for word in re.findall(r"[a-z]{5,}|\d[\d.,]*\d", passage)
        if word[:6] not in question and not _PLAIN_WORDS.match(word) and not _LATER_VERB.match(word)
    }
    shared = sum(word in source for word in particulars)
    return shared >= 2 and shared >= len(particulars) / 2
