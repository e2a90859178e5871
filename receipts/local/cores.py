"""Decide how many cores and threads the local models may use."""

import os
from pathlib import Path

from receipts.domain.errors import InputError

_QUOTA = Path("/sys/fs/cgroup/cpu.max")
_MOST = 8


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        # A container sees all of its host's cores, whatever its quota.
        quota, period = map(int, _QUOTA.read_text().split())
    except (OSError, ValueError):
        return cores
    return max(1, min(cores, quota // period))


def threads() -> tuple[int, int]:
    """Return llama.cpp's threads for reading and for writing: RECEIPTS_THREADS, or a share of the cores."""
    setting = os.environ.get("RECEIPTS_THREADS", "").strip()
    if not setting:
        return share_of(usable_cores(), os.getloadavg()[0] if hasattr(os, "getloadavg") else 0.0)
    if not setting.isdecimal() or not 1 <= int(setting) <= 512:
        raise InputError(f"RECEIPTS_THREADS must be a whole number from 1 to 512, not {setting!r}")
    return int(setting), int(setting)


def share_of(cores: int, load: float) -> tuple[int, int]:
    """Return fewer threads for writing than for reading, since one that loses its core stalls the rest."""
    idle = round(cores - load)
    reading = cores if idle > 0 else cores // 2
    return max(1, min(reading, _MOST)), max(1, min(cores // 2, idle, _MOST))
