"""Read a benchmark's prompts and reduce them to what they ask."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from receipts.audit.overlap.edges import END_PUNCTUATION
from receipts.audit.overlap.names import Aliases
from receipts.audit.overlap.wrappers import SEVERAL, Stripped, strip_wrappers
from receipts.domain.errors import InputError
from receipts.files.text import read_text, unfenced

_TYPOGRAPHY = str.maketrans("‘’“”‐‑‒–−", "''\"\"-----", "\u00ad\u200b\u200e\u200f\u2060\ufeff")
_LIST_MARK = re.compile(r"(?:[-*•]|\d{1,6}[.)]) ")
_CAPITALISED = re.compile(r"(?<=[a-z] )[A-Z][\w'-]+")
_WILL = re.compile(r"\bwill ")
"""The one word that moves when "Will it work?" is wrapped as "Say whether it will work"."""
_ROWS_FOR_EACH_USE = 200
"""In a large set, a few prompts start alike by chance; a wrapper is on one in this many."""


def normalise(text: str) -> str:
    """Free of case, spacing, typography, end punctuation, and the bullet or quotes of a list's item."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    text = " ".join(text.casefold().split())
    if mark := _LIST_MARK.match(text):
        text = text[mark.end() :]
    text = text.rstrip(END_PUNCTUATION)
    if text[:1] == text[-1:] == '"':
        text = text[1:-1].replace('""', '"')
    return text.rstrip(END_PUNCTUATION).lstrip(" ¿¡")


def requests_of(sets: Sequence[Sequence[str]], aliases: Aliases) -> Stripped:
    """The request of every prompt. The sets are read together, so that all lose the same wrappers."""
    plain = {prompt: aliases.unify(normalise(prompt)) for prompts in sets for prompt in prompts}
    several = max(SEVERAL, min(map(len, sets)) // _ROWS_FOR_EACH_USE)
    stripped = strip_wrappers(plain.values(), _proper_names(plain), several)
    requests = {prompt: _WILL.sub("", stripped.requests[text], count=1) for prompt, text in plain.items()}
    return Stripped(requests, stripped.wrappers)


def _proper_names(prompts: Iterable[str]) -> set[str]:
    """The words that have a capital inside a sentence at least as often as they have none."""
    text = "\n".join(prompt for prompt in prompts if not prompt.istitle())
    capitalised = Counter(map(str.casefold, _CAPITALISED.findall(text)))
    written = Counter(text.split())
    return {word for word, n in capitalised.items() if n >= written[word]}


_TABLES = frozenset({".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".xls", ".ods", ".parquet", ".yaml", ".yml"})
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"|\s*\[\s*"')


def read_prompts(path: Path, encoding: str | None = None) -> list[str]:
    """Records are refused: read as lines they would match nothing, and so pass for clean."""
    text = unfenced(read_text(path, encoding))
    prompts = [line for line in text.split("\n") if normalise(line)]
    if path.suffix.lower() in _TABLES or _JSON.match(text):
        raise InputError(
            f"{path} looks like a table or JSON. Give a .txt file with one prompt on each line, or a "
            "corpus's folder (`receipts corpus import` makes one)"
        )
    if "\0" in text:
        raise InputError(f"{path} is not a text file")
    if not prompts:
        raise InputError(f"{path} has no prompts")
    return prompts
