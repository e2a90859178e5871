"""Read users' files as bytes, text or JSON objects, within stated limits."""

import logging
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import chardet

from receipts.domain.errors import Fault, InputError
from receipts.files.json_objects import json_objects
from receipts.files.values import tidy

MAX_FILE_BYTES = 512 << 20

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CODE_PAGES = ("cp1252", "mac_roman", "cp1250", "cp1251", "cp932", "gb18030", "big5", "cp949")
_FENCED = re.compile(r"(\s*)```[\w-]*[ \t]*(\n.*\n)```\s*", re.S)
_log = logging.getLogger(__name__)


def find_file(folder: Path, name: str) -> Path | None:
    """Find a file by its name in any letter case, as Windows and macOS would."""
    try:
        if (path := folder / name).is_file():
            return path
        wanted = tidy(path.name).casefold()
        return min(
            (p for p in path.parent.iterdir() if tidy(p.name).casefold() == wanted and p.is_file()),
            default=None,
        )
    except (OSError, ValueError):
        return None


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            # A pipe has no size until it is read.
            data = b"" if size > MAX_FILE_BYTES else file.read(size or MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from error
    if max(size, len(data)) > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return data


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return a file's text, with `\\n` line ends. `encoding` applies if the file is not Unicode."""
    return decode(read_bytes(path), str(path), encoding)


def encoding_of(data: bytes, encoding: str | None = None) -> str:
    """Return the codec for the bytes: a form of Unicode, `encoding`, or a code page of spreadsheets."""
    candidates = [*_UNICODE, *([encoding] if encoding else _CODE_PAGES)]
    try:
        found = chardet.detect(
            data,
            max_bytes=len(data) + 1,
            include_encodings=candidates,
            no_match_encoding=None,
            compat_names=False,
        )
    except ValueError as error:
        raise InputError(f"{encoding!r} is not a text encoding; examples are cp1252 and shift_jis") from error
    return found["encoding"] or "utf-8"


def decode(data: bytes, file: str, encoding: str | None = None) -> str:
    """Turn a file's bytes into text with `\\n` line ends, and warn if a code page was guessed."""
    codec = encoding_of(data, encoding)
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{file}:{line}: this is not {codec} text; save it as UTF-8, or give --encoding"
        ) from error
    if not encoding and codec not in _UNICODE:
        sample = " ".join(islice((word for word in text.split() if not word.isascii()), 3))[:60]
        _log.warning(
            "%s is not UTF-8 and was read as %s; if %r looks wrong, give --encoding", file, codec, sample
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def unfenced(text: str) -> str:
    """Remove a code fence that was copied from a chat or a README, keeping the line numbers."""
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text


def json_lines(
    path: Path, faults: list[Fault], encoding: str | None = None
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each JSON object of a file with its line number. Anything else is added to `faults`."""
    return json_objects(unfenced(read_text(path, encoding)), str(path), faults)
