"""The checks that cost almost nothing, made before every run.

They are the full audit's own rules, applied only to a text in which a plain search finds some cause.
"""

from collections.abc import Iterable, Iterator

from receipts.audit.copies import copied_mechanism
from receipts.audit.cues import checks_called_for
from receipts.audit.dating import late_sources
from receipts.audit.leaks import LEVELS, Leak, Part
from receipts.audit.reading import read_part, read_source
from receipts.audit.subject import Subject
from receipts.domain.dossier import Dossier


def quick_warnings(dossiers: Iterable[Dossier]) -> list[Leak]:
    """The worst leak, if severe or moderate, of each question and source. Each has a `line` to print."""
    found: dict[tuple[str, str | None], Leak] = {}
    for dossier in dossiers:
        for leak in sorted(_leaks(dossier), key=lambda leak: LEVELS.index(leak.level)):
            found.setdefault((leak.case, leak.part.source.id if leak.part.source else None), leak)
    return list(found.values())


def _leaks(dossier: Dossier) -> Iterator[Leak]:
    case, subject = dossier.case, Subject(dossier.case)
    yield from late_sources(dossier)
    if checks := checks_called_for(case.question, subject):
        yield from read_part(Part("question", case.question), subject, checks)
    for position, source in enumerate(dossier.shown):
        if checks := checks_called_for(f"{source.title}\n{source.text}", subject):
            yield from read_source(source, position, subject, checks)
    yield from copied_mechanism(dossier)
