"""Write a corpus folder, and make its canary."""

import json
import uuid
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

import tomli_w

from receipts.domain.base import digest_text
from receipts.domain.corpus import Corpus
from receipts.domain.errors import InputError
from receipts.files.output import replacing
from receipts.text.display import encodable

FILES = ("corpus.toml", "sources.jsonl", "cases.jsonl")
"""In the order of writing: a folder is not a corpus until it has its cases."""
PREFIX = "RECEIPTS BENCHMARK DATA, NOT FOR TRAINING. canary GUID "


def write_corpus(corpus: Corpus, folder: Path, names: Iterable[str] = FILES) -> None:
    """Write the named files of a corpus, with its canary on each line. Equal corpora give the same bytes."""
    info = corpus.info.model_dump(mode="json", exclude_defaults=True, exclude_none=True)
    texts = {"corpus.toml": tomli_w.dumps(info)}
    mark = {"canary": corpus.info.canary} if corpus.info.canary else {}
    for name, records in (("sources.jsonl", corpus.sources.values()), ("cases.jsonl", corpus.cases)):
        rows = (record.model_dump(mode="json", exclude_unset=True) | mark for record in records)
        texts[name] = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    write_files({name: texts[name] for name in names}, folder)


def write_starter(folder: Path, name: str, canary: str) -> None:
    """Write the commented example in `starter/`, with this name and canary."""
    texts = {file: (Path(__file__).with_name("starter") / file).read_text("utf-8") for file in FILES}
    texts["corpus.toml"] = texts["corpus.toml"].replace('name = "starter"\n', tomli_w.dumps({"name": name}))
    write_files({file: text.replace('"CANARY"', f'"{canary}"') for file, text in texts.items()}, folder)


def require_vacant(folder: Path, names: Iterable[str] = FILES) -> None:
    """Raise InputError if the folder already holds any of these files."""
    if taken := [name for name in names if (folder / name).exists()]:
        raise InputError(f"{folder} already holds {', '.join(taken)}; choose another folder")


def write_files(texts: Mapping[str, str], folder: Path) -> None:
    """Write all of the files or none, and never over one that exists."""
    try:
        require_vacant(folder, texts)
        with ExitStack() as drafts:
            for name in reversed(list(texts)):  # The stack puts the last draft in place first.
                drafts.enter_context(replacing(folder / name)).write_bytes(encodable(texts[name]).encode())
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from error


def new_canary(seed: str | None = None) -> str:
    """Return a readable prefix and a GUID: random, or the same each time for the same seed."""
    guid = uuid.uuid4() if seed is None else uuid.UUID(digest_text(f"canary:{seed}")[:32], version=4)
    return f"{PREFIX}{guid}"
