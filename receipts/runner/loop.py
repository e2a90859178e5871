"""Run asynchronous work from plain code, in a script or in a notebook that has a loop of its own."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Coroutine, Iterable
from functools import cache
from typing import Any, TypeVar

from receipts.llm.executor import SparingExecutor

T = TypeVar("T")


@cache
def _loop(_process: int) -> asyncio.AbstractEventLoop:
    """One for the life of a process, because litellm keeps clients that belong to their first loop."""
    loop = asyncio.new_event_loop()
    loop.set_default_executor(SparingExecutor())
    threading.Thread(target=loop.run_forever, name="receipts", daemon=True).start()
    return loop


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    """On Ctrl-C the work is cancelled, and has closed what it opened before the interrupt goes on."""
    ended = threading.Event()

    async def watched() -> T:
        try:
            return await work
        finally:
            ended.set()

    future = asyncio.run_coroutine_threadsafe(watched(), _loop(os.getpid()))
    try:
        # Waking now and then lets Ctrl-C through, whichever thread the system gave it to.
        while not ended.wait(0.2):
            pass
    except KeyboardInterrupt:
        future.cancel()
        ended.wait(60)
        raise
    return future.result()


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Like `asyncio.gather`, but the first failure cancels the rest and is raised as itself."""
    started: list[Any] = []

    async def watched(each: Awaitable[T]) -> T:
        started.append(own := asyncio.current_task())
        try:
            return await each
        except Exception:
            # A turn of the loop later, another task could have sent a request whose reply cannot be stored.
            for task in set(started) - {own}:
                task.cancel()
            raise

    tasks = [asyncio.ensure_future(watched(each)) for each in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
