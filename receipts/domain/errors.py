"""Failures that a user can act on. The command line prints them without a traceback."""

from collections.abc import Iterable
from dataclasses import dataclass


class ReceiptsError(Exception):
    """The work failed. The message names the cause and, where there is one, the remedy."""

    exit_code = 1


class InputError(ReceiptsError):
    """Bad usage or bad input."""

    exit_code = 2


class UnavailableError(ReceiptsError):
    """A model, judge or service could not be asked. Asking again later may work."""


@dataclass(frozen=True)
class Fault:
    """One thing wrong in a user's file."""

    file: str
    line: int | None
    field: str
    message: str

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return ": ".join(part for part in (place, self.field, self.message) if part)


class FaultyInputError(InputError):
    """An error that lists every fault, so that a file can be fixed in one pass."""

    def __init__(self, subject: str, faults: Iterable[Fault]) -> None:
        self.faults = sorted(faults, key=lambda fault: (fault.file, fault.line or 0))
        count = f"{len(self.faults)} fault{'' if len(self.faults) == 1 else 's'}"
        super().__init__("\n  ".join([f"{subject} has {count}:", *map(str, self.faults)]))
