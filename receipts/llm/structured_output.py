"""The form that a reply must take: the schema that is sent, and instructor's reading of what comes back."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from receipts.domain.answer import Failure, FailureKind
from receipts.domain.base import describe
from receipts.domain.call import Call, Reply

T = TypeVar("T", bound=BaseModel)
Choices = tuple[tuple[str, tuple[str, ...]], ...]

_LONGEST_ENUM = 12
_THOUGHTS_END = re.compile(r"</(?:think|thinking|reasoning)>")
_THOUGHTS_START = re.compile(r"\s*<(?:think|thinking|reasoning)>")
_REFUSAL = re.compile(
    r"\W*(?:(?:i'?’?m |i am )?sorry\b|i apologi[sz]e|i (?:can'?’?t|cannot|won'?’?t|am unable|must decline))",
    re.I,
)
_LENIENT = json.JSONDecoder(strict=False)


class Form(Generic[T]):
    """A pydantic model that replies must fit, with the schema to send for it."""

    def __init__(
        self,
        model: type[T],
        choices: Mapping[str, Sequence[str]] | None = None,
        check: Callable[[T], T] | None = None,
    ) -> None:
        """`choices` limits fields, by name, in the schema alone. A ValueError from `check` means repair."""
        self._model, self._check = model, check
        fixed = tuple((name, tuple(values)) for name, values in (choices or {}).items())
        self.response_format = _response_format(model, fixed)

    def read(self, reply: Reply) -> T | Failure:
        """Return the reply as the model, or why it is none. Only an `invalid` failure is worth a repair."""
        if reply.finish_reason == "length":
            return Failure(kind=FailureKind.TRUNCATED, detail="the reply was cut off; raise --max-tokens")
        if reply.finish_reason in ("content_filter", "refusal") or reply.refusal:
            reason = reply.refusal or "no reason given"
            return Failure(kind=FailureKind.REFUSED, detail=f"the model refused: {reason}")
        text = reply.text.strip()
        if (whole := _whole_object(text)) is None:
            text = _THOUGHTS_END.split(text)[-1].strip()
        if _THOUGHTS_START.match(text):
            return Failure(kind=FailureKind.TRUNCATED, detail="the reply ends inside its reasoning")
        if not text:
            return Failure(kind=FailureKind.EMPTY, detail="the reply was empty")
        if "{" not in text and _REFUSAL.match(text):
            return Failure(kind=FailureKind.REFUSED, detail="the model refused in words")
        # instructor takes the last JSON in a text, which must not be a "[1]" in a closing remark.
        text = text[: text.rfind("}") + 1] or text
        try:
            value = self._parse(whole or _whole_object(text[max(text.find("{"), 0) :]) or text)
            return self._check(value) if self._check else value
        except ValueError as error:
            return Failure(kind=FailureKind.INVALID, detail=describe(error)[:600])

    def _parse(self, text: str) -> T:
        """Have instructor find the JSON in a stored reply's text and validate it."""
        from instructor import Mode
        from openai.types.chat import ChatCompletion

        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
        completion = ChatCompletion(id="", created=0, model="", object="chat.completion", choices=[choice])
        parsed = _response_model(self._model).from_response(completion, mode=Mode.MD_JSON)
        # instructor's subclass of the model would not compare equal to the model itself.
        return self._model.model_construct(parsed.model_fields_set, **dict(parsed))


@dataclass(frozen=True)
class Exchange(Generic[T]):
    """A reply in its form, or the failure, with the calls that it took."""

    value: T | None
    failure: Failure | None
    calls: tuple[Call, ...]


def _whole_object(text: str) -> str | None:
    """Return the text as strict JSON, if it is just one object. Raw line breaks are forgiven."""
    try:
        value = _LENIENT.decode(text)
    except (ValueError, RecursionError):
        return None
    return json.dumps(value) if isinstance(value, dict) else None


@lru_cache(maxsize=256)
def _response_model(model: type[BaseModel]) -> Any:
    from instructor import response_schema

    return response_schema(model)


@lru_cache(maxsize=256)
def _response_format(model: type[BaseModel], choices: Choices) -> dict[str, Any]:
    full = model.model_json_schema()
    enums = {name: list(values) for name, values in choices if 0 < len(values) <= _LONGEST_ENUM}
    schema = _plain(full, full.get("$defs", {}), enums)
    return {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": schema}}


def _plain(node: dict[str, Any], definitions: dict[str, Any], enums: dict[str, list[str]]) -> dict[str, Any]:
    """Return a schema that every provider accepts: no references, bounds or prose; every key required."""
    if "$ref" in node:
        return _plain(definitions[node["$ref"].rpartition("/")[2]], definitions, enums)
    if "anyOf" in node:
        return {"anyOf": [_plain(part, definitions, enums) for part in node["anyOf"]]}
    plain: dict[str, Any] = {key: node[key] for key in ("type", "enum") if key in node}
    if "items" in node:
        plain["items"] = _plain(node["items"], definitions, enums)
    if "properties" in node:
        properties = {name: _plain(part, definitions, enums) for name, part in node["properties"].items()}
        properties |= {name: {"type": "string", "enum": enums[name]} for name in properties if name in enums}
        plain |= {"properties": properties, "required": list(properties), "additionalProperties": False}
    return plain
