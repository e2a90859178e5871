"""Where a confidential corpus's text may go."""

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
