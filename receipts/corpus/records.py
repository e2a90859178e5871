"""Turn a file's rows into records: give keys and values one spelling, and keep every fault."""

import difflib
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from receipts.domain.answer import choose
from receipts.domain.errors import Fault
from receipts.domain.validation import problems
from receipts.files.values import column_key

T = TypeVar("T", bound=BaseModel)

Problem = tuple[str, str]
"""A field and what is wrong with it."""

_OTHER_SPELLINGS = {"license": "licence", "favors": "favours"}


def validate(
    model: type[T], row: dict[str, Any], file: str, line: int | None, faults: list[Fault]
) -> T | None:
    """Return the record, or None with the reasons added to `faults`. The row is respelled in place."""
    faults.extend(Fault(file, line, *problem) for problem in respell(model, row))
    return record_of(model, row, file, line, faults)


def record_of(
    model: type[T], row: dict[str, Any], file: str, line: int | None, faults: list[Fault]
) -> T | None:
    """Return the record of a row whose keys are already the model's, or None with `faults` added to."""
    try:
        return model.model_validate(row)
    except ValidationError as error:
        faults.extend(Fault(file, line, field, message) for field, message in problems(error))
        return None


def respell(model: type[BaseModel], row: dict[str, Any]) -> list[Problem]:
    """Give keys such as `Decision Date` their fields' names, at every depth, and drop idle nulls.

    Other keys are welcome, but a misspelt one would silently lose what it holds, so it is a problem.
    """
    fields = _fields(model)
    if "canary" not in fields:
        row.pop("canary", None)
    found = [] if row.keys() <= fields else list(_rename(model, row))
    if None in row.values():
        for name in _never_null(model) & row.keys():
            if row[name] is None:
                del row[name]
    for name, inner in _inner_models(model).items():
        value = row.get(name)
        for index, item in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if isinstance(item, dict) and (within := respell(inner, item)):
                place = name if index is None else f"{name}.{index}"
                found += [(f"{place}.{field}", message) for field, message in within]
    return found


def spelt_as(text: Any, choices: Sequence[str]) -> Any:
    """Return the choice that `text` spells in another case, width or spacing, or else `text`."""
    if text in choices or not isinstance(text, str):
        return text
    return choose(text, choices) or choose(unicodedata.normalize("NFKC", text), choices) or text


class Labels:
    """Makes `CETP` and `cetp` one group. Counted as two, their cases would pass for independent."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def first(self, label: Any) -> Any:
        """Return the label as it was first spelt, or None if it is blank."""
        if not isinstance(label, str):
            return label
        key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
        return self._first.setdefault(key, label.strip()) or None


def _rename(model: type[BaseModel], row: dict[str, Any]) -> Iterator[Problem]:
    for key in sorted(row.keys() - _fields(model)):
        name = _OTHER_SPELLINGS.get(column_key(key), column_key(key))
        if name in _fields(model):
            if name in row:
                yield key, f"repeats {name!r}"
            else:
                row[name] = row.pop(key)
        elif name == "canary":
            del row[key]
        elif (meant := _nearest_field(model, name)) and meant not in row:
            yield key, f"is not a field; did you mean {meant!r}?"


@lru_cache(maxsize=4096)
def _nearest_field(model: type[BaseModel], key: str) -> str | None:
    return next(iter(difflib.get_close_matches(key[:100], _fields(model), n=1, cutoff=0.85)), None)


@cache
def _fields(model: type[BaseModel]) -> frozenset[str]:
    return frozenset(model.model_fields)


@cache
def _never_null(model: type[BaseModel]) -> frozenset[str]:
    """Return the optional fields for which null can only mean "not given"."""
    fields = model.model_fields.items()
    return frozenset(name for name, field in fields if not field.is_required() and field.default is not None)


@cache
def _inner_models(model: type[BaseModel]) -> Mapping[str, type[BaseModel]]:
    return {
        name: kind
        for name, field in model.model_fields.items()
        for kind in (field.annotation, *get_args(field.annotation))
        if isinstance(kind, type) and issubclass(kind, BaseModel)
    }
