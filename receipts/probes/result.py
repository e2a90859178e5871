"""What a probe is made of, and how its finding is decided. No finding says that a model is clean."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from statistics import NormalDist
from typing import Literal, NamedTuple

from receipts.domain.base import Record
from receipts.domain.notes import Chart
from receipts.probes.queries import Query, Subject
from receipts.probes.replies import Replies
from receipts.runner.questions import Questions
from receipts.stats.estimates import ALPHA, Difference, Estimate, Unit, Z
from receipts.stats.intervals import rate
from receipts.stats.significance import POWER, holm

FEWEST_CASES = 10
"""With fewer, an effect is shown but not tested."""
_MOST_FAILED = 0.2

Scale = Literal["rate", "difference", "auc"]


class Finding(StrEnum):
    FLAGGED = "flagged"
    NOT_DETECTED = "not_detected"
    INCONCLUSIVE = "inconclusive"
    UNAVAILABLE = "unavailable"


class Effect(Record):
    """A metric with its 95% interval. Of those that are tested, higher always points to memory."""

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

    def tested(self, p: float, given: tuple[float, str] = (0, "")) -> "Effect":
        """Return the effect with a test. `given` is the p of a further condition, and words for its failure.

        The greater of the two p holds for both together (Berger, 1982).
        """
        unmet = given[1] if given[0] >= ALPHA else None
        return self.model_copy(update={"p": max(p, given[0]), "unmet": unmet})


def shown(
    name: str, description: str, found: Estimate | Difference | None, n: int, scale: Scale = "difference"
) -> Effect | None:
    """Return an effect without a test, or None if there were no cases."""
    if found is None:
        return None
    interval = {"value": found.value, "low": found.low, "high": found.high}
    return Effect(name=name.replace(" ", "_"), description=description, scale=scale, n=n, **interval)


def shown_rate(name: str, description: str, units: Sequence[Unit]) -> Effect | None:
    return shown(name, description, rate(units), len(units), "rate")


def tested(
    name: str, description: str, found: Difference | None, n: int, given: tuple[float, str] = (0, "")
) -> Effect | None:
    """Return a difference, with the test that it is above zero if there are enough cases."""
    effect = shown(name, description, found, n)
    return effect.tested(p_above(found), given) if effect and n >= FEWEST_CASES else effect


def p_above(found: Difference | None, null: float = 0) -> float:
    return found.p if found and found.value > null else 1.0


class Measured(NamedTuple):
    """What one probe measured, before the correction that all the probes share."""

    effects: Sequence[Effect | None] = ()
    void: str | None = None
    """Why the effects cannot be read as a test."""
    remarks: Sequence[str] = ()
    charts: Sequence[Chart] = ()
    scores: Mapping[str, float] = {}
    """How familiar each case seems to the model, by id."""
    share_margin: float | None = None
    """Half the width of the 95% interval for the share of cases that are remembered, if none is."""
    obstacle: str | None = None
    """Why nothing was measured."""
    calls: int = 0
    failures: Sequence[str] = ()


class Probe(NamedTuple):
    name: str
    title: str
    queries: Callable[[Subject], Iterable[Query]]
    """Lists all the probe's calls before any is sent. One that two probes want is paid for once."""
    measure: Callable[[Subject, Replies], Measured]
    blind_spot: str
    obstacle: Callable[[Subject], str | None] = lambda _subject: None
    """Says why the probe cannot be run, if it cannot."""
    variant: Callable[[Subject], Questions] | None = None
    """Gives the questions for a run of its own, which is graded like the ordinary one."""
    stands_in_for: str | None = None
    """A better probe. Unless it is asked for by name, this one runs only where that one cannot."""


class ProbeResult(Record):
    """One probe's finding on one model."""

    name: str
    title: str
    model: str
    finding: Finding
    reason: str
    effect: Effect | None = None
    """The effect that decided, which is the one with the least p."""
    effects: tuple[Effect, ...] = ()
    remarks: tuple[str, ...] = ()
    blind_spot: str
    charts: tuple[Chart, ...] = ()
    calls: int = 0
    failed: int = 0
    """Calls that gave no usable reply. They are in no metric."""
    first_failure: str | None = None
    detectable_share: float | None = None
    """If nothing was detected: the smallest share of remembered cases that is found four times in five."""
    detectable_effect: float | None = None
    """The same for the deciding effect, as a lower bound. None if that effect is a rate."""


def conclude(model: str, measured: Sequence[tuple[Probe, Measured]]) -> list[ProbeResult]:
    """Decide each probe's finding, with Holm's correction over every test of every probe."""
    tests = [None if each.void else effect.p for _, each in measured for effect in each.effects if effect]
    corrected = zip(tests, holm(tests), strict=True)
    alpha = ALPHA / max(1, len(tests) - tests.count(None))
    results = []
    for probe, each in measured:
        pairs = zip(filter(None, each.effects), corrected, strict=False)
        effects = [effect.model_copy(update={"p": p, "p_holm": p_holm}) for effect, (p, p_holm) in pairs]
        deciding = min(effects, key=lambda effect: 2 if effect.p is None else effect.p, default=None)
        finding, reason = _finding(each, deciding)
        share = size = None
        if deciding and finding is Finding.NOT_DETECTED:
            share = each.share_margin and detectable(each.share_margin, alpha)
            size = None if deciding.scale == "rate" else detectable((deciding.high - deciding.low) / 2, alpha)
        result = ProbeResult(
            name=probe.name,
            title=probe.title,
            model=model,
            finding=finding,
            reason=reason,
            effect=deciding,
            effects=tuple(effects),
            remarks=tuple(each.remarks),
            blind_spot=probe.blind_spot,
            charts=tuple(each.charts),
            calls=each.calls,
            failed=len(each.failures),
            first_failure=next(iter(each.failures), None),
            detectable_share=share,
            detectable_effect=size,
        )
        results.append(result)
    return results


def _finding(measured: Measured, deciding: Effect | None) -> tuple[Finding, str]:
    if measured.obstacle:
        return Finding.UNAVAILABLE, measured.obstacle
    if deciding and deciding.p_holm is not None and deciding.p_holm < ALPHA:
        return Finding.FLAGGED, "the effect is beyond chance, after correction for every test made"
    if (failed := len(measured.failures)) > _MOST_FAILED * measured.calls:
        return Finding.INCONCLUSIVE, f"{failed} of its {measured.calls} calls gave no usable reply"
    if deciding is None or deciding.p is None:
        return Finding.INCONCLUSIVE, measured.void or f"it needs at least {FEWEST_CASES} cases"
    return Finding.NOT_DETECTED, "no test is beyond chance, which does not show that there is no memory"


def detectable(margin: float, alpha: float) -> float:
    """Return the smallest effect that a test at `alpha` finds four times in five, given its 95% margin."""
    z = NormalDist().inv_cdf
    return margin / Z * (z(1 - alpha / 2) + z(POWER))
