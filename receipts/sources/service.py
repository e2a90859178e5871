"""What the resolver asks of a scholarly service."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Protocol

from receipts.domain.source import Source
from receipts.sources.http import Web

TITLE_CANDIDATES = 10
_MOST_KEYWORDS = 16
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about after among an and are as at be been before between but by can did do does during for from
        had has have how in into is it its no not of on or than that the their these this those through to
        was were what when which who why will with within without would""",
    )
)


class Service(Protocol):
    """Both methods raise UnavailableError if the service could not be asked."""

    web: Web
    batch_size: int

    def fetch(self, ids: Sequence[str]) -> Mapping[str, Source]:
        """By the id asked for, which has no scheme. An id that does not exist is left out."""

    def titled(self, title: str) -> list[Source]:
        """Records that may have this title."""


def keywords(text: str) -> list[str]:
    """Bare words, each once. No operator, field or date filter of a service can be written with them."""
    words = (word for word in re.findall(r"[^\W_]+", text.lower()) if word not in _STOP_WORDS)
    return [word for word in dict.fromkeys(words) if len(word) <= 60][:_MOST_KEYWORDS]


def contact() -> str:
    """The address that a service may write to about its use. Empty unless the user gives one."""
    return os.environ.get("RECEIPTS_CONTACT_EMAIL", "").strip()
