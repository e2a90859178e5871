"""Gather items, to deal with many at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")

BATCH = 128
_LONGEST_WAIT_SECONDS = 0.5


class Backlog(Generic[T]):
    def __init__(self, deal_with: Callable[[Sequence[T]], None]) -> None:
        self._deal_with = deal_with
        self._items: list[T] = []

    def add(self, item: T) -> None:
        self._items.append(item)
        if len(self._items) >= BATCH:
            self._clear()

    async def during(self, work: Awaitable[object]) -> None:
        """Do the work that adds the items. None waits long, and none is left, however the work ends."""
        task = asyncio.ensure_future(work)
        try:
            while not task.done():
                await asyncio.wait([task], timeout=_LONGEST_WAIT_SECONDS)
                self._clear()
            task.result()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            self._clear()

    def _clear(self) -> None:
        items, self._items = self._items, []
        if items:
            self._deal_with(items)
