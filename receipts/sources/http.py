"""Ask one service over HTTP: within its rate limit, with retries, and never at another host."""

import os
import threading
import time
from base64 import b64encode
from collections.abc import Callable, Mapping
from contextlib import suppress
from http.client import HTTPException
from typing import Any, TypeVar
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from httpx import URL, InvalidURL
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from receipts.domain.errors import InputError, UnavailableError
from receipts.domain.hosts import retry_after
from receipts.files.parsing import UnreadableError

T = TypeVar("T")
Params = Mapping[str, str | int]

MAX_REPLY_BYTES = 64 << 20
_ATTEMPTS = 4
_WAIT_SECONDS = 30
"""The longest wait for a byte or before a retry, and the pause after the last retry."""
_REPLY_SECONDS = 120
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class NotFoundError(UnavailableError):
    """The service answered with HTTP 404."""


class BusyError(UnavailableError):
    """The failure is transient, so the request is retried."""


class Web:
    """The client of one address. It uses urllib, since ClinicalTrials.gov is reported to refuse httpx."""

    def __init__(self, name: str, base: URL, seconds_between: float) -> None:
        self.host = base.host
        self.address = str(base.copy_with(userinfo=b"", query=None)).rstrip("/")
        """The address without any password or key, so that it can be stored and shown."""
        self._base, self._seconds_between = base, seconds_between
        self._failure = f"{name} could not be asked at {self.host}"
        self._lock = threading.Lock()
        self._free_at = self._down_until = 0.0
        self._why_down = ""

    def get(self, path: str, params: Params, read: Callable[[bytes], T]) -> T:
        """Return what `read` makes of the reply's body, or raise UnavailableError."""
        url = URL(self.address.partition("#")[0] + path, params=self._base.params.merge(params))
        busy, attempts = retry_if_exception_type(BusyError), stop_after_attempt(_ATTEMPTS)
        retrying = Retrying(retry=busy, stop=attempts, wait=wait_exponential(0.25), reraise=True)
        with self._lock:
            if time.monotonic() < self._down_until:
                raise UnavailableError(self._why_down)
            try:
                return retrying(lambda: read(self._send(str(url))))
            except UnreadableError as error:
                raise UnavailableError(f"{self._failure}: its reply {error}") from error
            except BusyError as error:
                # Without a pause, every citation of a run would sit through its own retries.
                self._why_down = f"{self._failure}: {error}, {_ATTEMPTS} times"
                self._down_until = time.monotonic() + _WAIT_SECONDS
                raise UnavailableError(self._why_down) from None

    def _send(self, url: str) -> bytes:
        headers = {"User-Agent": "receipts-test"}
        if self._base.userinfo:
            login = f"{self._base.username}:{self._base.password}"
            headers["Authorization"] = f"Basic {b64encode(login.encode()).decode()}"
        # A proxy named in the environment must not see what is meant for this machine.
        opener = build_opener(ProxyHandler({} if self.host in _LOOPBACK else None), _SameServerRedirects)
        time.sleep(max(0, self._free_at - time.monotonic()))
        deadline, body, pause = time.monotonic() + _REPLY_SECONDS, bytearray(), self._seconds_between
        try:
            with opener.open(Request(url, headers=headers), timeout=_WAIT_SECONDS) as response:
                while chunk := response.read1(1 << 16):
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise UnreadableError(f"is larger than the limit of {MAX_REPLY_BYTES >> 20} MiB")
                    if time.monotonic() > deadline:
                        raise BusyError(f"no whole reply in {_REPLY_SECONDS} s")
                if len(body) < int(response.headers.get("Content-Length", 0)):
                    raise BusyError("the reply was cut off")
        except HTTPError as error:
            error.close()  # The body is never read: PubMed's repeats the caller's key.
            if error.code in (408, 429) or error.code >= 500:
                pause = max(pause, min(_WAIT_SECONDS, retry_after(dict(error.headers)) or 0))
                raise BusyError(f"HTTP {error.code}") from None
            kind = NotFoundError if error.code == 404 else UnavailableError
            raise kind(f"{self._failure}: HTTP {error.code}") from None
        except (OSError, HTTPException, ValueError) as error:
            raise BusyError(f"no reply ({type(getattr(error, 'reason', error)).__name__})") from None
        finally:
            self._free_at = time.monotonic() + pause
        return bytes(body)


class _SameServerRedirects(HTTPRedirectHandler):
    def redirect_request(self, request: Request, *reply: Any) -> Request | None:
        old, new = urlsplit(request.full_url), urlsplit(reply[-1])
        if (new.scheme, new.netloc) != (old.scheme, old.netloc):
            raise UnreadableError(f"redirects to another address, at {new.hostname}")
        return super().redirect_request(request, *reply)


def base_url(variable: str, default: str) -> URL:
    """Return the address that an environment variable gives, or the default."""
    with suppress(InvalidURL):
        url = URL(os.environ.get(variable, "").strip() or default)
        if url.scheme in ("http", "https") and url.host:
            return url
    raise InputError(f"{variable} must be an address such as {default}")
