"""litellm prepares each request in a worker thread. Where that cannot block, the hand-over only costs CPU."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

_spare = ContextVar("spare_thread", default=False)


def spare_thread(wanted: bool) -> None:
    """Whether the next work that this task hands to the event loop's executor is done on the spot."""
    _spare.set(wanted)


class SparingExecutor(ThreadPoolExecutor):
    def submit(self, function: Callable[..., T], /, *arguments: Any, **keywords: Any) -> Future[T]:
        if not _spare.get():
            return super().submit(function, *arguments, **keywords)
        _spare.set(False)
        done: Future[T] = Future()
        done.set_result(function(*arguments, **keywords))
        return done
