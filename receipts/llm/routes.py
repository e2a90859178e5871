"""From a model's name to where its requests go, with what key and at what price."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from receipts.domain.call import Message
from receipts.domain.errors import InputError
from receipts.domain.model import QUERY_MARK, Model
from receipts.llm.budget import Price, likely_tokens
from receipts.llm.litellm_setup import litellm
from receipts.local import chat

# Where litellm sends a provider's requests unless one of these variables says otherwise.
DEFAULT_URLS = {
    "openai": ("https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_BASE"),
    "anthropic": ("https://api.anthropic.com", "ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"),
    "gemini": ("https://generativelanguage.googleapis.com", "GEMINI_API_BASE"),
    "openrouter": ("https://openrouter.ai/api/v1", "OPENROUTER_API_BASE"),
    "ollama_chat": ("http://localhost:11434", "OLLAMA_API_BASE"),
    "azure": ("", "AZURE_API_BASE"),
    "litellm_proxy": ("", "LITELLM_PROXY_API_BASE"),
}
# These sign in through their own credential chains, so a missing variable proves nothing.
_OWN_SIGN_IN = ("bedrock", "sagemaker", "vertex_ai", "azure", "ollama")
# On these the user names the models, so a name that is also in litellm's list says nothing of price or size.
_OWN_NAMES = ("litellm_proxy", "hosted_vllm")
_OLLAMA_CONTEXT = 32_768
_UNLISTED_MAX_TOKENS = 262_144


@dataclass(frozen=True)
class Route:
    """Where a model's requests go, and what is known of the model."""

    model: Model
    provider: str
    """litellm's name for it, or `embedded`."""
    remote_name: str
    """The model's name at the provider."""
    base_url: str | None = None
    """Who receives the text. None for the embedded model, and where the provider alone decides."""
    context_tokens: int | None = None
    max_output_tokens: int | None = None
    price: Price | None = None
    batch_price: Price | None = None
    is_listed: bool = False
    """Whether litellm's list has the model."""
    reasons: bool = False
    """Whether the model is known or asked to reason before it replies."""
    uses_responses: bool = False
    """Whether it is served only by OpenAI's Responses API."""
    is_confidential: bool = False
    """Whether the corpus limits where its text may go."""

    @property
    def longest_reply(self) -> int:
        """The most tokens that a reply can have."""
        return self.model.max_tokens or self.max_output_tokens or self.context_tokens or _UNLISTED_MAX_TOKENS

    @property
    def is_embedded(self) -> bool:
        return self.provider == "embedded"

    @property
    def is_in_process(self) -> bool:
        """Whether it is the embedded model or a Python function, whose own calls Receipts cannot see."""
        return self.provider in ("embedded", "function")

    @property
    def destination(self) -> str:
        if self.is_in_process:
            return "this process"
        return urlsplit(self.base_url or "").netloc.rpartition("@")[2] or f"{self.provider}'s own servers"

    def too_long(self, messages: Sequence[Message]) -> str | None:
        """Return why the messages cannot fit. Near a listed limit, the provider's exact count decides."""
        tokens, margin = likely_tokens(messages), 1 if self.model.context_tokens else 1.25
        if self.context_tokens is None or tokens <= self.context_tokens * margin:
            return None
        return (
            f"the prompt is too long: about {tokens:,} tokens, and the model takes {self.context_tokens:,} "
            "(--context-tokens); --evidence-tokens N shows only the passages that fit"
        )

    def address(self) -> dict[str, Any]:
        """Return litellm's arguments for reaching the model. This starts an embedded one, so it can block."""
        if self.is_embedded:
            endpoint = chat.serve(self.model.name)
            return {"model": "openai/local", "api_base": endpoint.api_base, "api_key": endpoint.api_key}
        if f"#{QUERY_MARK}" in (self.model.api_base or ""):
            raise InputError(f"the query in the address of {self.model.name} is not stored; give it again")
        name = f"{self.provider}/{self.remote_name}"
        return {"model": name, "api_base": self.model.api_base, "api_key": self.api_key()}

    def api_key(self) -> str | None:
        """Return the key, or None to let litellm read the usual variable. InputError if it is missing."""
        name, variable = self.model.name, self.model.api_key_env
        if variable and not os.environ.get(variable):
            # A key that was put there by mistake is not repeated.
            shown = f": {variable}" if variable.isupper() and len(variable) < 48 else ""
            raise InputError(f"{name} needs a key, but the variable that api_key_env names is not set{shown}")
        if variable:
            return os.environ[variable]
        found = litellm().validate_environment(f"{self.provider}/{self.remote_name}")
        missing = [key for key in found["missing_keys"] if key.endswith(("_KEY", "_TOKEN"))]
        if self.provider == "litellm_proxy" and not os.environ.get("LITELLM_PROXY_API_KEY"):
            missing.append("LITELLM_PROXY_API_KEY")
        if not missing or self.provider.startswith(_OWN_SIGN_IN):
            return None
        if self.model.api_base or url_from_env(self.provider):
            return "no-key"
        raise InputError(
            f"{name} needs a key: set the environment variable {' or '.join(missing)}. "
            "To try Receipts without a key, use -m local."
        )


def find_route(model: Model) -> Route:
    """Return a model's route. This contacts nobody, and needs no key."""
    if chat.is_embedded(model.name):
        sizes = chat.context_tokens(model.name), chat.REQUEST_DEFAULTS["max_tokens"]
        return Route(model, "embedded", model.name, None, *sizes, price=Price(0, 0))
    provider, remote_name, provider_base = _provider(model)
    usual = DEFAULT_URLS.get(provider, ("",))[0] or None
    listing = litellm().model_cost
    namesake = listing.get(f"{provider}/{remote_name}") or listing.get(remote_name) or {}
    listed = {} if provider in _OWN_NAMES else namesake
    context = listed.get("max_input_tokens")
    if provider == "ollama_chat":
        # Ollama loads a model again whenever the context's size changes, so a run keeps to one.
        context = _OLLAMA_CONTEXT
        # litellm would ask about a model that it does not list, and not always at the run's address.
        listing.setdefault(f"{provider}/{remote_name}", {**namesake, "litellm_provider": provider})
    return Route(
        model,
        provider,
        remote_name,
        base_url=model.api_base or url_from_env(provider) or provider_base or usual,
        price=Price.of(model, listed),
        batch_price=Price.of(model, listed, "_batches"),
        context_tokens=model.context_tokens or context,
        max_output_tokens=listed.get("max_output_tokens"),
        is_listed=bool(listed),
        reasons=bool(namesake.get("supports_reasoning") or re.search("reason|think", repr(model.all_params))),
        uses_responses=provider in ("openai", "azure") and listed.get("mode") == "responses",
    )


def url_from_env(provider: str) -> str | None:
    """Return the address that an environment variable gives for a provider."""
    return next(filter(None, map(os.environ.get, DEFAULT_URLS.get(provider, ("",))[1:])), None)


def _provider(model: Model) -> tuple[str, str, str | None]:
    try:
        remote_name, provider, _, base = litellm().get_llm_provider(model.name)
    except litellm().BadRequestError:
        if model.api_base:
            return "openai", model.name, None
        raise InputError(
            f"unknown model {model.name!r}. Name it as provider/model (anthropic/…, openai/…), "
            "add --api-base URL for an OpenAI-compatible server, or use -m local."
        ) from None
    if not remote_name:
        raise InputError(f"{model.name!r} names a provider but no model")
    # litellm's plain `ollama` flattens the roles into one text, and loses the finish reason.
    return "ollama_chat" if provider == "ollama" else provider, remote_name, base
