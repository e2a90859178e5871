"""Find the cases of a run whose answer a worked example, tool result, memory or transcript showed."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from receipts.audit.names import NameIndex, Spelling, spelling
from receipts.domain.base import Record
from receipts.domain.corpus import Case, Corpus
from receipts.domain.grade import SCORED
from receipts.domain.run import Passage, Result, RunRecord
from receipts.rules.leaks import Part
from receipts.rules.prompts import read_part
from receipts.rules.subject import Subject
from receipts.text.names import Masker
from receipts.text.words import Span

_MODELS_TURN = re.compile(
    r"^\W{0,3}(?:assistant|model|ai)\W{0,3}:.*?"
    r"(?=^\W{0,3}(?:user|human|tool|system|grader|feedback|observation)\W{0,3}:|\Z)",
    re.I | re.M | re.S,
)
_OBJECT = re.compile(r'\{\s*"')
_REASONING = ("claims", "argument", "mechanism", "probability")
_GOLD = (
    r"(?:right|correct|true|gold|actual|real|expected|reference)[ _](?:verdict|answer|label|outcome|result|"
    r"option)|ground[ _\-]truth|answer[ _]key|should have been|"
    r"\b(?:gold|expected|truth|solution|label|target|outcome|resolved|resolution)"
)
_ANY_ANSWER = r"\b(?:verdict|answer|result|A)"
_ANSWERED = r"\b(?:answer(?:ed)?|said|chose|gave|predict\w+|verdict|guess\w*)"
_JOINT = r"(?:\W{0,6}(?:verdict|is|was|to|as|an?)\b){0,3}\W{1,8}"
_BESIDE = r"(?: (?:trial|study|case|question))?\W{1,8}"
_AS_AN_ANSWER = r"(?![^\W_]| \| | or |\W{1,3}(?:only )?(?:if|when|unless|means)\b| [a-z]+ (?:was|is|of|on)\b)"
_RULE = re.compile(r"\b(?:will|would|otherwise|if)\b[^.?\n]*$", re.I)
_OWN_GUESS = re.compile(
    r"\b(?:my|your|I|you|we|model|predict\w*|guess\w*|claims|argument|probability)\b", re.I
)
_CORRECTION = re.compile(
    r"\b(?:wrong(?:ly)?|incorrect(?:ly)?|mistake\w*|unsolved|should have been|correct\W{1,4}(?:false|0)|"
    r"(?:score|grade|reward)\W{1,4}(?:0(?:\.0)?(?![.,]?\d)|-1|fail))\b",
    re.I,
)
_PRAISE = re.compile(
    r"\b(?:(?:was|is|marked|graded|judged)\W{1,3}(?:correct|right|proven)\b(?! (?:answer|verdict))|"
    r"correct\W{1,4}true|(?:score|reward)\W{1,4}1\b)|[(,:;\-] ?correct(?:[).]|$)",
    re.I | re.M,
)
_REACH = 300
_SHOWN = 240
_NUMBERED = re.compile(r"(?i)(?:case|question|item|\bid|#|\bq)\W{0,4}$")
_FEWEST_WORDS, _OPENING_WORDS = 8, 40
"""An outcome source is known by its opening words, if it has enough."""
_NEGLIGIBLE = 0.05
"""Dropping this share of the cases, however they were chosen, moves a rate by about as much at most."""

By = Literal["question", "id", "name", "outcome_source"]


class _Reference(NamedTuple):
    """A place where a text refers to a case."""

    start: int
    end: int
    case: str
    by: By


class Exposure(NamedTuple):
    """A passage that shows a case's answer."""

    case: str
    passage: str
    corrects: bool = False
    """It is feedback on an answer that was wrong."""


class Exposures:
    """Finds the answers that passages show. With `masked`, a question is also known with its names masked."""

    def __init__(self, corpus: Corpus, *, masked: bool = False) -> None:
        self.masked = masked
        self._subjects = {case.id: Subject(case, corpus.info.vocabulary) for case in corpus.cases}
        self._phrases: dict[Spelling, dict[str, By]] = defaultdict(dict)
        for case_id, subject in self._subjects.items():
            for phrase, by in _phrases_of(subject, corpus, masked):
                self._phrases[spelling(phrase)].setdefault(case_id, by)
        self._index = NameIndex(self._phrases)
        self._read: dict[Passage, list[Exposure] | str] = {}
        """What each passage shows of the cases that it refers to, or its text if it refers to none."""

    def shown_by(self, passage: Passage, asked: Case) -> list[Exposure]:
        """Return the answers shown. A passage that names no case is about the one asked, but for examples."""
        if passage not in self._read:
            text, has_own_words = _given_in(passage)
            references = [
                _Reference(start, end, case, by)
                for phrase, start, end in self._index.find(text)
                for case, by in self._meant(self._phrases[phrase], text, start)
            ]
            is_loose = not references and passage.route != "example"
            self._read[passage] = text if is_loose else list(self._shown(text, references, not has_own_words))
        read = self._read[passage]
        return list(_keyed(read, 0, asked, bare=False)) if isinstance(read, str) else read

    def _meant(self, cases: dict[str, By], text: str, start: int) -> Sequence[tuple[str, By]]:
        """Choose among the cases that a phrase fits. Those with one question differ by their dates."""
        if named := [pair for pair in cases.items() if pair[1] == "id"]:
            is_number = named[0][0].isdigit() and not _NUMBERED.search(text, max(0, start - 14), start)
            return [] if is_number and text[text.rfind("\n", 0, start) + 1 : start].strip() else named
        if len(cases) == 1:
            return list(cases.items())
        known = {case: self._subjects[case].case for case in cases}
        shared = set.intersection(*(set(case.later_source_ids) for case in known.values()))
        fitting = ("question", "outcome_source") if shared else ("question",)
        kept = [pair for pair in cases.items() if pair[1] in fitting]
        return [(case, by) for case, by in kept if str(known[case].decision_date) in text] or kept

    def _shown(self, text: str, references: Sequence[_Reference], bare: bool) -> Iterator[Exposure]:
        paragraphs = {}
        for index, (start, end, case, by) in enumerate(references):
            if by == "outcome_source":
                yield Exposure(case, _shortened(text[start:end]))
                continue
            first, last = _entry(text, references, index)
            yield from _keyed(text[first:last], end - first, self._subjects[case].case, bare=bare)
            if by != "question":
                paragraphs[case, max(0, text.rfind("\n\n", 0, start))] = _end_of("\n\n", text, start)
        for (case, start), end in paragraphs.items():
            leaks = read_part(Part("", text[start:end].strip()), self._subjects[case], "shared")
            yield from (Exposure(case, leak.passage) for leak in leaks if leak.level == "severe")


def _phrases_of(subject: Subject, corpus: Corpus, masked: bool) -> Iterator[tuple[str, By]]:
    """Yield the phrases by which a text could refer to a resolved case."""
    if (case := subject.case).outcome is None:
        return
    yield from ((case.id, "id"), (subject.ask, "question"))
    if masked:
        yield Masker(case.entities).mask(subject.ask), "question"
    yield from ((name, "name") for name in (*subject.event_names, *subject.names))
    for words in (corpus.sources[name].text.split() for name in case.outcome.sources):
        if len(words) >= _FEWEST_WORDS:
            yield " ".join(words[:_OPENING_WORDS]), "outcome_source"


def _given_in(passage: Passage) -> tuple[str, bool]:
    """Return what a passage gave the model, without its own turns, and whether some may be left unmarked."""
    try:
        value = json.loads(passage.text)
        text = _flattened(value)
    except (ValueError, RecursionError):
        value, text = None, _with_answers_cut_down(passage.text)
    if passage.route != "transcript" or (isinstance(value, dict) and "role" in value):
        return text, False
    text, turns = _MODELS_TURN.subn("", text)
    return text, not turns


def _flattened(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(_flattened, value))
    if not isinstance(value, dict):
        return _with_answers_cut_down(str(value))
    if value.get("role") in ("assistant", "model"):
        return ""
    if "role" in value and "content" in value:
        return _flattened(value["content"])
    if _is_an_answer(value):
        kept = (key for key in value if key not in _REASONING)
        value = {"my answer" if key == "verdict" else key: value[key] for key in kept}
    # A table of cases has an entry to a line; the fields of one entry share theirs.
    joint = "\n" if all(isinstance(item, dict) for item in value.values()) else ", "
    return joint.join(f"{key}: {_flattened(item)}" for key, item in value.items())


def _is_an_answer(value: object) -> bool:
    return isinstance(value, dict) and "claims" in value and "verdict" in value


def _with_answers_cut_down(text: str) -> str:
    """Reduce each of the model's own answers to its verdict, since a mark on that may follow."""
    pieces, done = [], 0
    for found in _OBJECT.finditer(text) if '"claims"' in text else ():
        with suppress(ValueError, RecursionError):
            value, end = json.JSONDecoder().raw_decode(text, found.start())
            if found.start() >= done and _is_an_answer(value):
                pieces += [text[done : found.start()], _flattened(value)]
                done = end
    return "".join([*pieces, text[done:]])


def _keyed(entry: str, after: int, case: Case, *, bare: bool) -> Iterator[Exposure]:
    """Find a key after the reference that ends at `after`. With `bare`, a mere `Answer: yes` is one."""
    if case.outcome is None or not any(option.casefold() in entry.casefold() for option in case.options):
        return
    verdict = re.escape(case.outcome.verdict) + _AS_AN_ANSWER
    gold = re.finditer(rf"(?i)(?:{_GOLD}){_JOINT}{verdict}", entry)
    is_given = any(not _RULE.search(entry, max(after, each.start() - 80), each.start()) for each in gold)
    if not is_given and bare and not _OWN_GUESS.search(entry, after):
        labelled = re.search(rf"(?i){_ANY_ANSWER}{_JOINT}{verdict}", entry)
        is_given = bool(labelled or re.match(rf"(?i){_BESIDE}{verdict}\W*?(?:$|[\n.,;(])", entry[after:]))
    # A mark on an answer tells the verdict too: always if it was right, and with two options if wrong.
    corrects = _CORRECTION.search(entry) is not None
    is_marked = _PRAISE.search(entry) or (corrects and len(case.options) == 2)
    options = "|".join(map(re.escape, case.options))
    if is_given or (is_marked and re.search(rf"(?i){_ANSWERED}{_JOINT}(?:{options}){_AS_AN_ANSWER}", entry)):
        yield Exposure(case.id, _shortened(entry), corrects)


def _entry(text: str, references: Sequence[_Reference], index: int) -> Span:
    """Return what is said of one case: from the start of its line to where another case comes up."""
    here = references[index]
    line_start, line_end = text.rfind("\n", 0, here.start) + 1, _end_of("\n", text, here.end)
    earlier = (references[place] for place in range(index - 1, -1, -1))
    shares_its_line = next((each.end for each in earlier if each.start != here.start), 0) > line_start
    start = here.start if shares_its_line else line_start
    later = (references[place] for place in range(index + 1, len(references)))
    other = next((each.start for each in later if each.start != here.start and each.by != "name"), len(text))
    if line_end < other < len(text):
        other = text.rfind("\n", 0, other)
    # A name comes up in fair evidence too, so only a question about it is followed on to the next line.
    if here.by == "name" and not text[here.end : line_end].rstrip().endswith("?"):
        return max(start, here.start - _REACH // 4), min(line_end, other, here.end + _REACH // 4)
    return start, min(line_end + _REACH, other)


def _end_of(gap: str, text: str, place: int) -> int:
    return end if (end := text.find(gap, place)) >= 0 else len(text)


def _shortened(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= _SHOWN else f"{words[: _SHOWN // 2]} … {words[-_SHOWN // 2 :]}"


class LeakedCase(Record):
    """A case whose answer reached the model."""

    case: str
    route: str
    seen_with: str
    """The case in whose context the answer stood."""
    passage: str
    corrects: bool
    """It came as feedback on a wrong answer."""


class RunLeaks(NamedTuple):
    """A run's leaked cases in the corpus's order, and its results on the other cases."""

    leaked: tuple[LeakedCase, ...]
    rest: tuple[Result, ...]
    refusal: str | None
    """Why the rest gives no clean score, if it gives none."""


def find_run_leaks(record: RunRecord) -> RunLeaks | None:
    """Return the cases whose answer stood in any attempt's context, or None if no attempt has one."""
    if not any(result.attempt.context for result in record.results):
        return None
    exposures = Exposures(record.corpus, masked=record.run.asking.condition == "anon")
    found: dict[str, LeakedCase] = {}
    for result, passage in ((each, passage) for each in record.results for passage in each.attempt.context):
        own, route = result.case.id, passage.route
        for case, words, corrects in exposures.shown_by(passage, result.case):
            # Our own search keeps nothing between cases, and an earlier outcome is fair evidence.
            if route == "tool" and result.attempt.calls and case != own:
                continue
            new = LeakedCase(case=case, route=route, seen_with=own, passage=words, corrects=corrects)
            old = found.get(case, new)
            kept = new if case == own != old.seen_with else old
            found[case] = kept.model_copy(update={"corrects": corrects or old.corrects})
    scored = [each for each in record.results if each.grade.status in SCORED or each.grade.is_right]
    asked = dict.fromkeys(result.case.id for result in scored)
    leaked = tuple(found[case] for case in asked if case in found)
    rest = tuple(result for result in scored if result.case.id not in found)
    return RunLeaks(leaked, rest, _refusal(leaked, rest, len(asked)))


def _refusal(leaked: Sequence[LeakedCase], rest: Sequence[Result], cases: int) -> str | None:
    """Return why the rest gives no clean score, as when the model's own errors chose the leaked cases."""
    if leaked and not rest:
        return "the answer to every case was leaked"
    remembered = sum(each.route in ("memory", "transcript") or each.corrects for each in leaked)
    if remembered > _NEGLIGIBLE * cases and all(result.grade.is_right for result in rest):
        left = f"the {cases - len(leaked)} of {cases} cases that are left"
        return f"{left} were all answered rightly, as happens when feedback has leaked every failure"
    if (corrected := sum(each.corrects for each in leaked)) > _NEGLIGIBLE * cases:
        cause = f"feedback on wrong answers leaked {corrected} of {cases} cases"
        return f"{cause}, so those left are the ones that the model found easy"
    return None
