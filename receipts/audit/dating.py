"""Sources that the corpus's own dates and lists show to be too late."""

from collections.abc import Iterator

from receipts.audit.leaks import Leak, Level, source_parts
from receipts.domain.dates import Timing, timing
from receipts.domain.dossier import Dossier
from receipts.domain.source import Source


def late_sources(dossier: Dossier) -> Iterator[Leak]:
    for position, source in enumerate(dossier.shown):
        if fault := _fault(source, dossier):
            title, text = source_parts(source, position)
            part = text if source.text.strip() else title
            yield Leak(dossier.case.id, fault[0], "late_source", part, (0, len(part.text)), fault[1], True)


def _fault(source: Source, dossier: Dossier) -> tuple[Level, str] | None:
    case = dossier.case
    if not (source.title or source.text):
        return None
    for later in dossier.later:
        if later.id == source.id or (source.text and later.text == source.text):
            if case.outcome and later.id in case.outcome.sources:
                return "severe", "is a source of the outcome"
            return "moderate", "is one of the case's late sources"
    if timing(source.published, case.decision_date) is Timing.TOO_LATE:
        return "moderate", f"is dated {source.published}, not before the decision of {case.decision_date}"
    return None
