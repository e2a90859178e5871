"""Check one case's question and sources for knowledge of the future."""

import re
from collections.abc import Iterable, Iterator

from receipts.domain.context import CaseContext
from receipts.domain.dates import Timing, timing
from receipts.domain.source import Source
from receipts.rules.copies import copied_mechanism, disguised_sources, given_mechanism
from receipts.rules.leaks import Leak, Level, Part, one_for_each_passage, parts_of, source_parts
from receipts.rules.prompts import read_part, read_source
from receipts.rules.subject import Subject

# As publishers put it in a DOI or a news address: `j.jacc.2009.05.012`, `/2009/05/`, `/20090512/`.
_YEAR_IN_ADDRESS = re.compile(r"[a-z]\.(20\d\d)\.\d\d\.|/(20\d\d)/?(?:0[1-9]|1[0-2])(?:[0-3]\d)?/")


def _late_sources(context: CaseContext) -> Iterator[Leak]:
    for position, source in enumerate(context.shown):
        if fault := _fault(source, context):
            title, text = source_parts(source, position)
            part = text if source.text.strip() else title
            yield Leak(
                context.case.id, fault[0], "late_source", part, (0, len(part.text)), fault[1], True, True
            )


def _fault(source: Source, context: CaseContext) -> tuple[Level, str] | None:
    case = context.case
    if not (source.title or source.text):
        return None
    for later in context.later:
        if later.id == source.id or (source.text and later.text == source.text):
            if case.outcome and later.id in case.outcome.sources:
                return "severe", "is a source of the outcome"
            return "moderate", "is one of the case's late sources"
    if timing(source.published, case.decision_date) is Timing.TOO_LATE:
        return "moderate", f"is dated {source.published}, not before the decision of {case.decision_date}"
    address = f"{source.id} {source.url or ''}"
    if "archive" not in address and (found := _YEAR_IN_ADDRESS.search(address)):
        # A paper may be online a year before the volume that its address names.
        year = int(found[1] or found[2])
        if source.published and year > max(case.decision_date.latest.year, source.published.latest.year + 1):
            return "moderate", f"is dated {source.published}, but its address is of {year}"
    return None


def find_leaks(context: CaseContext) -> list[Leak]:
    """Return the severe and moderate leaks of a case, the worst first."""
    reworded = (leak for part in parts_of(context) for leak in given_mechanism(part, context))
    return one_for_each_passage([*_screened(context), *disguised_sources(context), *reworded])


def quick_warnings(contexts: Iterable[CaseContext]) -> list[Leak]:
    """Return the worst leak of each question and source, without the slow search for reworded copies."""
    found: dict[tuple[str, str | None], Leak] = {}
    for context in contexts:
        for leak in one_for_each_passage(_screened(context)):
            found.setdefault((leak.case, leak.part.source.id if leak.part.source else None), leak)
    return list(found.values())


def _screened(context: CaseContext) -> Iterator[Leak]:
    subject = Subject(context.case, context.vocabulary)
    yield from _late_sources(context)
    yield from copied_mechanism(context)
    yield from read_part(Part("question", context.case.question), subject)
    for position, source in enumerate(context.shown):
        yield from read_source(source, position, subject)
