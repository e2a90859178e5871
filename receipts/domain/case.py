"""A question that had to be decided on a date, and how it turned out."""

from typing import Literal

from pydantic import ConfigDict

from receipts.domain.base import Name, Record
from receipts.domain.dates import DateInterval

Split = Literal["fit", "search", "measure"]


class Entity(Record):
    """One named thing and its aliases."""

    kind: Name
    names: tuple[Name, ...]


class Mechanism(Record):
    """Why a case turned out as it did."""

    levers: tuple[Name, ...]
    """The accepted levers, the likeliest first."""
    summary: str = ""
    certainty: str | None = None
    """`contested` where the field disagrees."""


class Outcome(Record):
    """How a case turned out, and when. A model never sees it."""

    model_config = ConfigDict(extra="allow")

    verdict: Name
    date: DateInterval
    sources: tuple[Name, ...] = ()
    knowable: bool | None = None
    """Whether the evidence of the day was enough to tell."""
    mechanism: Mechanism | None = None
    public: Literal["never"] | DateInterval | None = None
    """For in-house work: the later date on which the result was disclosed."""

    @property
    def public_date(self) -> DateInterval | None:
        """When the world could know. None if it never could."""
        if self.public is None:
            return self.date
        return self.public if isinstance(self.public, DateInterval) else None


class Case(Record):
    """A question with its options, its decision date, the ids of its evidence and its outcome."""

    model_config = ConfigDict(extra="allow")

    id: Name
    question: Name
    options: tuple[Name, ...]
    decision_date: DateInterval
    evidence: tuple[Name, ...] = ()
    outcome: Outcome | None = None
    """None until the case resolves."""
    entities: tuple[Entity, ...] = ()
    late_sources: tuple[Name, ...] = ()
    split: Split | None = None
    group: str | None = None
    """Cases of one group are not independent."""
    tags: tuple[str, ...] = ()
    provenance: str | None = None
    decision_basis: str | None = None
    excluded: str | None = None
    """Why the case is counted but not asked."""

    @property
    def reference_forecast(self) -> float | None:
        """The case's `reference`: a statistical forecast of the probability of the first option.

        It is read from the extra keys, and is None unless it is a number from 0 to 1, because a corpus
        may also use `reference` for a citation.
        """
        value = (self.model_extra or {}).get("reference")
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        return float(value) if value is not None and is_number and 0 <= value <= 1 else None

    @property
    def later_source_ids(self) -> tuple[str, ...]:
        """The late and outcome sources, each once."""
        outcome_sources = self.outcome.sources if self.outcome else ()
        return tuple(dict.fromkeys((*self.late_sources, *outcome_sources)))


def group_of(case: Case) -> str:
    """A name for the cases that are not independent of this one. One without a group stands alone."""
    return f"group {case.group}" if case.group else f"case {case.id}"
