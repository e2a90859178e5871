"""The OpenAI batch format, which batch services and vLLM's batch runner take."""

from collections.abc import Mapping
from typing import Any

from receipts.domain.call import Reply
from receipts.llm.errors import RequestError, cause_of, redact
from receipts.llm.replies import read_completion
from receipts.llm.routes import Route
from receipts.llm.transport import Request, parameters


def request_line(route: Route, request: Request, key: str) -> dict[str, Any]:
    body = {"model": route.remote_name, **parameters(route, request)}
    if route.provider in ("openai", "azure") and not route.model.api_base and "max_tokens" in body:
        # OpenAI's reasoning models refuse the older name, and a batch has no second try.
        body["max_completion_tokens"] = body.pop("max_tokens")
    return {"custom_id": key, "method": "POST", "url": "/v1/chat/completions", "body": body}


def read_result(line: Mapping[str, Any], route: Route) -> Reply | RequestError:
    """ValueError if the line is not a result."""
    if not line.keys() & {"response", "error"}:
        raise ValueError("it has neither `response` nor `error`; is this the file of requests?")
    try:
        response = line.get("response") or {}
        # Some runners give the completion itself, without the envelope.
        body, status = response.get("body") or response, response.get("status_code")
        error = line.get("error") or body.get("error")
        if error or status not in (200, None) or "choices" not in body:
            message = redact(_message(error) or f"status {status}, without a completion")[:400]
            return RequestError(f"the batch service failed: {message}", cause_of(status, message))
        reply = read_completion(body)
    except (AttributeError, KeyError, TypeError, ValueError) as fault:
        raise ValueError("its `response` is not a chat completion") from fault
    if route.batch_price and reply.input_tokens is not None:
        cost = route.batch_price.cost(reply.input_tokens, reply.output_tokens or 0)
        return reply.model_copy(update={"cost": cost})
    return reply


def _message(error: object) -> str:
    if isinstance(error, dict):
        return _message(error.get("message") or error.get("error") or error.get("code"))
    return str(error or "")
