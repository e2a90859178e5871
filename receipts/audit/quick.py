"""The checks that cost almost nothing, made before every run."""

from collections.abc import Iterable

from receipts.audit.dating import late_sources
from receipts.audit.leaks import Leak
from receipts.domain.dossier import Dossier


def quick_warnings(dossiers: Iterable[Dossier]) -> list[Leak]:
    """Severe and moderate leaks. Each has `case`, `level` and a `line` to print."""
    return [leak for dossier in dossiers for leak in late_sources(dossier)]
