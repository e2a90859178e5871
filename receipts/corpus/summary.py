"""What a sound corpus holds, and what about it would weaken a result."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from rich.text import Text

from receipts.domain.corpus import Corpus
from receipts.text.display import counted, printable

_NAMED = 5


@dataclass(frozen=True)
class CorpusSummary:
    name: str
    cases: int
    sources: int
    verdicts: dict[str, int]
    """Of the resolved cases that are not excluded."""
    unresolved: int
    excluded: int
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        asked = [case for case in corpus.cases if not case.excluded]
        verdicts = Counter(case.outcome.verdict for case in asked if case.outcome)
        return cls(
            name=corpus.info.name,
            cases=len(corpus.cases),
            sources=len(corpus.sources),
            verdicts=dict(verdicts.most_common()),
            unresolved=len(asked) - verdicts.total(),
            excluded=len(corpus.cases) - len(asked),
            warnings=tuple(_warnings(corpus, verdicts)) if corpus.cases else (),
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"warnings": list(self.warnings)}

    def __rich__(self) -> Text:
        return Text(str(self))

    def __str__(self) -> str:
        kinds = [*self.verdicts.items(), ("unresolved", self.unresolved), ("excluded", self.excluded)]
        shares = ", ".join(f"{kind}: {count:,}" for kind, count in kinds if count)
        cases = counted(self.cases, "case") + (f" ({shares})" if shares else "")
        head = f"{self.name}: {cases}, {counted(self.sources, 'source')}."
        return printable("\n".join([head, *(f"Warning: {warning}" for warning in self.warnings)]))


def some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def _warnings(corpus: Corpus, verdicts: Counter[str]) -> Iterator[str]:
    asked = [case for case in corpus.cases if not case.excluded]
    if bare := [case.id for case in asked if not case.evidence]:
        yield (
            f"no evidence in {counted(len(bare), 'case')} ({some_of(bare)}), so no answer there can be "
            "proven except with --evidence memory or search."
        )
    used = {source for case in corpus.cases for source in (*case.evidence, *case.later_source_ids)}
    if idle := [source for source in corpus.sources if source not in used]:
        yield f"no case lists {counted(len(idle), 'source')} ({some_of(idle)}); only a search can show them."
    if undated := [source.id for source in corpus.sources.values() if source.published is None]:
        yield f"no date on {counted(len(undated), 'source')} ({some_of(undated)}), so never evidence."
    if len(verdicts) == 1 and verdicts.total() > 1:
        yield f"every verdict is {next(iter(verdicts))!r}, so a model that always says so is always right."
    if twins := _ungrouped_twins(corpus):
        yield (
            f"the same question is asked again in {counted(len(twins), 'case')} ({some_of(twins)}); give "
            "such cases one `group`, or the intervals will be too narrow."
        )


def _ungrouped_twins(corpus: Corpus) -> list[str]:
    first_group: dict[str, str] = {}
    return [
        case.id
        for case in corpus.cases
        if first_group.setdefault(case.question.casefold(), case.group or case.id) != (case.group or case.id)
    ]
