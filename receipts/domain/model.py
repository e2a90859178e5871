"""A model and the settings with which it is called."""

from typing import Any
from urllib.parse import urlsplit, urlunsplit

from pydantic import Field, JsonValue, field_validator, model_validator

from receipts.domain.base import Name, StrictRecord

# These would carry a key into the database, send text to another host, or go round the limits.
_RESERVED_PARAMS = frozenset(
    {"model", "messages", "response_format", "stream", "n", "timeout", "num_retries", "max_retries"}
    | {"api_base", "base_url", "custom_llm_provider", "fallbacks", "headers", "extra_headers"}
    | {"max_tokens", "max_completion_tokens", "temperature", "mock_response"}
)
_SECRET_WORDS = frozenset({"key", "token", "secret", "password", "credentials"})


class Model(StrictRecord):
    """A model and the way to reach it. It holds the name of a key's variable, never the key."""

    name: Name
    """Any litellm name, or `local`."""
    label: Name | None = None
    """Its name in reports, to tell two settings of one model apart."""
    api_base: Name | None = None
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Za-z_]\w*$")
    temperature: float | None = Field(default=None, ge=0)
    max_tokens: int | None = Field(default=None, ge=1)
    params: dict[str, JsonValue] = Field(default_factory=dict)
    """Further litellm parameters, such as `reasoning_effort`."""
    concurrency: int = Field(default=8, ge=1, le=4096)
    rpm: float | None = Field(default=None, gt=0)
    tpm: float | None = Field(default=None, gt=0)
    timeout: float = Field(default=300, gt=0)
    retries: int = Field(default=11, ge=0)
    input_price: float | None = Field(default=None, ge=0)
    """US dollars for a million tokens, where litellm's list lacks it or is wrong."""
    output_price: float | None = Field(default=None, ge=0)
    context_tokens: int | None = Field(default=None, ge=1)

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
            if name.casefold() in _RESERVED_PARAMS or _SECRET_WORDS & set(name.casefold().split("_")):
                raise ValueError(
                    f"{name} cannot be set here; a key goes in the variable that api_key_env names"
                )
        return value

    @property
    def shown_name(self) -> str:
        return self.label or self.name

    def recorded(self) -> "Model":
        """The settings that shape a reply, fit to be stored: an address loses its password and query."""
        address = None
        if self.api_base:
            parts = urlsplit(self.api_base)
            address = urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], parts.path, "", ""))
        shaping = self.model_dump(include={"name", "temperature", "max_tokens", "params"})
        return Model(**shaping, api_base=address)
