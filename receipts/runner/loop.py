"""Run asynchronous work from plain code, in a script or in a notebook that has a loop of its own."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Coroutine, Iterable
from concurrent.futures import Future
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")

_CALLERS_LOOP: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("callers_loop", default=None)


@cache
def _loop(_process: int) -> asyncio.AbstractEventLoop:
    """Return the process's one loop. litellm keeps clients that belong to their first loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="receipts", daemon=True).start()
    return loop


def _start(work: Coroutine[Any, Any, T]) -> tuple[Future[T], threading.Event]:
    """Start work on Receipts' own loop. The event is set once the work has closed what it opened."""
    ended = threading.Event()

    async def watched() -> T:
        try:
            return await work
        finally:
            ended.set()

    return asyncio.run_coroutine_threadsafe(watched(), _loop(os.getpid())), ended


async def run_awaited(work: Coroutine[Any, Any, T]) -> T:
    """Run work without blocking the caller's loop. Cancelling this cancels the work."""
    token = _CALLERS_LOOP.set(asyncio.get_running_loop())
    future, ended = _start(work)
    _CALLERS_LOOP.reset(token)
    try:
        return await asyncio.wrap_future(future)
    finally:
        await asyncio.to_thread(ended.wait, 60)


async def on_callers_loop(work: Awaitable[T]) -> T:
    """Await a user's coroutine on the loop that called `run_awaited`, if any, where its clients belong."""
    if (loop := _CALLERS_LOOP.get()) is None:
        return await work
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(asyncio.wait_for(work, None), loop))


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    """Run work and wait for it. Ctrl-C cancels the work before it interrupts the caller."""
    future, ended = _start(work)
    try:
        # Waking now and then lets Ctrl-C through, whichever thread the system gave it to.
        while not ended.wait(0.2):
            pass
    except KeyboardInterrupt:
        future.cancel()
        ended.wait(60)
        raise
    return future.result()


async def together(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Return the results in order. The first failure cancels the rest, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(each) for each in work]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from failures.exceptions[0].__cause__
    return [task.result() for task in tasks]
