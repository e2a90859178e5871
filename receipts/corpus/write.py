"""Write a corpus folder."""

import json
from collections.abc import Iterable
from pathlib import Path

import tomli_w

from receipts.domain.base import Record
from receipts.domain.corpus import Corpus
from receipts.domain.errors import InputError

FILES = ("cases.jsonl", "sources.jsonl", "corpus.toml")


def write_corpus(corpus: Corpus, folder: Path) -> None:
    """The same corpus gives the same bytes. A corpus that is already there is never overwritten."""
    if taken := [name for name in FILES if (folder / name).exists()]:
        raise InputError(f"{folder} already holds {', '.join(taken)}; choose another folder with --out")
    folder.mkdir(parents=True, exist_ok=True)
    info = tomli_w.dumps(corpus.info.model_dump(mode="json", exclude_defaults=True, exclude_none=True))
    for name, text in zip(FILES, (_lines(corpus.cases), _lines(corpus.sources.values()), info), strict=True):
        (folder / name).write_text(text, encoding="utf-8", newline="\n")


def _lines(records: Iterable[Record]) -> str:
    rows = (record.model_dump(mode="json", exclude_unset=True) for record in records)
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
