"""Classify a failed request, in the same way for a direct call, a proxy and a batch."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Self

from receipts.domain.call import Reply
from receipts.domain.retry_after import retry_after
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


# The first row that has the status, or whose pattern is in the error, gives the cause.
_CAUSES: tuple[tuple[Cause, tuple[int, ...], str], ...] = (
    (
        Cause.POLICY,
        (),
        r"ContentPolicyViolation|content_policy_violation|content_filter|content management policy"
        r"|content filtering policy|invalid_prompt|bio_policy|limited access to this content"
        r"|possible biological risk|violating our usage policy|content exists risk"
        r"|requires moderation|flagged_input|input was flagged|^403 .*(moderation|guardrail|\"reasons\")",
    ),
    (Cause.TOO_LONG, (413,), r"request too large for"),
    (
        Cause.QUOTA,
        (402,),
        r"quotaId\W+\w*PerDay|insufficient[_ ](quota|balance|credit|funds)|credit balance|out of credits"
        r"|budget has been exceeded|billing[_ ]hard[_ ]limit|specified (workspace )?API usage limits",
    ),
    # Gemini speaks of its quota for a minute's limit too.
    (Cause.OVERLOAD, (), r"^429 .*(per.?minute|retry in \d|retryDelay)"),
    (Cause.QUOTA, (), r"exceeded your current quota|quota (is |has been )?exhausted"),
    (Cause.UNKNOWN_MODEL, (), r"model_not_found|does not have access to model|model identifier is invalid"),
    (
        Cause.KEY,
        (401, 403),
        r"api.key.(not valid|invalid)|invalid.api.key|(missing|unable to locate) credentials|no connected db",
    ),
    # llama.cpp's words are for calls in flight that fill a shared cache. A proxy turns a 529 into a 500.
    (Cause.OVERLOAD, (429, 503, 529), r"context size has been exceeded|overloaded_error"),
    (
        Cause.TOO_LONG,
        (),
        r"ContextWindowExceeded|context[_ ](length|window|size)|(prompt|input) is too long"
        r"|maximum number of tokens allowed",
    ),
    (Cause.UNKNOWN_MODEL, (404,), r"invalid model|unmapped llm provider|model\b.{0,80}(not found|not exist)"),
    (Cause.TIMEOUT, (408, 504, 524), r"(?!)"),
)
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.I)
_SECRET_SHAPE = re.compile(
    r"\bsk-[\w*.\-]{6,}|(?<=Bearer )[\w.\-]{8,}|(?<=[?&]key=)[\w.\-]+|(?<=://)[^/\s@]+(?=@)"
)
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
        return Reply(
            finish_reason="content_filter", refusal=self.message, input_tokens=0, output_tokens=0, cost=0
        )


def redact(text: str, secrets: Iterable[str | None] = ()) -> str:
    """Replace keys in a text, since servers repeat them in their errors."""
    from_environment = (value for name, value in os.environ.items() if _SECRET_NAME.search(name))
    for secret in (*secrets, *from_environment):
        if secret and len(secret) >= 6:
            text = text.replace(secret, "[key]")
    return _SECRET_SHAPE.sub("[key]", text)


def cause_of(status: int | None, text: str) -> Cause:
    """Return the cause of an error with this HTTP status and text."""
    for cause, statuses, pattern in _CAUSES:
        if status in statuses or re.search(pattern, f"{status} {text[:20_000]}", re.I | re.S):
            return cause
    is_rejected = isinstance(status, int) and 400 <= status < 500 and status not in (409, 425)
    return Cause.REJECTED if is_rejected else Cause.TRANSIENT


def _shortened(text: str) -> str:
    return encodable(" ".join(text.split())[:400])
