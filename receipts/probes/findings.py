"""From every probe's figures to its finding, under one correction."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from receipts.probes.probe import Probe
from receipts.probes.result import FEWEST_CASES, Effect, Finding, Measured, ProbeResult
from receipts.stats.estimates import ALPHA
from receipts.stats.significance import holm

_MOST_FAILED = 0.2


@dataclass(frozen=True)
class Attempted:
    probe: Probe
    measured: Measured = field(default_factory=Measured)
    obstacle: str | None = None
    """Why it has no figures."""
    calls: int = 0
    failures: Sequence[str] = ()

    @property
    def effects(self) -> list[Effect]:
        """Those of a void probe are shown, but are no tests."""
        effects = filter(None, self.measured.effects)
        return [effect.model_copy(update={"p": None}) if self.measured.void else effect for effect in effects]


def conclude(model: str, attempts: Sequence[Attempted]) -> list[ProbeResult]:
    """Holm's correction runs over every test of every probe."""
    adjusted = iter(holm([effect.p for attempt in attempts for effect in attempt.effects]))
    results = []
    for attempt in attempts:
        effects = [effect.model_copy(update={"p_holm": next(adjusted)}) for effect in attempt.effects]
        deciding = min(effects, key=lambda effect: 2 if effect.p is None else effect.p, default=None)
        finding, reason = _finding(attempt, deciding)
        results.append(
            ProbeResult(
                name=attempt.probe.name,
                title=attempt.probe.title,
                model=model,
                finding=finding,
                reason=reason,
                effect=deciding,
                effects=tuple(effects),
                remarks=attempt.measured.remarks,
                blind_spot=attempt.probe.blind_spot,
                charts=attempt.measured.charts,
                calls=attempt.calls,
                failed=len(attempt.failures),
                first_failure=next(iter(attempt.failures), None),
            )
        )
    return results


def _finding(attempt: Attempted, deciding: Effect | None) -> tuple[Finding, str]:
    if attempt.obstacle:
        return Finding.UNAVAILABLE, attempt.obstacle
    if deciding and deciding.p_holm is not None and deciding.p_holm < ALPHA:
        return Finding.FLAGGED, "the effect is beyond chance, after correction for every test made"
    if len(attempt.failures) > _MOST_FAILED * attempt.calls:
        return (
            Finding.INCONCLUSIVE,
            f"{len(attempt.failures)} of its {attempt.calls} calls gave no usable reply",
        )
    if deciding is None or deciding.p is None:
        return Finding.INCONCLUSIVE, attempt.measured.void or f"it needs at least {FEWEST_CASES} cases"
    return Finding.NOT_DETECTED, "no test is beyond chance, which does not show that there is no memory"
