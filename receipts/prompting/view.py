"""All that a model may see of a case. Ids, addresses, tags, provenance and the outcome are not in it."""

from dataclasses import dataclass
from typing import Self

from receipts.domain.corpus import CaseContext, label
from receipts.domain.source import Source
from receipts.text.passages import CUT


@dataclass(frozen=True)
class SourceView:
    label: str
    date: str | None
    title: str
    text: str

    @classmethod
    def of(cls, source: Source, position: int) -> Self:
        return cls(
            label(position), str(source.published) if source.published else None, source.title, source.text
        )


@dataclass(frozen=True)
class CaseView:
    question: str
    options: tuple[str, ...]
    decision_date: str
    sources: tuple[SourceView, ...]

    @property
    def has_cuts(self) -> bool:
        """Whether passages were left out of a source to fit a token budget."""
        return any(CUT in source.text.split("\n") for source in self.sources)

    @classmethod
    def of(cls, context: CaseContext) -> Self:
        case = context.case
        sources = tuple(SourceView.of(source, position) for position, source in enumerate(context.shown))
        return cls(case.question, case.options, str(case.decision_date), sources)
