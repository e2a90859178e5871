"""What the user asked of an import, and what they are told about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from receipts.domain.errors import Fault


@dataclass(frozen=True)
class ImportOptions:
    """The arguments of `receipts.import_corpus`, which describes them."""

    cases: Path
    sources: Sequence[Path] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    question: str | None = None
    options: Sequence[str] = ()
    verdicts: Mapping[str, str] = field(default_factory=dict)
    keep: Sequence[str] = ()
    share_sources: bool = False
    settings: Path | None = None
    day_first: bool | None = None
    sheet: str | None = None
    encoding: str | None = None


@dataclass
class ImportLog:
    """Faults refuse the import. Notes say what was assumed, set aside or left out."""

    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def quoted(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names))
