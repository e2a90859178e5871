"""Write a corpus folder."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import tomli_w

from receipts.domain.base import Record
from receipts.domain.corpus import Corpus
from receipts.domain.errors import InputError
from receipts.text.display import encodable

FILES = ("corpus.toml", "sources.jsonl", "cases.jsonl")
"""In the order of writing: a folder is not a corpus until it has its cases."""


def write_corpus(corpus: Corpus, folder: Path) -> None:
    """The same corpus gives the same bytes. Its canary, if it has one, goes on every line."""
    write_files(corpus_files(corpus), folder)


def corpus_files(corpus: Corpus) -> dict[str, str]:
    """The text of each file, by name."""
    info = corpus.info.model_dump(mode="json", exclude_defaults=True, exclude_none=True)
    canary = corpus.info.canary
    texts = (tomli_w.dumps(info), _lines(corpus.sources.values(), canary), _lines(corpus.cases, canary))
    return dict(zip(FILES, texts, strict=True))


def require_vacant(folder: Path, names: Iterable[str] = FILES) -> None:
    if taken := [name for name in names if (folder / name).exists()]:
        raise InputError(f"{folder} already holds {', '.join(taken)}; choose another folder")


def write_files(texts: Mapping[str, str], folder: Path) -> None:
    """All of the files or none, and never over one that is there."""
    drafts = {folder / name: folder / f".{name}.part" for name in texts}
    try:
        require_vacant(folder, texts)
        folder.mkdir(parents=True, exist_ok=True)
        for path, draft in drafts.items():
            draft.write_text(encodable(texts[path.name]), encoding="utf-8", newline="\n")
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from error
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _lines(records: Iterable[Record], canary: str | None) -> str:
    mark = {"canary": canary} if canary else {}
    rows = (record.model_dump(mode="json", exclude_unset=True) | mark for record in records)
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
