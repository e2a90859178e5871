"""The date gate: what a search for one case may return."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

from receipts.domain.context import CaseContext
from receipts.domain.dates import DateInterval, Timing, timing
from receipts.domain.ids import canonical_id
from receipts.domain.source import Source
from receipts.sources.paper import extra


@dataclass(frozen=True)
class Gate:
    """It is made from the case alone, so nothing that a model sends can move it."""

    decision: DateInterval
    barred: frozenset[str] = frozenset()
    """Canonical ids that stay out whatever date a record gives them."""

    @classmethod
    def of(cls, context: CaseContext) -> Self:
        barred = {canonical_id(source_id) for source_id in context.case.later_source_ids}
        return cls(context.case.decision_date, frozenset(barred.union(*map(ids_of, context.later))))

    @property
    def last_day(self) -> date:
        return self.decision.earliest - timedelta(days=1)

    def admits(self, source: Source) -> bool:
        is_early = timing(source.published, self.decision) is Timing.BEFORE
        return is_early and (not self.barred or self.barred.isdisjoint(ids_of(source)))


def ids_of(source: Source) -> set[str]:
    """Its id, address and DOI, each in canonical form."""
    return {canonical_id(name) for name in (source.id, source.url, extra(source, "doi")) if name}
