"""Give the keys and values from users' files one spelling."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from typing import Any

from receipts.text.display import encodable

MAX_DEPTH = 50
TOO_DEEP = f"nested more deeply than the limit of {MAX_DEPTH} levels"


@lru_cache(maxsize=4096)
def column_key(heading: str) -> str:
    """Return a heading's key: `decision_date` for `Decision Date`, `decision-date` or `decisionDate`."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFKC", heading))
    return "_".join(re.findall(r"[^\W_]+", text.casefold()))


def tidy(value: Any, depth: int = 0) -> Any:
    """Compose accents and replace half characters, at any depth. ValueError beyond MAX_DEPTH."""
    if isinstance(value, str):
        return value if value.isascii() else unicodedata.normalize("NFC", encodable(value))
    if not isinstance(value, list | dict):
        return value
    if depth >= MAX_DEPTH:
        raise ValueError(TOO_DEEP)
    if isinstance(value, list):
        return [tidy(item, depth + 1) for item in value]
    return {tidy(str(key)): tidy(item, depth + 1) for key, item in value.items()}


def without_repeats(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    """Return the pairs as a dict. ValueError if a key comes twice, since a value would be lost."""
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {repeated!r} is given twice")
    return mapping


def as_text(value: object) -> str:
    """Return a cell as a person would type it: 3.0 is `3`, and nothing is the empty string."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip()
