"""One request to a model, and what came back."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal, Self

from typing_extensions import TypedDict

from receipts.domain.base import Record


def now() -> str:
    """The time in UTC, in the form that records carry."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


class Reply(Record):
    """As the provider sent it."""

    text: str = ""
    finish_reason: str = "stop"
    refusal: str | None = None
    reasoning: str | None = None
    served_by: str | None = None
    """The provider's own name for the model."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    """US dollars. None if unknown."""
    mode: Literal["schema", "prompt", "text"] = "schema"
    """Whether JSON was enforced by a schema, only asked for in the prompt, or not wanted."""
    dropped: tuple[str, ...] = ()
    """Parameters that the provider refused."""
    logprobs: tuple[float, ...] | None = None
    """For a request to score a text: the natural log of the probability of each of its tokens."""


class Call(Record):
    key: str
    """A digest of everything that shapes the reply."""
    messages: tuple[Message, ...]
    reply: Reply
    at: str


class Usage(Record):
    """Totals over calls. A total is None if any part of it is unknown."""

    calls: int = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cost: float | None = 0
    modes: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()

    @classmethod
    def of(cls, reply: Reply) -> Self:
        counted = {
            name: getattr(reply, name) for name in ("input_tokens", "output_tokens", "cost", "dropped")
        }
        return cls(calls=1, modes=(reply.mode,), **counted)

    @classmethod
    def total(cls, parts: Iterable["Usage"]) -> Self:
        parts = list(parts)
        sums = {}
        for name in ("calls", "input_tokens", "output_tokens", "cost"):
            values = [getattr(part, name) for part in parts]
            sums[name] = None if None in values else sum(values)
        modes = sorted({mode for part in parts for mode in part.modes})
        dropped = sorted({name for part in parts for name in part.dropped})
        return cls.model_validate({**sums, "modes": modes, "dropped": dropped})


UNKNOWN_USAGE = Usage(input_tokens=None, output_tokens=None, cost=None)
