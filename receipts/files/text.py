"""Users' files as bytes, text and JSON objects, within stated limits."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from receipts.domain.errors import Fault, InputError
from receipts.files.encodings import legacy_encoding, unicode_encoding
from receipts.files.json_objects import json_objects
from receipts.files.values import tidy

MAX_FILE_BYTES = 512 << 20

_FENCED = re.compile(r"(\s*)```[\w-]*[ \t]*(\n.*\n)```\s*", re.S)
_log = logging.getLogger(__name__)


def find_file(folder: Path, name: str) -> Path | None:
    """The file of that name in any letter case, as Windows and macOS would find it."""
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
    """The text with `\\n` line ends. `encoding` replaces the guess for a file that is not Unicode."""
    return decode(read_bytes(path), str(path), encoding)


def decode(data: bytes, file: str, encoding: str | None = None) -> str:
    unicode = unicode_encoding(data)
    try:
        text = data.decode(unicode)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        if unicode != "utf-8":
            raise InputError(
                f"{file}:{line}: damaged {unicode.removesuffix('-sig').upper()} text; save it again as UTF-8"
            ) from error
        text = _decode_legacy(data, file, line, encoding)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _decode_legacy(data: bytes, file: str, line: int, encoding: str | None) -> str:
    if b"\0\0" in data[:4096]:
        raise InputError(f"{file} is not a text file")
    chosen = encoding or legacy_encoding(data)
    if chosen is None:
        raise InputError(
            f"{file}:{line}: the text is not UTF-8 and its encoding is unclear; save it as UTF-8 "
            "(`receipts corpus import` also takes --encoding)"
        )
    try:
        text = data.decode(chosen)
    except LookupError as error:
        raise InputError(f"{chosen!r} is not a text encoding; examples are cp1252 and shift_jis") from error
    except ValueError as error:
        raise InputError(f"{file} is neither UTF-8 nor {chosen} text; save it as UTF-8") from error
    if not encoding:
        _log.warning("%s is not UTF-8 and was read as %s; check the accents on line %d", file, chosen, line)
    return text


def unfenced(text: str) -> str:
    """Without the code fence that came along from a chat or a README. Line numbers stay as they were."""
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text


def json_lines(path: Path, faults: list[Fault]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number, one to a line or in an array. What is not one goes to `faults`."""
    return json_objects(unfenced(read_text(path)), str(path), faults)
