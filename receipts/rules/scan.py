"""Read the question and each source for what they tell of the future."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from receipts.domain.source import Source
from receipts.rules.answers import restated_question, stated_answers
from receipts.rules.leaks import LEVELS, Leak, Part, Told, source_parts
from receipts.rules.metadata import later_dates, notices
from receipts.rules.outcomes import told_outcomes
from receipts.rules.subject import Subject
from receipts.rules.topics import Document, Topic
from receipts.text.sentences import Span

Check = Callable[[Document], Iterable[Told]]
CHECKS: tuple[Check, ...] = (stated_answers, told_outcomes, restated_question, later_dates, notices)

_BETWEEN = "\n\n"
_CARRIES_ON = re.compile(
    r"(?:That|It|Its|The (?:[\w\-]+,? ){0,2}(?:trial|study|results?|drug|company|authors?))\b"
)


def read_part(
    part: Part, subject: Subject, checks: Iterable[Check] = CHECKS, *, alone: bool = True
) -> Iterator[Leak]:
    for told in _worst_of_each_passage(Document(part.text, subject, alone=alone), checks):
        yield Leak(subject.case.id, told.level, told.kind, part, told.span, told.reason)


def read_source(
    source: Source, position: int, subject: Subject, checks: Iterable[Check] = CHECKS
) -> Iterator[Leak]:
    """Its title and text are read as one, since either may say what the other is about."""
    title, text = source_parts(source, position)
    document = Document(source.title + _BETWEEN + source.text, subject)
    offset = len(source.title + _BETWEEN)
    found = _worst_of_each_passage(document, checks)
    whole = _is_a_report(document, {told.span for told in found if told.level == "severe"})
    for (start, end), level, kind, reason in found:
        part, span = (title, (start, end)) if start < offset else (text, (start - offset, end - offset))
        yield Leak(subject.case.id, level, kind, part, span, reason, whole)


def _worst_of_each_passage(document: Document, checks: Iterable[Check]) -> list[Told]:
    found = sorted(
        (told for check in checks for told in check(document)), key=lambda told: LEVELS.index(told.level)
    )
    return sorted({told.span: told for told in reversed(found)}.values())


def _is_a_report(document: Document, telling: set[Span]) -> bool:
    """Whether the source as a whole is about the outcome, and is not fair evidence with a leak added.

    In doubt it is, since the rest of a report gives the result away in ways that no rule will catch.
    """
    if not telling:
        return False
    sentences = document.sentences
    leads = len(telling) > 1 and sentences[1].span in telling
    if leads or sentences[0].span in telling or 2 * len(telling) >= len(sentences):
        return True
    rest = [
        (before, each) for before, each in pairwise([sentences[0], *sentences]) if each.span not in telling
    ]
    return any(
        Topic.THIS in each.topics
        or (before.span in telling and _CARRIES_ON.match(each.text) and Topic.OTHER not in each.topics)
        for before, each in rest
    )
