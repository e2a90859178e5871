"""The ways of putting a case that several probes share."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from receipts.domain.base import digest_of
from receipts.domain.context import CaseContext
from receipts.domain.corpus import CorpusInfo
from receipts.llm.transport import Request
from receipts.probes.queries import Address, Guess, Query, guess_form, guess_messages
from receipts.probes.subject import Subject
from receipts.prompting.view import CaseView

T = TypeVar("T")

ALONE = "question alone"
FULL = "full case"
REPEATS = 3
"""Of the question alone, on which the rule for one case rests."""


def guess_query(
    subject: Subject,
    kind: str,
    context: CaseContext,
    repeat: int = 0,
    *,
    task: str = "",
    shape: type[Guess] = Guess,
    info: CorpusInfo | None = None,
) -> Query:
    """`info` is for a case of another corpus than the subject's."""
    info = info or subject.corpus.info
    form = guess_form(shape, context.case.options, list(info.levers))
    request = Request(guess_messages(subject.questions.templates, info, context, task), form.response_format)
    return Query(
        Address(kind, context.case.id, repeat), request, context.case, form, view=CaseView.of(context)
    )


def question_alone(subject: Subject) -> Iterator[Query]:
    for context in subject.named:
        for repeat in range(REPEATS):
            yield guess_query(subject, ALONE, without_evidence(context, repeat), repeat)


def full_case(subject: Subject) -> Iterator[Query]:
    return (guess_query(subject, FULL, context) for context in subject.named)


def without_evidence(context: CaseContext, repeat: int = 0) -> CaseContext:
    return with_options_turned(CaseContext(context.case, ()), repeat)


def with_options_turned(context: CaseContext, repeat: int) -> CaseContext:
    """Another option comes first on each repeat, so a liking for one place never looks like knowledge."""
    options = shuffled(context.case.options, context.case.id)
    turn = repeat % len(options)
    return with_case(context, options=(*options[turn:], *options[:turn]))


def with_case(context: CaseContext, **changes: object) -> CaseContext:
    return replace(context, case=context.case.model_copy(update=changes))


def shuffled(items: Iterable[T], *seed: object, name: Callable[[T], str] = str) -> tuple[T, ...]:
    """The order does not depend on that in which they came."""
    return tuple(sorted(items, key=lambda item: digest_of(name(item), *seed)))
