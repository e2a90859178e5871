"""Ask one service over HTTP: at its pace, with retries, and never at another host."""

import logging
import os
import re
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from receipts.domain.errors import InputError, UnavailableError
from receipts.files.parsing import UnreadableError

T = TypeVar("T")
Params = Mapping[str, str | int]

MAX_REPLY_BYTES = 64 << 20
_ATTEMPTS = 4
_MAX_REDIRECTS = 3
_TIMEOUT_SECONDS = 30
_REPLY_SECONDS = 120
_LONGEST_WAIT_SECONDS = 30
_REST_SECONDS = 30
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_tls = cache(httpx.create_ssl_context)


class BusyError(UnavailableError):
    """A failure that may pass in a moment."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes


class Web:
    def __init__(self, name: str, variable: str, default_url: str, seconds_between: float) -> None:
        self.name = name
        self._base = _base_url(variable, default_url)
        self.host = self._base.host
        self.address = str(self._base.copy_with(userinfo=b"", query=None)).rstrip("/")
        """Without any password or key, so it can be stored and shown."""
        self._seconds_between = seconds_between
        self._line = _line_to(self.address)

    def get(self, path: str, params: Params, read: Callable[[Reply], T], accept: tuple[int, ...] = ()) -> T:
        """What `read` makes of a reply of status 200 or one in `accept`. UnavailableError otherwise."""
        stem = str(self._base.copy_with(query=None, fragment=None)).rstrip("/")
        url = httpx.URL(stem + path, params=self._base.params.merge(params))
        retrying = Retrying(
            retry=retry_if_exception_type(BusyError),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=_back_off,
            reraise=True,
        )
        with self._line.lock:
            if time.monotonic() < self._line.down_until:
                raise UnavailableError(self._line.why_down)
            try:
                return retrying(lambda: read(self._reply(url, accept)))
            except UnreadableError as error:
                raise UnavailableError(self._failure(f"its reply {error}")) from error
            except BusyError as error:
                # Without a rest, every citation of a run would sit through its own retries.
                self._line.why_down = self._failure(f"{error}, {_ATTEMPTS} times")
                self._line.down_until = time.monotonic() + _REST_SECONDS
                raise UnavailableError(self._line.why_down) from None

    def _reply(self, url: httpx.URL, accept: tuple[int, ...]) -> Reply:
        for _ in range(_MAX_REDIRECTS + 1):
            response, body = self._send(url)
            if response.next_request is None:
                break
            moved = response.next_request.url
            if (moved.scheme, moved.host, moved.port) != (url.scheme, url.host, url.port):
                raise UnavailableError(self._failure(f"it redirects to another address, at {moved.host}"))
            url = moved
        status = response.status_code
        if status == 200 or status in accept:
            return Reply(status, body)
        # The body is never repeated: PubMed's echoes the caller's key.
        if status in (408, 429) or status >= 500:
            wait = response.headers.get("retry-after", "")
            raise BusyError(f"HTTP {status}", float(wait) if wait.isdecimal() else 0)
        raise UnavailableError(self._failure(f"HTTP {status}"))

    def _send(self, url: httpx.URL) -> tuple[httpx.Response, bytes]:
        time.sleep(max(0, self._line.free_at - time.monotonic()))
        deadline = time.monotonic() + _REPLY_SECONDS
        body = bytearray()
        try:
            with _client(self.host) as client, client.stream("GET", url) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise UnreadableError(f"is larger than the limit of {MAX_REPLY_BYTES >> 20} MiB")
                    if time.monotonic() > deadline:
                        raise BusyError(f"no whole reply in {_REPLY_SECONDS} s")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise BusyError(f"no reply ({type(error).__name__})") from None
        finally:
            self._line.free_at = time.monotonic() + self._seconds_between
        return response, bytes(body)

    def _failure(self, cause: str) -> str:
        return f"{self.name} could not be asked at {self.host}: {cause}"


class _Line:
    """What every user of one address in this process shares, so that together they keep to its limit."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.free_at = 0.0
        self.down_until = 0.0
        self.why_down = ""


@cache
def _line_to(_address: str) -> _Line:
    return _Line()


def _client(host: str) -> httpx.Client:
    logging.getLogger("httpx").addFilter(_hide_keys)
    # A proxy named in the environment must not see what is meant for this machine.
    use_proxy = host not in _LOOPBACK
    headers = {"User-Agent": "receipts-test"}
    return httpx.Client(headers=headers, timeout=_TIMEOUT_SECONDS, trust_env=use_proxy, verify=_tls())


def _base_url(variable: str, default: str) -> httpx.URL:
    try:
        url = httpx.URL(os.environ.get(variable, "").strip() or default)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError(f"{variable} must be an address such as {default}")
    return url


def _back_off(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.wait if isinstance(error, BusyError) else 0
    return min(_LONGEST_WAIT_SECONDS, max(asked, 0.25 * 2.0 ** (state.attempt_number - 1)))


def _hide_keys(record: logging.LogRecord) -> bool:
    """httpx logs each address that it asks, and PubMed takes its key in the address."""
    record.msg, record.args = re.sub(r"(?<=api_key=)[^&\s]+", "…", record.getMessage()), None
    return True
