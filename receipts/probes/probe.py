"""What a probe is made of."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from receipts.domain.run import RunRecord
from receipts.probes.queries import Query, Replies
from receipts.probes.result import Measured
from receipts.probes.subject import Subject
from receipts.runner.questions import Questions


@dataclass(frozen=True)
class Observed:
    replies: Replies
    scored: RunRecord | None = None
    """The ordinary run."""
    variant: RunRecord | None = None
    """The probe's own graded run."""


@dataclass(frozen=True)
class Probe:
    name: str
    title: str
    blind_spot: str
    queries: Callable[[Subject], Iterable[Query]]
    """All of them are known before any is sent. One that two probes want is paid for once."""
    measure: Callable[[Subject, Observed], Measured]
    obstacle: Callable[[Subject], str | None] = lambda _subject: None
    """Why it cannot be run at all."""
    variant: Callable[[Subject], Questions] | None = None
    """A run of its own, graded like the ordinary one."""
    default: bool = False
    """Whether it looks for an outcome leak, and so runs unasked."""
    stands_in_for: str | None = None
    """A better probe. Unless asked for by name, this one runs only where that one cannot."""
