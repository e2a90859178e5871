"""One case with its sources, as a model meets it."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Self

from receipts.domain.case import Case
from receipts.domain.corpus import Corpus, Vocabulary
from receipts.domain.ids import canonical_id
from receipts.domain.source import Source

_NOUN = r"(?:sources?|doc(?:ument)?s?|ref(?:erence)?s?|label)\b"
_LABELS = re.compile(
    rf"\W*(?:{_NOUN}\W*)*s[ _-]?\d{{1,6}}(?:\W+(?:and\W+)?(?:{_NOUN}\W*)?s?[ _-]?\d{{1,3}})*(?!\w)"
)
"""`S1`, `**S1**`, `[S1][S2]` or `Source S1 and S2`, before any other words."""
_NUMBERS = re.compile(rf"\W*(?:{_NOUN}\W*\d{{1,3}}\b|\d{{1,3}}(?=[\W\d]*$))(?:\W+(?:and\W+)?\d{{1,3}}\b)*")
"""`Source 1`, `[1]` or `1, 2`. These count as labels only if no source has such an id."""


def label(position: int) -> str:
    """Return the prompt label of the source at a position that counts from 0."""
    return f"S{position + 1}"


@dataclass(frozen=True)
class CaseContext:
    """A case and its sources. Conditions and probes rewrite it, and receipts are checked against that."""

    case: Case
    shown: tuple[Source, ...]
    """In the order of their labels."""
    later: tuple[Source, ...] = ()
    """The late and outcome sources, shown or not. The grader reads them to recognise hindsight."""
    vocabulary: Vocabulary | None = None
    """The corpus's own words for the rules. None stands for the medical ones."""

    @classmethod
    def of(cls, case: Case, corpus: Corpus, *, ungated: bool = False) -> Self:
        evidence = tuple(corpus.sources[source_id] for source_id in case.evidence)
        later = tuple(corpus.sources[source_id] for source_id in case.later_source_ids)
        return cls(case, evidence + later if ungated else evidence, later, corpus.info.vocabulary)

    def find_shown(self, citation: str) -> Source | None:
        """Return the first shown source that a citation names."""
        return next(iter(self.cited(citation)), None)

    def cited(self, citation: str) -> list[Source]:
        """Return the shown sources that a citation names, by label or by id, in any usual spelling."""
        text = unicodedata.normalize("NFKC", citation).casefold().strip("_")
        labels, wanted = _LABELS.match(text), canonical_id(citation)
        if labels and labels.end() == len(text) and (labelled := self._labelled(labels[0])):
            return labelled
        if by_id := [source for source in self.shown if canonical_id(source.id) == wanted]:
            return by_id
        found = labels or (None if re.search(r"\d[./]\d", text) else _NUMBERS.match(text))
        return self._labelled(found[0]) if found else []

    def _labelled(self, labels: str) -> list[Source]:
        numbers = map(int, re.findall(r"\d+", labels))
        return [self.shown[number - 1] for number in numbers if 1 <= number <= len(self.shown)]
