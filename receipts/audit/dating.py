"""Sources that the corpus's own dates and lists show to be too late."""

import re
from collections.abc import Iterator

from receipts.audit.leaks import Leak, Level, source_parts
from receipts.domain.dates import Timing, timing
from receipts.domain.dossier import Dossier
from receipts.domain.source import Source

# As publishers put it in a DOI or a news address: `j.jacc.2009.05.012`, `/2009/05/`, `/20090512/`.
_YEAR_IN_ADDRESS = re.compile(r"[a-z]\.(20\d\d)\.\d\d\.|/(20\d\d)/?(?:0[1-9]|1[0-2])(?:[0-3]\d)?/")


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
    address = f"{source.id} {source.url or ''}"
    if "archive" not in address and (found := _YEAR_IN_ADDRESS.search(address)):
        # A paper may be online a year before the volume that its address names.
        year = int(found[1] or found[2])
        if source.published and year > max(case.decision_date.latest.year, source.published.latest.year + 1):
            return "moderate", f"is dated {source.published}, but its address is of {year}"
    return None
