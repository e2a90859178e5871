"""What a probe finds. No finding says that a model is clean."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, Self

from receipts.domain.base import Record
from receipts.domain.notes import Chart
from receipts.stats.estimates import ALPHA, Difference, Estimate

FEWEST_CASES = 10
"""Below this an effect is shown but not tested."""

Scale = Literal["rate", "difference", "auc"]


class Finding(StrEnum):
    FLAGGED = "flagged"
    NOT_DETECTED = "not_detected"
    INCONCLUSIVE = "inconclusive"
    UNAVAILABLE = "unavailable"


class Effect(Record):
    """A figure with its 95% interval. Of those that are tested, higher always points to memory."""

    name: str
    description: str
    scale: Scale
    value: float
    low: float
    high: float
    n: int
    p: float | None = None
    """Two-sided, and 1 if the effect points away from memory. None if it is not tested."""
    p_holm: float | None = None
    """Corrected for every test of this model in the same command."""
    unmet: str | None = None
    """A further condition that failed, so that the effect does not count as a sign of memory."""

    @classmethod
    def shown(
        cls, name: str, description: str, found: Estimate | Difference | None, n: int, scale: Scale = "rate"
    ) -> Self | None:
        if found is None:
            return None
        return cls(
            name=name,
            description=description,
            scale=scale,
            value=found.value,
            low=found.low,
            high=found.high,
            n=n,
        )

    @classmethod
    def tested(
        cls,
        name: str,
        description: str,
        found: Difference | None,
        n: int,
        scale: Scale = "difference",
        *,
        given: tuple[float, str] = (0, ""),
    ) -> Self | None:
        """Return an effect with its test.

        `given` is the p of a further condition, and what to say if that fails. The greater of the two p
        holds for both together (Berger, 1982).
        """
        effect = cls.shown(name, description, found, n, scale)
        if effect is None or n < FEWEST_CASES:
            return effect
        p = max(given[0], p_above(found, 0.5 if scale == "auc" else 0))
        return effect.model_copy(update={"p": p, "unmet": given[1] if given[0] >= ALPHA else None})


def p_above(found: Difference | None, null: float = 0) -> float:
    return found.p if found and found.value > null else 1.0


@dataclass(frozen=True)
class Measured:
    """A probe's figures, before the correction that the whole battery shares."""

    effects: tuple[Effect | None, ...] = ()
    """None is one that had no cases."""
    void: str | None = None
    """Why the figures cannot be read as a test."""
    remarks: tuple[str, ...] = ()
    charts: tuple[Chart, ...] = ()
    scores: dict[str, float] = field(default_factory=dict)
    """By case."""
    detectable_share: Callable[[float], float | None] = lambda _alpha: None
    """The smallest share of remembered cases that the probe finds four times in five, at a given level."""


class ProbeResult(Record):
    name: str
    title: str
    model: str
    finding: Finding
    reason: str
    effect: Effect | None = None
    """The one that decided: that with the least p."""
    effects: tuple[Effect, ...] = ()
    remarks: tuple[str, ...] = ()
    blind_spot: str
    charts: tuple[Chart, ...] = ()
    calls: int = 0
    failed: int = 0
    """Calls that gave no usable reply. They are in no figure."""
    first_failure: str | None = None
    detectable_share: float | None = None
    """If nothing was detected: the smallest share of remembered cases that is found four times in five."""
    detectable_effect: float | None = None
    """The same for the deciding effect, on its own scale."""
