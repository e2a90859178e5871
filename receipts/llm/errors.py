"""Classify a failed request, in the same way for a direct call, a proxy and a batch."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Self

from receipts.domain.call import Reply
from receipts.domain.hosts import retry_after
from receipts.text.display import encodable


class Cause(Enum):
    """Why a request failed."""

    TRANSIENT = auto()  # A server error or a reset, which a retry may get past.
    OVERLOAD = auto()  # A rate limit or a busy server: retry later, with fewer calls in flight.
    TIMEOUT = auto()
    UNREACHABLE = auto()
    KEY = auto()
    QUOTA = auto()
    UNKNOWN_MODEL = auto()
    TOO_LONG = auto()
    POLICY = auto()  # The provider's filter refused the prompt.
    REJECTED = auto()  # The request's parameters or schema were refused.
    UNREADABLE = auto()  # The reply is not a completion that can be stored.


# The first row whose pattern is in the error gives the cause. The text starts with the HTTP status.
_CAUSES = (
    (Cause.POLICY, r"content_?policy_?violation|content_filter|invalid_prompt|bio_policy"),
    (Cause.POLICY, r"content (management|filtering) policy|violating our usage policy|content exists risk"),
    (Cause.POLICY, r"limited access to this content|possible biological risk|requires moderation"),
    (Cause.POLICY, r'flagged_input|input was flagged|^403 .*(moderation|guardrail|"reasons")'),
    (Cause.TOO_LONG, r"^413 |request too large for"),
    (Cause.QUOTA, r"^402 |quotaId\W+\w*PerDay|insufficient[_ ](quota|balance|credit|funds)|credit balance"),
    (Cause.QUOTA, r"out of credits|budget has been exceeded|billing[_ ]hard[_ ]limit"),
    (Cause.QUOTA, r"specified (workspace )?API usage limits"),
    # Gemini speaks of its quota for a minute's limit too.
    (Cause.OVERLOAD, r"^429 .*(per.?minute|retry in \d|retryDelay)"),
    (Cause.QUOTA, r"exceeded your current quota|quota (is |has been )?exhausted"),
    (Cause.UNKNOWN_MODEL, r"model_not_found|does not have access to model|model identifier is invalid"),
    (Cause.KEY, r"^40[13] |api.key.(not valid|invalid)|invalid.api.key|no connected db"),
    (Cause.KEY, r"(missing|unable to locate) credentials"),
    # llama.cpp's words are for calls in flight that fill a shared cache. A proxy turns a 529 into a 500.
    (Cause.OVERLOAD, r"^(429|503|529) |context size has been exceeded|overloaded_error"),
    (Cause.TOO_LONG, r"ContextWindowExceeded|context[_ ](length|window|size)|(prompt|input) is too long"),
    (Cause.TOO_LONG, r"maximum number of tokens allowed"),
    (Cause.UNKNOWN_MODEL, r"^404 |invalid model|unmapped llm provider|model\b.{0,80}(not found|not exist)"),
    (Cause.TIMEOUT, r"^(408|504|524) "),
    (Cause.REJECTED, r"^4(?!09|25)\d\d "),
)
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.I)
_KEY_SHAPE = re.compile(r"\bsk-[\w*.-]{6,}|(?<=Bearer )[\w.-]{8,}|(?<=[?&]key=)[\w.-]+|(?<=://)[^/\s@]+(?=@)")
_PREAMBLE = re.compile(r"^(?:(?:litellm\.)?\w*(?:Error|Exception|Timeout)(?: Error)?(?::| -) )+")


@dataclass(eq=False)
class RequestError(Exception):
    """One failed request. Its message holds no key."""

    message: str
    cause: Cause
    status: int | None = None
    retry_after: float | None = None
    param: str | None = None
    """The parameter that the provider blames."""
    charged: Reply | None = None
    """What is known of the reply, if the provider may charge for the request although it failed."""

    def __str__(self) -> str:
        return self.message

    @classmethod
    def of(cls, error: BaseException, secrets: Iterable[str | None]) -> Self:
        """Classify an exception from litellm."""
        chain = [error]
        while (earlier := chain[-1].__cause__ or chain[-1].__context__) and earlier not in chain:
            chain.append(earlier)
        # litellm reports a failed connection as a status 500. What it was raised from tells the two apart.
        kinds = {type(each).__name__ for each in chain}
        text = redact(str(error), secrets).partition("Traceback (most")[0].partition("Handle with `")[0]
        status = 408 if isinstance(error, TimeoutError) else getattr(error, "status_code", None)
        details = f"{type(error).__name__} {text} {json.dumps(getattr(error, 'body', None), default=str)}"
        unsent = kinds & {"ConnectError", "ConnectTimeout", "ClientConnectorError"}
        cause = Cause.UNREACHABLE if unsent else cause_of(status, details)
        broke_off = cause is Cause.TRANSIENT and "HTTPStatusError" not in kinds
        wait = retry_after(getattr(error, "litellm_response_headers", None) or {})
        if wait is None and (delay := _RETRY_DELAY.search(details)):
            wait = float(delay[1])
        message = _shortened(_PREAMBLE.sub("", text)) or type(error).__name__
        if cause is Cause.TIMEOUT:
            message = f"no reply came in time; a slow model needs a higher --timeout ({message})"
        charged = Reply(finish_reason="error") if broke_off or cause is Cause.TIMEOUT else None
        return cls(message, cause, status, wait, getattr(error, "param", None), charged)

    @classmethod
    def in_body(cls, error: object, status: int | None) -> Self:
        """Classify an error object from a batch result or from inside a reply."""
        details = redact(json.dumps(error))
        while isinstance(error, dict):
            error = error.get("message") or error.get("error") or error.get("code") or error.get("type")
        return cls(_shortened(redact(str(error or f"status {status}"))), cause_of(status, details), status)

    def as_refusal(self) -> Reply:
        """Return the reply that stands for a prompt which the provider's filter refused."""
        free = Reply(input_tokens=0, output_tokens=0, cost=0)
        return free.model_copy(update={"finish_reason": "content_filter", "refusal": self.message})


def redact(text: str, secrets: Iterable[str | None] = ()) -> str:
    """Replace keys in a text, since servers repeat them in their errors."""
    from_environment = (value for name, value in os.environ.items() if _SECRET_NAME.search(name))
    for secret in (*secrets, *from_environment):
        if secret and len(secret) >= 6:
            text = text.replace(secret, "[key]")
    return _KEY_SHAPE.sub("[key]", text)


def cause_of(status: int | None, text: str) -> Cause:
    """Return the cause of an error with this HTTP status and text."""
    text = f"{status} {text[:20_000]}"
    return next((cause for cause, words in _CAUSES if re.search(words, text, re.I | re.S)), Cause.TRANSIENT)


def _shortened(text: str) -> str:
    return encodable(" ".join(text.split())[:400])
