"""Read a benchmark that has a prompt on each line."""

import re
from pathlib import Path

from receipts.audit.overlap.requests import normalise
from receipts.corpus.files import read_text, unfenced
from receipts.domain.errors import InputError

_TABLES = frozenset({".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".xls", ".ods", ".parquet", ".yaml", ".yml"})
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"|\s*\[\s*"')


def read_prompts(path: Path) -> list[str]:
    """Records are refused: read as lines they would match nothing, and so pass for clean."""
    text = unfenced(read_text(path))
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
