"""Read how long a server asks its clients to wait."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime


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
