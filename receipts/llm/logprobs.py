"""Log-probabilities of a given text: from the embedded model, or from a server that echoes its prompt's."""

import asyncio
from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

from receipts.domain.call import Message, Reply
from receipts.domain.model import Model
from receipts.llm.litellm_setup import litellm
from receipts.llm.routes import find_route
from receipts.llm.transport import Request, Transport
from receipts.local import chat

_OPENING = "opening"


def text_scoring(text: str) -> Request:
    """Return a request to score a text as the start of a document. Some servers must write one token."""
    return Request([Message(role="user", content=text)], options={"max_tokens": 1})


def reply_scoring(messages: Sequence[Message], opening: str, text: str) -> Request:
    """Return a request to score a text after the opening of a reply. Only the embedded model can do this."""
    return Request([*messages, Message(role="assistant", content=text)], options={_OPENING: opening})


def can_score(model: Model) -> bool:
    """Return whether a model may score texts. For other providers litellm would send a chat request."""
    route = find_route(model)
    able = ("openai", "text-completion-openai", *litellm().openai_text_completion_compatible_providers)
    return route.is_embedded or route.provider in able


def read_echo(body: Mapping[str, Any], text: str) -> Reply:
    """Read a scoring reply. It has no `logprobs` unless the server echoed the text, which many do not."""
    choice: dict[str, Any] = next(iter(body.get("choices") or ()), {})
    usage, scored = body.get("usage") or {}, choice.get("logprobs") or {}
    values, offsets = scored.get("token_logprobs") or [], scored.get("text_offset")
    echoed = str(choice.get("text") or "")
    written = usage.get("completion_tokens", 1)
    if offsets and not usage.get("prompt_tokens"):
        written = sum(offset >= len(text) for offset in offsets)
    # The first token has nothing before it, so servers give it no value.
    own = [value for value in values[: max(len(values) - written, 0)] if value is not None]
    is_sound = text in echoed and len(own) > 1 and all(isfinite(value) for value in own)
    counted = bool(usage.get("prompt_tokens"))
    return Reply(
        mode="text",
        served_by=body.get("model"),
        logprobs=tuple(own) if is_sound else None,
        input_tokens=usage["prompt_tokens"] if counted else None,
        output_tokens=written if counted else None,
    )


class ScoringSender(Transport):
    """Sends scoring requests under the model's limits, retries and budget."""

    async def _call(self, settings: dict[str, Any], sent: dict[str, Any]) -> Reply:
        route, text = self.route, sent["messages"][-1]["content"]
        if route.is_embedded:
            return await asyncio.to_thread(self._score_here, sent["messages"], sent.get(_OPENING))
        if route.provider == "openai":
            settings["model"] = f"text-completion-openai/{route.remote_name}"
        response = await litellm().atext_completion(
            **settings | {"api_base": route.base_url}, prompt=text, echo=True, logprobs=1, max_tokens=1
        )
        return self._priced(read_echo(response.model_dump(warnings=False), text), response)

    def _score_here(self, messages: Sequence[Mapping[str, str]], opening: str | None) -> Reply:
        name, text = self.route.model.name, messages[-1]["content"]
        prefix = "" if opening is None else chat.chat_prefix(name, messages[:-1]) + opening
        return Reply(mode="text", cost=0, logprobs=tuple(chat.token_logprobs(name, text, prefix)))
