"""Limit how fast one model is asked."""

import asyncio
import time
from collections import deque

_FIRST_CALL_SECONDS = 1.0
_BACK_OFF = 0.6


class Concurrency:
    """Calls in flight. The limit falls when the provider says "too many", and creeps back as calls succeed.

    The first call goes alone for a moment, so that a bad key costs one request and not a whole wave.
    """

    def __init__(self, most: int) -> None:
        self._most = most
        self.limit = 1.0
        self._opened = False
        self._in_flight = 0
        self._last_cut = -1.0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def enter(self) -> float:
        """Wait for a place, and return the time of entry, which `refused` takes."""
        if not self._opened and not self._in_flight:
            asyncio.get_running_loop().call_later(_FIRST_CALL_SECONDS, self._open)
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave()
            raise
        return time.monotonic()

    def leave(self) -> None:
        self._in_flight -= 1
        self._admit()

    def succeeded(self) -> None:
        self._open()
        self.limit = min(self._most, self.limit + 2 / self.limit)

    def refused(self, entered: float) -> None:
        """Lower the limit, unless the call was already in flight when it was last lowered."""
        self._open()
        if entered > self._last_cut:
            self.limit = max(1.0, self.limit * _BACK_OFF)
            self._last_cut = time.monotonic()

    def _open(self) -> None:
        if not self._opened:
            self._opened, self.limit = True, self._most
            self._admit()

    def _admit(self) -> None:
        while self._waiting and self._in_flight < int(self.limit):
            turn = self._waiting.popleft()
            if not turn.done():
                self._in_flight += 1
                turn.set_result(None)


class Pace:
    """Spaces work evenly, so that no minute holds more than its share by over one call."""

    def __init__(self, per_minute: float | None) -> None:
        self._seconds_each = 60 / per_minute if per_minute else 0.0
        self._next = 0.0
        self._turn = asyncio.Lock()

    async def take(self, amount: float) -> None:
        if not self._seconds_each:
            return
        async with self._turn:
            while (wait := self._next - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            self._next = time.monotonic() + amount * self._seconds_each

    def correct(self, amount: float) -> None:
        """Add what a call used beyond its estimate, or give back what it did not use."""
        self._next += amount * self._seconds_each
