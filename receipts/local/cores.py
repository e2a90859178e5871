"""How many cores and threads the local models may use."""

import os
from pathlib import Path
from typing import NamedTuple

from receipts.domain.errors import InputError

_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        # A container sees all of its host's cores, whatever its quota.
        quota, period = map(int, _QUOTA.read_text().split())
    except (OSError, ValueError):
        return cores
    return max(1, min(cores, quota // period))


_MOST = 8


class Threads(NamedTuple):
    reading: int
    writing: int


def threads() -> Threads:
    """RECEIPTS_THREADS, or else a share of the machine that stays quick when other work arrives."""
    setting = os.environ.get("RECEIPTS_THREADS", "").strip()
    if not setting:
        return share_of(usable_cores(), os.getloadavg()[0] if hasattr(os, "getloadavg") else 0.0)
    if not setting.isdecimal() or not 1 <= int(setting) <= 512:
        raise InputError(f"RECEIPTS_THREADS must be a whole number from 1 to 512, not {setting!r}")
    return Threads(int(setting), int(setting))


def share_of(cores: int, load: float) -> Threads:
    """Threads wait for each other hundreds of times for each token written, so one that loses its core
    stalls the rest. A prompt is read in large batches, where that matters little."""
    idle = round(cores - load)
    reading = cores if idle > 0 else cores // 2
    return Threads(max(1, min(reading, _MOST)), max(1, min(cores // 2, idle, _MOST)))
