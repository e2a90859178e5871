"""Rules for every client of a remote host: where confidential text may go, and how long to wait."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from urllib.parse import SplitResult, urlsplit

from receipts.domain.corpus import CorpusInfo
from receipts.domain.errors import InputError

_DEFAULT_PORTS = {"http": 80, "https": 443}


def require_allowed(info: CorpusInfo, address: str | None, who: str) -> None:
    """Raise InputError, naming `who`, unless the corpus lets its text go to this URL, which must be known."""
    hosts = info.allowed_hosts
    if hosts is None or (address and any(_covers(_parts(entry), _parts(address)) for entry in hosts)):
        return
    place = _parts(address).netloc.rpartition("@")[2] if address else "a host that its provider chooses"
    raise InputError(
        f"{who} would send text to {place}, but the corpus {info.name} is confidential: its allowed_hosts "
        f"are {', '.join(hosts) or 'none'}. Nothing was sent."
    )


def _parts(address: str) -> SplitResult:
    if address.count(":") > 1 and not set("[/") & set(address):
        address = f"[{address}]"
    return urlsplit(address if "://" in address else f"//{address}")


def _covers(entry: SplitResult, target: SplitResult) -> bool:
    try:
        port_fits = entry.port in (None, target.port or _DEFAULT_PORTS.get(target.scheme))
    except ValueError:
        return False
    return port_fits and entry.hostname is not None and entry.hostname == target.hostname


def retry_after(headers: Mapping[str, object]) -> float | None:
    """Return the seconds that `Retry-After-Ms` or `Retry-After` asks for, or None if neither can be read."""
    # A LiteLLM proxy passes on its provider's headers under this prefix.
    values = {name.lower().removeprefix("llm_provider-"): str(value) for name, value in headers.items()}
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", values.get(name, "")):
            return float(values[name]) * unit
    try:
        return max(0.0, parsedate_to_datetime(values.get("retry-after", "")).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
