"""What a failed request means, and so what to do about it."""

import os
import re
import time
from collections.abc import Iterable
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Self


class Cause(Enum):
    TRANSIENT = auto()
    """A server error, a reset or a time-out: try again."""
    RATE_LIMIT = auto()
    UNREACHABLE = auto()
    KEY = auto()
    QUOTA = auto()
    UNKNOWN_MODEL = auto()
    TOO_LONG = auto()
    POLICY = auto()
    """The provider's filter refused the prompt."""
    REJECTED = auto()
    """The request's form was refused."""


_QUOTA = re.compile(
    r"insufficient[_ ](quota|balance|credit|funds)|credit balance|budget has been exceeded"
    r"|billing[_ ]hard[_ ]limit|exceeded your current quota|quota (is |has been )?exhausted|out of credits",
    re.I,
)
_FOR_THE_MINUTE = re.compile(r"per.?minute|retry in \d|retryDelay", re.I)
_TOO_LONG = re.compile(
    r"context[_ ](length|window|size)|prompt is too long|input is too long|maximum number of tokens allowed",
    re.I,
)
_UNREACHABLE = re.compile(
    r"cannot connect|connection refused|connect call failed|name or service not known", re.I
)
_BAD_KEY = re.compile(
    r"api.key.(not valid|invalid)|invalid.api.key|(missing|unable to locate) credentials", re.I
)
_NO_MODEL = re.compile(
    r"model_not_found|invalid model|unmapped llm provider|model\b.{0,80}(not found|does not exist|not exist)",
    re.I,
)
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.I)
_SECRET_SHAPE = re.compile(
    r"\bsk-[\w*.\-]{6,}|(?<=Bearer )[\w.\-]{8,}|(?<=[?&]key=)[\w.\-]+|(?<=://)[^/\s@]+(?=@)"
)
_PREAMBLE = re.compile(r"^(?:(?:litellm\.)?\w*(?:Error|Exception|Timeout)(?: Error)?(?::| -) )+")


class RequestError(Exception):
    """One failed request. Its message holds no key."""

    def __init__(
        self, message: str, cause: Cause, *, retry_after: float | None = None, timed_out: bool = False
    ) -> None:
        super().__init__(message)
        self.cause = cause
        self.retry_after = retry_after
        self.timed_out = timed_out

    @classmethod
    def of(cls, error: BaseException, secrets: Iterable[str | None]) -> Self:
        """From what litellm raised."""
        kind = type(error).__name__
        text = redact(str(error), secrets).partition("Traceback (most")[0].partition("Handle with `")[0]
        return cls(
            " ".join(_PREAMBLE.sub("", text).split())[:400] or kind,
            cause_of(getattr(error, "status_code", None), text, kind),
            retry_after=_retry_after(error),
            timed_out="Timeout" in kind,
        )


def redact(text: str, secrets: Iterable[str | None] = ()) -> str:
    """Servers echo keys in their errors."""
    from_environment = (value for name, value in os.environ.items() if _SECRET_NAME.search(name))
    for secret in (*secrets, *from_environment):
        if secret and len(secret) >= 6:
            text = text.replace(secret, "[key]")
    return _SECRET_SHAPE.sub("[key]", text)


def cause_of(status: int | None, text: str, kind: str = "") -> Cause:
    if status == 402 or (_QUOTA.search(text) and not _FOR_THE_MINUTE.search(text)):
        return Cause.QUOTA
    if kind == "ContentPolicyViolationError":
        return Cause.POLICY
    if status in (401, 403) or _BAD_KEY.search(text):
        return Cause.KEY
    if status == 429:
        return Cause.RATE_LIMIT
    if status == 413 or kind == "ContextWindowExceededError" or _TOO_LONG.search(text):
        return Cause.TOO_LONG
    if status == 404 or _NO_MODEL.search(text):
        return Cause.UNKNOWN_MODEL
    if status and 400 <= status < 500 and status not in (408, 409, 425):
        return Cause.REJECTED
    return Cause.UNREACHABLE if _UNREACHABLE.search(text) else Cause.TRANSIENT


def _retry_after(error: BaseException) -> float | None:
    headers = getattr(error, "litellm_response_headers", None) or {}
    value = next((str(value) for name, value in headers.items() if name.lower() == "retry-after"), "")
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return None
