"""What every noun shares: it is immutable, and its content has a digest."""

import hashlib
import json
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Record(BaseModel):
    __slots__ = ("__digest__",)
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    def canonical(self) -> str:
        """JSON without default values, so that a new optional field changes no existing digest."""
        return canonical_json(self.model_dump(mode="json", exclude_defaults=True))

    def digest(self) -> str:
        try:
            known: str = _DIGEST.__get__(self)
        except AttributeError:
            _DIGEST.__set__(self, known := digest_text(self.canonical()))
        return known


R = TypeVar("R", bound=Record)
# A slot is no part of a record's content, and a copy starts without it.
_DIGEST = vars(Record)["__digest__"]
_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False)
_FIELD_SETS: dict[frozenset[str], set[str]] = {}


def with_digest(record: R, digest: str) -> R:
    """Spare it working out a digest that is already known."""
    _DIGEST.__set__(record, digest)
    return record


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
    return _CANONICAL.encode(value)


def digest_text(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


def digest_of(*parts: object) -> str:
    """SHA-256 of JSON-like values."""
    return digest_text(canonical_json(parts))
