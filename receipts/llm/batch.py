"""The lines of a batch service's files of requests and results."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from receipts.domain.call import Reply
from receipts.domain.errors import InputError
from receipts.llm import parameters
from receipts.llm.errors import Cause, RequestError
from receipts.llm.replies import is_completion, read_completion
from receipts.llm.routes import Route
from receipts.llm.transport import Request

LIMITS = {
    "openai": (50_000, 200_000_000),
    "azure": (100_000, 200_000_000),
    "anthropic": (100_000, 256_000_000),
    "hosted_vllm": (10**12, 10**18),
}
"""The providers whose batch files can be written, with the most requests and bytes in one."""


def require_format(route: Route) -> None:
    """Raise InputError unless batch files can be written for the model's provider."""
    if route.provider not in LIMITS:
        raise InputError(
            f"batch files can be written for {', '.join(LIMITS)}, but not for {route.model.shown_name}, "
            "whose batch service has another format or none. For one that takes OpenAI's, use "
            "-m openai/NAME with its --api-base."
        )


def request_line(route: Route, request: Request, key: str, refused: set[str]) -> dict[str, Any]:
    """Return a request in the batch format of its provider, without the refused parameters."""
    sent = parameters.for_provider(route, parameters.without(request.parameters(route), refused))
    try:
        body = parameters.translated(route, sent)
    except RequestError as error:
        raise InputError(f"{route.model.shown_name} would refuse every request: {error}") from None
    body = {"model": route.remote_name, "messages": sent["messages"], **body, **body.get("extra_body", {})}
    body, url = parameters.without(body, {"stream", "json_mode", "extra_body"}), "/v1/chat/completions"
    if route.provider == "anthropic":
        if system := [message["content"] for message in body["messages"] if message["role"] == "system"]:
            body["system"] = "\n\n".join(system)
        body["messages"] = [message for message in body["messages"] if message["role"] != "system"]
        # Anthropic requires a limit. litellm sends 4,096 for a model that it does not list.
        return {"custom_id": key, "params": {"max_tokens": route.max_output_tokens or 4096, **body}}
    if route.uses_responses:
        body, url = parameters.for_responses(body), "/v1/responses"
    elif route.provider == "azure" or (route.provider == "openai" and not route.model.api_base):
        # OpenAI's reasoning models refuse the older name, and a batch has no second try.
        body = parameters.without(body, {"max_tokens"})
    return {"custom_id": key, "method": "POST", "url": url, "body": body}


def in_parts(route: Route, lines: Iterable[str]) -> Iterator[list[str]]:
    """Split lines of ASCII into files that the provider takes. With no lines, there is one empty file."""
    most_lines, most_bytes = LIMITS[route.provider]
    part: list[str] = []
    size = 0
    for line in lines:
        if part and (len(part) == most_lines or size + len(line) > most_bytes):
            yield part
            part, size = [], 0
        part.append(line)
        size += len(line)
    yield part


def read_result(line: Mapping[str, Any], route: Route) -> Reply | RequestError:
    """Read one line of results, in OpenAI's format or Anthropic's. ValueError if it is not a result."""
    if not line.keys() & {"response", "error", "result"}:
        raise ValueError("it has no `response`, `result` or `error`; is this the file of requests?")
    try:
        envelope = line.get("response") or line.get("result") or {}
        # Some runners give the completion itself, without the envelope.
        body = envelope.get("body") or envelope.get("message") or envelope
        status, error = envelope.get("status_code"), line.get("error") or body.get("error")
    except AttributeError:
        raise ValueError("its `response` is not a chat completion") from None
    if error or status not in (200, None) or not is_completion(body):
        failure = RequestError.in_body(error or body, status)
        if failure.cause is Cause.POLICY:
            return failure.as_refusal()
        return RequestError(f"the batch service failed: {failure}", failure.cause)
    try:
        reply = read_completion(body)
    except RequestError as broken:
        return broken
    price = route.batch_price
    return reply.model_copy(update={"cost": price.of_reply(reply)}) if price else reply
