"""What every noun shares: it is immutable, and its content has a digest."""

import hashlib
import json
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    def canonical(self) -> str:
        """JSON without default values, so that a new optional field changes no existing digest."""
        return canonical_json(self.model_dump(mode="json", exclude_defaults=True))

    def digest(self) -> str:
        return digest_text(self.canonical())


R = TypeVar("R", bound=Record)
_FIELD_SETS: dict[frozenset[str], set[str]] = {}


def compact(record: R) -> R:
    """The same record in half the memory, for those that are kept by the thousand.

    pydantic gives each record its own set of the fields that were given. Frozen records can share them.
    """
    given = record.__pydantic_fields_set__
    object.__setattr__(record, "__pydantic_fields_set__", _FIELD_SETS.setdefault(frozenset(given), given))
    for value in vars(record).values():
        for part in value if type(value) is tuple else (value,):
            if hasattr(part, "__pydantic_fields_set__"):
                compact(part)
    return record


def canonical_json(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def digest_text(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


def digest_of(*parts: object) -> str:
    """SHA-256 of JSON-like values."""
    return digest_text(canonical_json(parts))
