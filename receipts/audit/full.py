"""Every check for knowledge of the future, on one case's question and sources."""

from collections.abc import Iterator

from receipts.audit.copies import copied_mechanism, disguised_sources, given_mechanism
from receipts.audit.dating import late_sources
from receipts.audit.leaks import Leak, Part, one_for_each_passage, parts_of
from receipts.audit.reading import read_part, read_source
from receipts.audit.subject import Subject
from receipts.domain.dossier import Dossier


def find_leaks(dossier: Dossier) -> list[Leak]:
    """The severe and moderate ones, the worst first."""
    return one_for_each_passage(_leaks(dossier))


def _leaks(dossier: Dossier) -> Iterator[Leak]:
    subject = Subject(dossier.case)
    yield from late_sources(dossier)
    yield from disguised_sources(dossier)
    yield from read_part(Part("question", dossier.case.question), subject)
    for position, source in enumerate(dossier.shown):
        yield from read_source(source, position, subject)
    yield from copied_mechanism(dossier)
    for part in parts_of(dossier):
        yield from given_mechanism(part, dossier)
