"""Limit how fast one model is asked."""

import asyncio
import time


class Concurrency:
    """Limits calls in flight. The limit falls when the provider is overloaded, and rises as calls succeed.

    The first call goes alone for up to a second, so that a bad key costs one request and not a whole wave.
    """

    def __init__(self, most: int) -> None:
        self._most, self._limit, self._last_cut = most, 1.0, -1.0
        self._free, self._places = asyncio.Semaphore(1), 1
        self._is_open = False

    async def enter(self) -> float:
        """Wait for a place, and return the time of entry, which `refused` takes."""
        await self._free.acquire()
        while self._places > self._limit:
            self._places -= 1
            await self._free.acquire()
        if not self._is_open:
            asyncio.get_running_loop().call_later(1, self._adjust)
        return time.monotonic()

    def leave(self) -> None:
        """Give up a place."""
        self._free.release()

    def succeeded(self) -> None:
        """Raise the limit a little."""
        self._adjust(add=2 / self._limit)

    def refused(self, entered: float) -> None:
        """Lower the limit, unless the call was already in flight when it was last lowered."""
        if entered > self._last_cut:
            self._adjust(factor=0.6)
            self._last_cut = time.monotonic()

    def _adjust(self, add: float = 0, factor: float = 1) -> None:
        limit = self._limit if self._is_open else self._most
        self._is_open, self._limit = True, max(1.0, min(self._most, limit * factor + add))
        while self._places < int(self._limit):
            self._places += 1
            self._free.release()


class Pace:
    """Spaces work evenly, so that no minute holds more than its share by over one call."""

    def __init__(self, per_minute: float | None) -> None:
        self._seconds_each = 60 / per_minute if per_minute else 0.0
        self._next, self._turn = 0.0, asyncio.Lock()

    async def take(self, amount: float) -> None:
        """Wait until this much more may be used."""
        async with self._turn:
            while (wait := self._next - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            self._next = time.monotonic() + amount * self._seconds_each

    def correct(self, amount: float) -> None:
        """Add what a call used beyond its estimate, or give back what it did not use."""
        self._next += amount * self._seconds_each
