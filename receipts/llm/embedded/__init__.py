"""The model behind `-m local`: llama.cpp, served in this process on loopback. Cheap to import."""

from receipts.llm.embedded.logprobs import token_logprobs
from receipts.llm.embedded.models import context_tokens, identity, is_embedded
from receipts.llm.embedded.replies import REQUEST_DEFAULTS, bounded
from receipts.llm.embedded.server import Endpoint, chat_prefix, serve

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
