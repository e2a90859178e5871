"""The cases whose answer a worked example, a tool's result, a memory or a transcript shows."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from receipts.audit.answers import restated_question
from receipts.audit.cues import checks_called_for
from receipts.audit.leaks import Part
from receipts.audit.outcomes import told_outcomes
from receipts.audit.reading import read_part
from receipts.audit.references import Reference, References
from receipts.domain.case import Case
from receipts.domain.run import Passage

_GOLD = (
    r"(?:right|correct|true|gold|actual|real|expected|reference)[ _](?:verdict|answer|label|outcome|result|option)|"
    r"ground[ _\-]truth|answer[ _]key|\b(?:gold|expected|truth|solution|label|target|outcome|resolved|resolution)|should have been"
)
_ANY_ANSWER = r"\b(?:verdict|answer|result|A)"
_JOINT = r"(?:\W{0,6}(?:verdict|is|was|to|as|an?)\b){0,3}\W{1,8}"
_OWN_GUESS = re.compile(r"(?i)\b(?:my|your|I|you|we|model|predict\w*|guess\w*|claims|argument|probability)\b")
_CORRECTION = re.compile(
    r"(?i)\b(?:wrong(?:ly)?|incorrect(?:ly)?|mistake\w*|unsolved|should have been|correct\W{1,4}(?:false|no|0)|(?:score|grade|reward)\W{1,4}(?:0(?![.\d])|0\.0\b|-1|fail))\b"
)
_PRAISE = re.compile(
    r"(?i)\b(?:(?:was|is|marked|graded|judged)\W{1,3}(?:correct|right|proven)\b(?! (?:answer|verdict))|correct\W{1,4}true|(?:score|reward)\W{1,4}1\b)|[(,:;\-] ?correct[).]"
)
_MODELS_TURN = re.compile(
    r"(?ims)^\W{0,3}(?:assistant|model|ai)\W{0,3}:.*?(?=^\W{0,3}(?:user|human|tool|system|grader|feedback|observation)\W{0,3}:|\Z)"
)
_REACH = 300
_SHOWN = 240


class Exposure(NamedTuple):
    case: str
    passage: str
    corrects: bool = False
    """It is feedback on an answer that was wrong."""


class Exposures:
    """Many attempts have the same context, so each passage is read once."""

    def __init__(self, references: References) -> None:
        self._references = references
        self._read: dict[Passage, tuple[str, list[Reference], list[Exposure]]] = {}

    def shown_by(self, passage: Passage, asked: Case) -> list[Exposure]:
        """A passage that refers to no case is taken to be about the one that was asked."""
        if passage not in self._read:
            text = _given(passage)
            references = self._references.in_text(text)
            self._read[passage] = text, references, list(self._exposures(text, references, passage.route))
        text, references, found = self._read[passage]
        if references or passage.route == "example":
            return found
        return list(_keyed(text, 0, asked, plain=False))

    def _exposures(self, text: str, references: Sequence[Reference], route: str) -> Iterator[Exposure]:
        for index, reference in enumerate(references):
            case = self._references.subjects[reference.case].case
            if reference.by == "outcome_source":
                yield Exposure(case.id, _shortened(text[reference.start : reference.end]))
                continue
            start, end = _entry(text, references, index)
            yield from _keyed(text[start:end], reference.end - start, case, plain=route != "transcript")
        paragraphs = {
            (each.case, _paragraph(text, each.start)) for each in references if each.by in ("name", "id")
        }
        for case_id, paragraph in sorted(paragraphs):
            subject = self._references.subjects[case_id]
            checks = [
                each
                for each in checks_called_for(paragraph, subject)
                if each in (told_outcomes, restated_question)
            ]
            for leak in read_part(Part(route, paragraph), subject, checks, alone=False):
                if leak.level == "severe":
                    yield Exposure(case_id, leak.passage)


def _keyed(entry: str, after: int, case: Case, *, plain: bool) -> Iterator[Exposure]:
    """`after` is where the reference ends. With `plain`, a bare `Answer: yes` counts: it is not the model's own."""
    if case.outcome is None:
        return
    verdict = rf"{re.escape(case.outcome.verdict)}(?![^\W_]| \| | or )"
    if not any(option.casefold() in entry.casefold() for option in case.options):
        return
    corrects = _CORRECTION.search(entry) is not None
    given = re.search(rf"(?i)(?:{_GOLD}){_JOINT}{verdict}", entry)
    if not given and plain and not _OWN_GUESS.search(entry, after):
        given = re.search(rf"(?i){_ANY_ANSWER}{_JOINT}{verdict}", entry) or re.match(
            rf"(?i)\W{{1,8}}{verdict}\W*?(?:$|[\n.,;])", entry[after:]
        )
    options = "|".join(map(re.escape, case.options))
    answered = re.search(
        rf"(?i)\b(?:answer(?:ed)?|said|chose|gave|predict\w+|verdict|guess\w*){_JOINT}(?:{options})(?![^\W_])",
        entry,
    )
    graded = _PRAISE.search(entry) or (corrects and len(case.options) == 2)
    if given or (answered and graded):
        yield Exposure(case.id, _shortened(entry), corrects)


def _entry(text: str, references: Sequence[Reference], index: int) -> tuple[int, int]:
    """What is said of one case: from the start of its line to where another case comes up."""
    here = references[index]
    start = text.rfind("\n", 0, here.start) + 1
    earlier = (references[place] for place in range(index - 1, -1, -1))
    if next((each.end for each in earlier if each.start != here.start), 0) > start:
        start = here.start
    line_end = end if (end := text.find("\n", here.end)) >= 0 else len(text)
    later = (references[place] for place in range(index + 1, len(references)))
    other = next((each.start for each in later if each.start != here.start and each.by != "name"), len(text))
    if here.by == "name":
        return start, min(line_end, other, here.end + _REACH // 4)
    if line_end < other < len(text):
        other = text.rfind("\n", 0, other)
    return start, min(line_end + _REACH, other)


def _paragraph(text: str, place: int) -> str:
    end = text.find("\n\n", place)
    return text[max(0, text.rfind("\n\n", 0, place)) : end if end >= 0 else len(text)].strip()


def _given(passage: Passage) -> str:
    """What the model was given, as plain text. Its own turns are left out: they may be right unaided."""
    try:
        text = _flattened(json.loads(passage.text))
    except (ValueError, RecursionError):
        text = passage.text
    return _MODELS_TURN.sub("", text) if passage.route == "transcript" else text


def _flattened(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(_flattened, value))
    if isinstance(value, dict):
        if value.get("role") in ("assistant", "model"):
            return ""
        return ", ".join(f"{key}: {_flattened(item)}" for key, item in value.items())
    return str(value)


def _shortened(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= _SHOWN else f"{words[: _SHOWN // 2]} … {words[-_SHOWN // 2 :]}"
