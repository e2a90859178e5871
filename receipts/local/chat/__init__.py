"""The model behind `-m local`: llama.cpp, served in this process on loopback. Cheap to import."""

from receipts.local.chat.logprobs import token_logprobs
from receipts.local.chat.models import context_tokens, identity, is_embedded
from receipts.local.chat.server import REQUEST_DEFAULTS, Endpoint, bounded, chat_prefix, serve

__all__ = [
    "REQUEST_DEFAULTS",
    "Endpoint",
    "bounded",
    "chat_prefix",
    "context_tokens",
    "identity",
    "is_embedded",
    "serve",
    "token_logprobs",
]
