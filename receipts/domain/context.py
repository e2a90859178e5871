"""One case with its sources, as a model meets it."""

import re
from dataclasses import dataclass
from typing import Self

from receipts.domain.case import Case
from receipts.domain.corpus import Corpus
from receipts.domain.ids import canonical_id
from receipts.domain.source import Source

_LABEL = re.compile(r"(?:source\s*)?\[?s\s?(\d{1,6})\]?(?:[\s:(].*)?", re.S)


def label(position: int) -> str:
    """The prompt label of the source at a position that counts from 0."""
    return f"S{position + 1}"


@dataclass(frozen=True)
class CaseContext:
    """Conditions and probes rewrite a case context; receipts are checked against the rewritten one."""

    case: Case
    shown: tuple[Source, ...]
    """In the order of their labels."""
    later: tuple[Source, ...] = ()
    """The late and outcome sources, shown or not. The grader reads them to recognise hindsight."""

    @classmethod
    def of(cls, case: Case, corpus: Corpus, *, ungated: bool = False) -> Self:
        evidence = tuple(corpus.sources[source_id] for source_id in case.evidence)
        later = tuple(corpus.sources[source_id] for source_id in case.later_source_ids)
        return cls(case, evidence + later if ungated else evidence, later)

    def find_shown(self, citation: str) -> Source | None:
        """The shown source that a label or an id names."""
        # Nearly every citation is a bare label, which has only one spelling.
        wanted = (
            citation.lower() if citation[:1] == "S" and citation[1:].isdigit() else canonical_id(citation)
        )
        if (found := _LABEL.fullmatch(wanted)) and 1 <= int(found[1]) <= len(self.shown):
            return self.shown[int(found[1]) - 1]
        return next((source for source in self.shown if canonical_id(source.id) == wanted), None)
