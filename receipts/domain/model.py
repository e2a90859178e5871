"""A model and the settings with which it is called."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit, urlunsplit

from pydantic import Field, JsonValue, field_validator, model_validator
from pydantic.alias_generators import to_snake

from receipts.domain.base import Name, StrictRecord, digest_of

QUERY_MARK = "query-"
"""Starts the fragment that stands for the query in a stored address."""

# These would send text to another host, or go round the limits.
_RESERVED_PARAMS = frozenset(
    {"model", "messages", "response_format", "stream", "n", "timeout", "num_retries", "max_retries"}
    | {"api_base", "base_url", "custom_llm_provider", "fallbacks", "headers", "extra_headers"}
    | {"max_tokens", "max_completion_tokens", "temperature", "mock_response"}
)
_KEY_NAME = re.compile(
    r"(?:^|_)(?:(?<!cache_)key(?:_id)?|(?<![be]os_)(?<!pad_)(?<!stop_)token)$"
    r"|(?:^|_)(?:secret|password|credentials)(?:_|$)"
)
_OTHER_SECRET_NAME = re.compile(
    r"(?:apikey|authorization|credential|headers)$|^(?:auth|bearer|cookie|sig|code)$"
)


class Model(StrictRecord):
    """A model and the way to reach it. It holds the name of a key's variable, never the key."""

    name: Name
    """Any litellm name, or `local`."""
    label: Name | None = None
    """Its name in reports, to tell two settings of one model apart."""
    api_base: Name | None = None
    """The address of an OpenAI-compatible server or proxy, such as http://localhost:8000/v1."""
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Za-z_]\w*$")
    """The environment variable that holds the key, if not the provider's usual one."""
    temperature: float | None = Field(default=None, ge=0)
    """The sampling temperature. It is sent only if given."""
    max_tokens: int | None = Field(default=None, ge=1)
    """The most tokens in a reply, reasoning included."""
    reasoning_effort: Name | None = None
    """How hard a reasoning model thinks, such as low, medium or high."""
    params: dict[str, JsonValue] = Field(default_factory=dict)
    """Further litellm parameters, such as `seed` or `thinking`."""
    prompts: Path | None = None
    """A folder of templates for this model alone."""
    concurrency: int = Field(default=8, ge=1, le=4096)
    """The most calls in flight for each model."""
    rpm: float | None = Field(default=None, gt=0)
    """The most requests a minute."""
    tpm: float | None = Field(default=None, gt=0)
    """The most tokens a minute."""
    timeout: float = Field(default=300, gt=0)
    """Seconds to wait for a reply. Unless it is given, a reasoning model gets an hour."""
    retries: int = Field(default=11, ge=0)
    """Retries after a transient error. A time-out gets at most two."""
    input_price: float | None = Field(default=None, ge=0)
    """US dollars for a million prompt tokens, where litellm's list lacks the price or is wrong."""
    output_price: float | None = Field(default=None, ge=0)
    """US dollars for a million reply tokens."""
    context_tokens: int | None = Field(default=None, ge=1)
    """The size of the model's context, where litellm's list lacks it or is wrong."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value

    @field_validator("api_base")
    @classmethod
    def _web_address(cls, value: str | None) -> str | None:
        if value is None:
            return None
        parts = urlsplit(value)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be an address such as http://localhost:8000/v1")
        return value.rstrip("/")

    @field_validator("params")
    @classmethod
    def _plain_params(cls, value: dict[str, JsonValue]) -> dict[str, JsonValue]:
        for name in value:
            if name.casefold() in _RESERVED_PARAMS:
                raise ValueError(f"{name} cannot be set here; Receipts sets it, or has an option for it")
            if _KEY_NAME.search(name.casefold()):
                raise ValueError(
                    f"{name} cannot be set here; a key goes in the variable that api_key_env names"
                )
        return value

    @property
    def shown_name(self) -> str:
        """The model's name in reports."""
        return self.label or self.name

    @property
    def all_params(self) -> dict[str, JsonValue]:
        """`params` with `reasoning_effort`, which wins over an entry of the same name."""
        return self.params | ({"reasoning_effort": self.reasoning_effort} if self.reasoning_effort else {})

    @property
    def secrets(self) -> set[str]:
        """The words in `params` that are not stored, and so must be kept out of error messages too."""
        given, kept = (set(re.findall(r"[\w.+/=-]+", str(each.params))) for each in (self, self.recorded()))
        return given - kept

    def recorded(self) -> "Model":
        """Return the settings that shape a reply, without secrets, so that they can be stored."""
        return Model(
            **self.model_dump(include={"name", "temperature", "max_tokens"}),
            params=_without_secrets(self.all_params),
            api_base=_recorded_address(self.api_base) if self.api_base else None,
        )


def _recorded_address(address: str) -> str:
    """Drop the password, and replace the query, which may hold a key, with a digest of what else it holds."""
    parts = urlsplit(address)
    query = sorted(pair for pair in parse_qsl(parts.query, keep_blank_values=True) if not _is_secret(pair[0]))
    kept = parts.fragment if parts.fragment.startswith(QUERY_MARK) else ""
    mark = QUERY_MARK + digest_of(query)[:12] if query else kept
    return urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], parts.path, "", mark))


def _is_secret(name: str) -> bool:
    words = to_snake(name)
    return bool(_KEY_NAME.search(words) or _OTHER_SECRET_NAME.search(words))


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_secrets(part) for name, part in value.items() if not _is_secret(name)}
    return list(map(_without_secrets, value)) if isinstance(value, list) else value
