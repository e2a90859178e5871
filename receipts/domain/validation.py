"""pydantic's validation errors in plain words."""

from pydantic import ValidationError

_PLAIN = {
    "missing": "is missing",
    "extra_forbidden": "is not a known setting",
    "string_too_short": "is empty",
}


def problems(error: ValidationError) -> list[tuple[str, str]]:
    """Each faulty field with what is wrong in it. The values themselves are left out: one may be a key."""
    found = []
    for item in error.errors(include_url=False):
        field = ".".join(str(part) for part in item["loc"] if "[" not in str(part))
        message = _PLAIN.get(item["type"]) or item["msg"].removeprefix("Value error, ")
        found.append((field, message.replace("Input should", "should").replace("a valid tuple", "a list")))
    return found


def describe(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    return "; ".join(f"{field}: {message}" if field else message for field, message in problems(error))
