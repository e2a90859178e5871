"""The check's own error. `python -m benchmarks.support.measure` writes the file."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

ERROR_FILE = Path(__file__).with_name("error.json")


@dataclass(frozen=True)
class MeasuredError:
    """Counts on the landmark claims that the check was not fitted on."""

    version: str
    honest_passed: int
    honest_total: int
    forged_passed: int
    forged_total: int
    fitted_cases: tuple[str, ...]
    """The landmark cases that it was fitted on. A figure that includes their claims flatters it."""


@cache
def measured_error() -> MeasuredError:
    return TypeAdapter(MeasuredError).validate_json(ERROR_FILE.read_bytes())
