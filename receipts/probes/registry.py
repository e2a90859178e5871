"""Every probe, in the order in which they run and are shown."""

from collections.abc import Sequence
from dataclasses import replace

from receipts.domain.errors import InputError
from receipts.probes.canary import CANARY
from receipts.probes.counter_brief import COUNTER_BRIEF
from receipts.probes.cutoff import CUTOFF
from receipts.probes.mechanism import MECHANISM
from receipts.probes.min_k import MIN_K
from receipts.probes.perturbation import PERTURBATION
from receipts.probes.probe import Probe
from receipts.probes.recognition import RECOGNITION
from receipts.probes.samia import SAMIA
from receipts.probes.sweep import SWEEP

PROBES = (RECOGNITION, CUTOFF, COUNTER_BRIEF, PERTURBATION, MECHANISM, CANARY, MIN_K, SAMIA, SWEEP)


def choose_probes(only: Sequence[str] = (), *, every: bool = False) -> list[Probe]:
    """By name or title, in any spelling. One item may hold several, parted by commas."""
    if only and every:
        raise InputError("give --all or --only, not both")
    if not only:
        return [probe for probe in PROBES if every or probe.default]
    known = {_key(spelling): probe.name for probe in PROBES for spelling in (probe.name, probe.title)}
    names = [name for item in only for name in item.strip(", ").split(",")]
    if unknown := [name for name in names if _key(name) not in known]:
        raise InputError(
            f"there is no probe {unknown[0]!r}; they are {', '.join(probe.name for probe in PROBES)}"
        )
    wanted = {known[_key(name)] for name in names}
    return [replace(probe, stands_in_for=None) for probe in PROBES if probe.name in wanted]


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
