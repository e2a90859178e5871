"""Turn a file's rows into records, keeping every fault."""

import difflib
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from receipts.domain.errors import Fault
from receipts.domain.validation import problems

T = TypeVar("T", bound=BaseModel)


def validate(
    model: type[T], row: dict[str, Any], file: str, line: int | None, faults: list[Fault]
) -> T | None:
    """The record, or None with the reasons added to `faults`."""
    fields = model.model_fields.keys()
    if "canary" not in fields:
        row.pop("canary", None)
    # Other keys are welcome, but a misspelt one would silently lose what it holds.
    for key in sorted(row.keys() - fields):
        if meant := difflib.get_close_matches(key.casefold(), fields - row.keys(), n=1, cutoff=0.85):
            faults.append(Fault(file, line, key, f"is not a field; did you mean {meant[0]!r}?"))
    try:
        return model.model_validate(row)
    except ValidationError as error:
        faults.extend(Fault(file, line, field, message) for field, message in problems(error))
        return None
