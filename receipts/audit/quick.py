"""The checks that cost almost nothing, made before every run.

They are the full audit's own rules, applied only to a text in which a plain search finds some cause.
"""

from collections.abc import Iterable, Iterator

from receipts.audit.cases import late_sources
from receipts.domain.context import CaseContext
from receipts.rules.copies import copied_mechanism
from receipts.rules.cues import checks_called_for
from receipts.rules.leaks import LEVELS, Leak, Part
from receipts.rules.scan import read_part, read_source
from receipts.rules.subject import Subject


def quick_warnings(contexts: Iterable[CaseContext]) -> list[Leak]:
    """The worst leak, if severe or moderate, of each question and source. Each has a `line` to print."""
    found: dict[tuple[str, str | None], Leak] = {}
    for context in contexts:
        for leak in sorted(_leaks(context), key=lambda leak: LEVELS.index(leak.level)):
            found.setdefault((leak.case, leak.part.source.id if leak.part.source else None), leak)
    return list(found.values())


def _leaks(context: CaseContext) -> Iterator[Leak]:
    case, subject = context.case, Subject(context.case)
    yield from late_sources(context)
    if checks := checks_called_for(case.question, subject):
        yield from read_part(Part("question", case.question), subject, checks)
    for position, source in enumerate(context.shown):
        if checks := checks_called_for(f"{source.title}\n{source.text}", subject):
            yield from read_source(source, position, subject, checks)
    yield from copied_mechanism(context)
