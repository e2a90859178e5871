"""Turn a provider's reply into the record that is stored, whichever route it came by."""

import json
from collections.abc import Mapping
from typing import Any

from receipts.domain.call import Reply
from receipts.llm.errors import Cause, RequestError, redact
from receipts.text.display import encodable

Body = Mapping[str, Any]
_Parts = tuple[str, str, str | None, str | None]
"""A reply's text, reasoning, refusal and finish reason."""

_MOST_TOKENS = 10**9
_INTERRUPTED = ("error", "abort", "insufficient_system_resource", "network_error", "failed", "cancelled")
"""Finish reasons with which a server reports its own failure under the status 200."""
_CUT = ("max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded")


def is_completion(body: object) -> bool:
    """Return whether a body is a reply of OpenAI's chat or Responses API, or of Anthropic's."""
    if not isinstance(body, dict):
        return False
    if isinstance(choices := body.get("choices"), list):
        return not choices or (isinstance(choices[0], dict) and "message" in choices[0])
    return body.get("type") == "message" or body.get("object") == "response"


def read_completion(body: Body) -> Reply:
    """Read a body that `is_completion`. Raises RequestError if it is damaged or the server failed midway."""
    try:
        reader = _chat if "choices" in body else _anthropic if body.get("type") == "message" else _responses
        text, reasoning, refusal, finish = reader(body)
        reply = Reply(
            text=encodable(text),
            finish_reason="length" if finish in _CUT else encodable(finish or "stop"),
            refusal=redact(encodable(refusal)) if refusal else None,
            reasoning=encodable(reasoning) or None,
            served_by=encodable(body.get("model") or "") or None,
            **_usage(body),
        )
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        problem = f"the server's reply could not be read ({type(error).__name__})"
        raise RequestError(problem, Cause.UNREADABLE, charged=Reply(finish_reason="error")) from None
    if reply.finish_reason.lower() in _INTERRUPTED:
        raise RequestError(f"the server broke off its reply ({finish})", Cause.TRANSIENT, charged=reply)
    return reply


def _usage(body: Body) -> dict[str, Any]:
    """Return the token counts and any stated cost, as fields of a Reply. ValueError if they are absurd."""
    usage = body.get("usage") or {}
    cached = sum(usage.get(f"cache_{kind}_input_tokens") or 0 for kind in ("creation", "read"))
    prompt = usage.get("prompt_tokens") or (usage.get("input_tokens") or 0) + cached
    # Every prompt has tokens, so a count of none means that the server did not count.
    if not prompt:
        return {}
    written = usage.get("completion_tokens") or usage.get("output_tokens") or 0
    # Some gateways count reasoning only in the total.
    hidden = max(0, (usage.get("total_tokens") or 0) - prompt - written)
    details = usage.get("completion_tokens_details") or usage.get("output_tokens_details") or {}
    reasoning = details.get("reasoning_tokens") or details.get("thinking_tokens") or hidden or None
    cost = usage["cost"] if isinstance(usage.get("cost"), int | float) else None
    if not all(0 <= (count or 0) < _MOST_TOKENS for count in (prompt, written, hidden, reasoning, cost)):
        raise ValueError("the usage is out of range")
    counts = {"input_tokens": prompt, "output_tokens": written + hidden, "reasoning_tokens": reasoning}
    return counts | {"cost": cost}


def _chat(body: Body) -> _Parts:
    if not body["choices"]:
        return "", "", None, "error"
    choice = body["choices"][0]
    message = choice.get("message") or {}
    content = message.get("content") or ""
    calls = [call["function"]["arguments"] for call in message.get("tool_calls") or ()]
    refusal = message.get("refusal") or (message.get("provider_specific_fields") or {}).get("refusal")
    # litellm, here or in a proxy, turns the finish reasons that it does not know into `stop`.
    native = str((choice.get("provider_specific_fields") or {}).get("native_finish_reason")).lower()
    return (
        (content if isinstance(content, str) else _joined(content)) or next(iter(calls), ""),
        message.get("reasoning_content") or str(message.get("reasoning") or ""),
        refusal or (None if isinstance(content, str) else _joined(content, "refusal", ("refusal",))),
        native if native in (*_INTERRUPTED, *_CUT) else choice.get("finish_reason"),
    )


def _anthropic(body: Body) -> _Parts:
    parts = body["content"]
    calls = [json.dumps(part["input"]) for part in parts if part["type"] == "tool_use"]
    finish = body.get("stop_reason")
    finish = {"end_turn": "stop", "tool_use": "stop", "refusal": "content_filter"}.get(finish or "", finish)
    return next(iter(calls), "") or _joined(parts), _joined(parts, "thinking", ("thinking",)), None, finish


def _responses(body: Body) -> _Parts:
    items = body.get("output") or ()
    parts = [part for item in items for key in ("content", "summary") for part in item.get(key) or ()]
    status = None if body.get("status") == "completed" else body.get("status")
    return (
        _joined(parts),
        _joined(parts, "text", ("summary_text", "reasoning_text")),
        _joined(parts, "refusal", ("refusal",)),
        (body.get("incomplete_details") or {}).get("reason") or status,
    )


def _joined(parts: list[Any], key: str = "text", types: tuple[str, ...] = ("text", "output_text")) -> str:
    """Join what the parts of these types hold under `key`."""
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    return "".join(part.get(key) or "" for part in parts if part.get("type", "text") in types)
