"""What keeps a small model's reply short enough to end as valid JSON."""

from collections.abc import Mapping
from typing import Any

REQUEST_DEFAULTS: Mapping[str, Any] = {"max_tokens": 3300, "repeat_penalty": 1.05}
"""For the request body. All but `max_tokens` are llama.cpp's own, so litellm takes them as `extra_body`.

The limit holds the longest bounded answer at one token a character, which is what SmolLM2 spends on figures.
"""

_ITEMS = 3
_CHARACTERS = 300
_PROBABILITIES = [step / 20 for step in range(21)]
"""Every number that a form asks for is a probability, and llama.cpp keeps to bounds on integers alone."""


def bounded(schema: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of a JSON schema in which arrays and free strings have a limit, and numbers run from 0 to 1."""
    copy = dict(schema)
    for key in ("properties", "$defs", "definitions"):
        if key in copy:
            copy[key] = {name: bounded(part) for name, part in copy[key].items()}
    for key in ("anyOf", "oneOf", "allOf"):
        if key in copy:
            copy[key] = [bounded(part) for part in copy[key]]
    if isinstance(copy.get("items"), Mapping):
        copy["items"] = bounded(copy["items"])
    kinds = copy["type"] if isinstance(copy.get("type"), list) else [copy.get("type")]
    if "array" in kinds:
        copy.setdefault("maxItems", max(_ITEMS, copy.get("minItems", 0)))
    if "string" in kinds and not copy.keys() & {"enum", "const", "pattern", "format"}:
        copy.setdefault("maxLength", max(_CHARACTERS, copy.get("minLength", 0)))
    if kinds == ["number"]:
        copy.setdefault("enum", _PROBABILITIES)
    return copy
