"""Where a confidential corpus's text may go."""

from collections.abc import Iterable
from urllib.parse import SplitResult, urlsplit

from receipts.domain.corpus import CorpusInfo
from receipts.domain.errors import InputError

_DEFAULT_PORTS = {"http": 80, "https": 443}


def allows(info: CorpusInfo, address: str | None) -> bool:
    """Say whether the corpus lets its text go to this URL. An unknown address is not allowed."""
    if info.allowed_hosts is None:
        return True
    return any(address and _covers(_parts(entry), _parts(address)) for entry in info.allowed_hosts)


def require_allowed(info: CorpusInfo, address: str | None, who: str) -> None:
    """Raise InputError, naming `who`, unless the corpus lets its text go to this URL."""
    if allows(info, address):
        return
    place = _parts(address).netloc.rpartition("@")[2] if address else "a host that its provider chooses"
    raise InputError(
        f"{who} would send text to {place}, but the corpus {info.name} is confidential: its allowed_hosts "
        f"are {', '.join(info.allowed_hosts or ()) or 'none'}. Nothing was sent."
    )


def narrowed(info: CorpusInfo, others: Iterable[CorpusInfo]) -> CorpusInfo:
    """Return the settings with only those allowed hosts that the others allow too."""
    for other in others:
        if other.allowed_hosts is not None:
            entries = dict.fromkeys((*other.allowed_hosts, *(info.allowed_hosts or ())))
            shared = tuple(entry for entry in entries if allows(info, entry) and allows(other, entry))
            info = info.model_copy(update={"allowed_hosts": shared})
    return info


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
