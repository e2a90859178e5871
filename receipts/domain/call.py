"""One request to a model, and what came back."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal, Self

from pydantic import JsonValue
from typing_extensions import TypedDict

from receipts.domain.base import Record


def now() -> str:
    """Return the time in UTC, in the form that records carry."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


class Reply(Record):
    """A model's reply as the provider sent it, before it is parsed."""

    text: str = ""
    finish_reason: str = "stop"
    refusal: str | None = None
    reasoning: str | None = None
    served_by: str | None = None
    """The provider's own name for the model."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    """Reasoning included."""
    reasoning_tokens: int | None = None
    seconds: float | None = None
    """From sending the request to having the reply. None for a batch."""
    cost: float | None = None
    """US dollars. None if unknown."""
    mode: Literal["schema", "prompt", "text"] = "schema"
    """Whether JSON was enforced by a schema, only asked for in the prompt, or not wanted."""
    dropped: tuple[str, ...] = ()
    """Parameters that the provider refused."""
    logprobs: tuple[float, ...] | None = None
    """For a request to score a text: the natural log of the probability of each of its tokens."""
    trace: dict[str, JsonValue] | None = None
    """For a Python function: its searches and transcript."""


class Call(Record):
    """A stored request with its reply."""

    key: str
    """A digest of everything that shapes the reply."""
    messages: tuple[Message, ...]
    reply: Reply
    at: str


class Usage(Record):
    """Totals over calls. Input tokens, output tokens and cost are None if any call's are unknown."""

    calls: int = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cost: float | None = 0
    modes: tuple[str, ...] = ()
    """The values of `Reply.mode`. With `prompt` among them, some replies were made without the schema."""
    dropped: tuple[str, ...] = ()
    reasoning_tokens: int | None = None
    """The part of `output_tokens` that was reported as reasoning. None if no call reported any."""
    seconds: float | None = None
    """The time that the calls took, added up. None if none was timed."""
    served_by: tuple[str, ...] = ()
    """The provider's names for the models that replied. More than one means that the model changed."""

    @classmethod
    def of(cls, reply: Reply) -> Self:
        """Return the usage of one call."""
        same = ("input_tokens", "output_tokens", "cost", "dropped", "reasoning_tokens", "seconds")
        served_by = (reply.served_by,) if reply.served_by else ()
        return cls(calls=1, modes=(reply.mode,), served_by=served_by, **{n: getattr(reply, n) for n in same})

    @classmethod
    def total(cls, parts: Iterable["Usage"]) -> Self:
        """Add up usages."""
        parts = list(parts)
        totals: dict[str, object] = {}
        for name in ("calls", "input_tokens", "output_tokens", "cost"):
            values = [getattr(part, name) for part in parts]
            totals[name] = None if None in values else sum(values)
        for name in ("reasoning_tokens", "seconds"):
            known = [value for part in parts if (value := getattr(part, name)) is not None]
            totals[name] = sum(known) if known else None
        for name in ("modes", "dropped", "served_by"):
            totals[name] = sorted({each for part in parts for each in getattr(part, name)})
        return cls.model_validate(totals)


UNKNOWN_USAGE = Usage(input_tokens=None, output_tokens=None, cost=None)
