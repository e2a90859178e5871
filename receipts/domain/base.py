"""The base classes of all records, their digests, and validation errors in plain words."""

import hashlib
import json
from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Record(BaseModel):
    """An immutable record whose content has a digest."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    def canonical(self) -> str:
        """Return JSON without default values, so that a new optional field changes no existing digest."""
        return canonical_json(self.model_dump(mode="json", exclude_defaults=True))

    def digest(self) -> str:
        """Return the SHA-256 of the canonical JSON."""
        return digest_text(self.canonical())


class StrictRecord(Record):
    """A record of settings: unknown keys are refused, and errors never repeat a value."""

    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, hide_input_in_errors=True, use_attribute_docstrings=True
    )


def canonical_json(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def digest_text(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


def digest_of(*parts: object) -> str:
    """Return the SHA-256 of JSON-like values."""
    return digest_text(canonical_json(parts))


_PLAIN = {
    "missing": "is missing",
    "extra_forbidden": "is not a known setting",
    "string_too_short": "is empty",
}


def problems(error: ValidationError) -> list[tuple[str, str]]:
    """Return each faulty field with what is wrong in it. Values are left out, since one may be a key."""
    found = []
    for item in error.errors(include_url=False):
        field = ".".join(str(part) for part in item["loc"] if "[" not in str(part))
        message = _PLAIN.get(item["type"]) or item["msg"].removeprefix("Value error, ")
        found.append((field, message.replace("Input should", "should").replace("a valid tuple", "a list")))
    return found


def describe(error: ValueError) -> str:
    """Return an error's problems as one line."""
    if not isinstance(error, ValidationError):
        return str(error)
    return "; ".join(f"{field}: {message}" if field else message for field, message in problems(error))
