"""How many threads llama.cpp gets."""

import os
from typing import NamedTuple

from receipts.domain.errors import InputError
from receipts.llm.cores import usable_cores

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
