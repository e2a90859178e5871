"""Print what a command gives back."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

_INTERRUPTED = 130


class Printable(Protocol):
    def to_dict(self) -> dict[str, Any]: ...

    def __rich__(self) -> Any: ...


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2 if sys.stdout.isatty() else None, allow_nan=False))


def emit(result: Printable, *, as_json: bool) -> None:
    from receipts.render.console import console

    if as_json:
        print_json(result.to_dict())
    else:
        console().print(result, crop=False)


@contextmanager
def resumable(*, as_json: bool) -> Iterator[None]:
    """Around work that stores as it goes: say how to resume, and print what a stopped run has."""
    try:
        from receipts.api.sessions import UnfinishedError

        try:
            yield
        except UnfinishedError as error:
            if as_json or any(run.n or run.pending for run in error.report.runs):
                emit(error.report, as_json=as_json)
            raise
    except KeyboardInterrupt:
        print("\nStopped. Every reply so far is stored: run the same command to resume.", file=sys.stderr)
        sys.stdout.flush()
        # The database is closed. An ordinary exit would wait for a local model's thread, or its download.
        os._exit(_INTERRUPTED)
