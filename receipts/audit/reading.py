"""Read the question and each source for what they tell of the future."""

from collections.abc import Callable, Iterable, Iterator

from receipts.audit.answers import restated_question, stated_answers
from receipts.audit.leaks import LEVELS, Leak, Part, Told, source_parts
from receipts.audit.metadata import later_dates, notices
from receipts.audit.outcomes import told_outcomes
from receipts.audit.subject import Subject
from receipts.audit.topics import Document, Topic
from receipts.domain.source import Source

Check = Callable[[Document], Iterable[Told]]
CHECKS: tuple[Check, ...] = (stated_answers, told_outcomes, restated_question, later_dates, notices)

_BETWEEN = "\n\n"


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
    whole = _is_a_report(document, found, offset)
    for (start, end), level, kind, reason in found:
        part, span = (title, (start, end)) if start < offset else (text, (start - offset, end - offset))
        yield Leak(subject.case.id, level, kind, part, span, reason, whole)


def _worst_of_each_passage(document: Document, checks: Iterable[Check]) -> list[Told]:
    found = sorted(
        (told for check in checks for told in check(document)), key=lambda told: LEVELS.index(told.level)
    )
    return sorted({told.span: told for told in reversed(found)}.values())


def _is_a_report(document: Document, found: list[Told], offset: int) -> bool:
    """Whether the source as a whole is about the outcome, and not fair evidence with a leak added."""
    severe = [told for told in found if told.level == "severe"]
    if not severe:
        return False
    body = [span for span in document.passages if span[0] >= offset]
    if 2 * sum(told.span in body for told in severe) > len(body):
        return True
    topics = [each.topic for each in document.mentions]
    return (
        len(severe) > 1
        and topics[:1] == [Topic.THIS]
        and topics.count(Topic.OTHER) <= topics.count(Topic.THIS)
    )
