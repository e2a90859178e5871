"""A provider's reply, in the form that is stored."""

from collections.abc import Mapping
from typing import Any

from receipts.domain.call import Reply
from receipts.text.display import encodable


def read_completion(body: Mapping[str, Any]) -> Reply:
    """From a chat completion in OpenAI's shape, which litellm gives for every provider."""
    choice: Mapping[str, Any] = next(iter(body.get("choices") or ()), {})
    message = choice.get("message") or {}
    usage = body.get("usage") or {}
    tool_arguments = [call["function"]["arguments"] for call in message.get("tool_calls") or ()]
    refusal = message.get("refusal") or (message.get("provider_specific_fields") or {}).get("refusal")
    # Every prompt has tokens, so a count of none means that the server did not count.
    counted = bool(usage.get("prompt_tokens"))
    return Reply(
        text=encodable(message.get("content") or next(iter(tool_arguments), "")),
        finish_reason=choice.get("finish_reason") or "stop",
        refusal=encodable(refusal) if refusal else None,
        reasoning=encodable(message.get("reasoning_content") or "") or None,
        served_by=body.get("model"),
        input_tokens=usage["prompt_tokens"] if counted else None,
        output_tokens=usage.get("completion_tokens") or 0 if counted else None,
    )
