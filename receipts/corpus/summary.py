"""Summarise what a corpus holds, and warn of what would weaken a result."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from rich.text import Text

from receipts.domain.corpus import Corpus
from receipts.text.display import counted, printable

UNCONFIRMED = "not confirmed"
"""Ends the `date_basis` of a date that was proposed from a file, until a person confirms it."""

_NAMED = 5


@dataclass(frozen=True)
class CorpusSummary:
    """The counts of a corpus, and warnings about it."""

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
    """List the first few names, and count the rest."""
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def _cases(names: Sequence[str]) -> str:
    return f"{counted(len(names), 'case')} ({some_of(names)})"


def _warnings(corpus: Corpus, verdicts: Counter[str]) -> Iterator[str]:
    asked = [case for case in corpus.cases if not case.excluded]
    if bare := [case.id for case in asked if not case.evidence]:
        yield (
            f"no evidence in {_cases(bare)}, so no answer there can be "
            "proven except with --evidence memory or search."
        )
    used = {source for case in corpus.cases for source in (*case.evidence, *case.later_source_ids)}
    if idle := [source for source in corpus.sources if source not in used]:
        yield f"no case lists {counted(len(idle), 'source')} ({some_of(idle)}); only a search can show them."
    if undated := [source.id for source in corpus.sources.values() if source.published is None]:
        yield f"no date on {counted(len(undated), 'source')} ({some_of(undated)}), so never evidence."
    if proposed := [one.id for one in corpus.sources.values() if UNCONFIRMED in (one.date_basis or "")]:
        yield (
            f"nobody has confirmed the date of {counted(len(proposed), 'source')} ({some_of(proposed)}); "
            "check each in the manifest, set `confirmed` to yes, and import again."
        )
    numeric = [case for case in asked if re.fullmatch(r"-?[\d.]+%?", str(getattr(case, "reference", "")))]
    if numeric and (lacking := [case.id for case in asked if case.reference_forecast is None]):
        yield f"`reference` is not a number from 0 to 1 in {_cases(lacking)}."
    if len(verdicts) == 1 and verdicts.total() > 1:
        yield f"every verdict is {next(iter(verdicts))!r}, so a model that always says so is always right."
    if twins := _ungrouped_twins(corpus):
        yield (
            f"the same question is asked again in {_cases(twins)}; give "
            "such cases one `group`, or the intervals will be too narrow."
        )


def _ungrouped_twins(corpus: Corpus) -> list[str]:
    first_group: dict[str, str] = {}
    return [
        case.id
        for case in corpus.cases
        if first_group.setdefault(case.question.casefold(), case.group or case.id) != (case.group or case.id)
    ]
