"""Python's cycle collector, out of the way of bulk work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Bulk work makes millions of objects that all stay alive, and scanning them would double its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            # This counts them as old without a scan; otherwise the next few collections would each scan them.
            gc.freeze()
            gc.unfreeze()
            gc.enable()
