"""Define what the scholarly services share: the cache of their answers, and when they may be asked."""

import json
import os
import re
import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from receipts.domain.base import digest_of
from receipts.domain.corpus import CorpusInfo, Source
from receipts.domain.errors import InputError, UnavailableError
from receipts.domain.hosts import require_allowed
from receipts.local.cache import cache_folder
from receipts.sources.http import Web, base_url

TITLE_CANDIDATES = 10
CONTACT = "RECEIPTS_CONTACT_EMAIL"
_MOST_KEYWORDS = 16
# Shorter than the rules' list. A change alters search results, and so the prompts of resumed runs.
_STOP_WORDS = """a about after among an and are as at be been before between but by can did do does during for
    from had has have how in into is it its no not of on or than that the their these this those through to
    was were what when which who why will with within without would""".split()  # noqa: SIM905
_NOT_FOUND_SECONDS = 7 * 24 * 3600
_SCHEMA = "CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, value TEXT NOT NULL, at REAL NOT NULL)"
# All users of an address in this process share one client, and so its rate limit.
_shared_web = cache(Web)


class Service(ABC):
    """One service. It is asked only if `online` is set and the corpus allows its host.

    A method raises UnavailableError for what is not in the cache and cannot be asked.
    """

    name: str
    variable: str
    """The environment variable that replaces `default_url`."""
    default_url: str
    batch_size: int
    seconds_between: float
    """The pause between requests that the service asks for."""
    faster_with: tuple[str, float] = ("", 0)
    """An environment variable that identifies the user, and the shorter pause that it earns."""

    def __init__(self, *, online: bool = False, info: CorpusInfo | None = None) -> None:
        pause = self.faster_with[1] if credentials(user=self.faster_with[0]) else self.seconds_between
        self.web = _shared_web(self.name, base_url(self.variable, self.default_url), pause)
        self._online = online
        self.refusal = ""
        """Why the corpus's `allowed_hosts` forbid asking it, if they do."""
        try:
            if info:
                require_allowed(info, self.web.address, f"Asking {self.name}")
        except InputError as error:
            self.refusal = str(error)

    @abstractmethod
    def fetch(self, ids: Sequence[str]) -> Mapping[str, Source]:
        """Request records by id, without the scheme. An id that does not exist is left out."""

    @abstractmethod
    def fetch_titled(self, title: str) -> list[Source]:
        """Request the records that may have this title."""

    def records(self, ids: Sequence[str]) -> dict[str, Source]:
        """Return what `fetch` gives, through the cache."""
        found = self._cached_by_id("record", ids, self.fetch)
        return {key: Source.model_validate(value) for key, value in found.items()}

    def titled(self, title: str) -> list[Source]:
        """Return what `fetch_titled` gives, through the cache."""
        return list(map(Source.model_validate, self._cached_list("title", title, self.fetch_titled)))

    def _cached_by_id(
        self, kind: str, ids: Sequence[str], fetch: Callable[[list[str]], Mapping[str, Any]]
    ) -> dict[str, Any]:
        answers = self._cached(kind, ids, lambda batch: {key: [one] for key, one in fetch(batch).items()})
        return {key: answers[key][0] for key in ids if answers[key]}

    def _cached_list(self, kind: str, query: str, fetch: Callable[[str], list[Any]]) -> list[Any]:
        return self._cached(kind, [query], lambda _: {query: fetch(query)})[query]

    def _cached(
        self, kind: str, queries: Sequence[str], fetch: Callable[[list[str]], Mapping[str, list[Any]]]
    ) -> dict[str, list[Any]]:
        """Return a list of JSON values for each query. Only its digest is stored, and no failure is."""
        digests = {query: digest_of(self.web.address, f"{kind} {query}") for query in queries}
        answers = {}
        if cache_file().exists():
            with _database() as db:
                for query, digest in digests.items():
                    for value, at in db.execute("SELECT value, at FROM answers WHERE key = ?", [digest]):
                        # An old "not found" is asked again, since the record may have been added since.
                        if not (self._online and value == "[]" and time.time() - at > _NOT_FOUND_SECONDS):
                            answers[query] = json.loads(value)
        missing = [query for query in digests if query not in answers]
        if missing and not self._online:
            raise UnavailableError(f"{self.name} was not asked, since that needs --online")
        if missing and self.refusal:
            raise UnavailableError(self.refusal)
        for start in range(0, len(missing), self.batch_size):
            batch = missing[start : start + self.batch_size]
            found = fetch(batch)
            answers |= {query: to_jsonable_python(found.get(query, [])) for query in batch}
            rows = [(digests[query], json.dumps(answers[query]), time.time()) for query in batch]
            with _database() as db:
                db.executemany("REPLACE INTO answers VALUES (?, ?, ?)", rows)
        return answers


def cache_file() -> Path:
    """Return the cache's path. It holds dated records, so new dating rules need a new number in the name."""
    return Path(os.environ.get("RECEIPTS_SOURCE_CACHE") or cache_folder()) / "sources-1.db"


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    path = cache_file()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60)) as db, db:
            db.execute(_SCHEMA)
            yield db
    except (OSError, sqlite3.Error) as error:
        remedy = "delete it, or name another folder in RECEIPTS_SOURCE_CACHE"
        raise UnavailableError(f"cannot use the cache {path} ({error}); {remedy}") from error


def keywords(text: str) -> list[str]:
    """Return the bare words of a query, each once. They cannot form a service's operator or date filter."""
    words = (word for word in re.findall(r"[^\W_]+", text.lower()) if word not in _STOP_WORDS)
    return [word for word in dict.fromkeys(words) if len(word) <= 60][:_MOST_KEYWORDS]


def credentials(**variables: str) -> dict[str, str]:
    """Return the request parameters whose environment variables are set."""
    return {name: value for name in variables if (value := os.environ.get(variables[name], "").strip())}
