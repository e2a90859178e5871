"""Read users' files as bytes, text or JSON objects, within stated limits."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import chardet

from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.files.parsing import TOO_DEEP, Numbered, UnreadableError, tidy, without_repeats

MAX_FILE_BYTES = 512 << 20

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CODE_PAGES = ("cp1252", "mac_roman", "cp1250", "cp1251", "cp932", "gb18030", "big5", "cp949")
_FENCED = re.compile(r"(\s*)```[\w-]*[ \t]*(\n.*\n)```\s*", re.S)
_NEXT_RECORD = re.compile(r"(?:[\s,\ufeff]+|(?://|#)[^\n]*)*+(?=.)", re.S)
_log = logging.getLogger(__name__)


def find_file(folder: Path, name: str) -> Path | None:
    """Find a file by its name in any letter case, as Windows and macOS would."""
    try:
        if (path := folder / name).is_file():
            return path
        alike = (one for one in path.parent.iterdir() if tidy(one.name.lower()) == tidy(path.name.lower()))
        return min(filter(Path.is_file, alike), default=None)
    except (OSError, ValueError):
        return None


def read_bytes(path: Path) -> bytes:
    """Return a file's bytes. Raises InputError if it cannot be read or is too large."""
    try:
        with path.open("rb") as file:
            size = path.stat().st_size  # A pipe has no size until it is read.
            data = b"" if size > MAX_FILE_BYTES else file.read(size or MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from error
    if max(size, len(data)) > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return data


@contextmanager
def reading(path: Path) -> Iterator[bytes]:
    """Yield a file's bytes, and name the file in any UnreadableError that parsing them raises."""
    try:
        yield read_bytes(path)
    except UnreadableError as error:
        raise InputError(f"{path} {error}") from error


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return a file's text, with `\\n` line ends. `encoding` applies if the file is not Unicode."""
    return decode(read_bytes(path), path, encoding)


def encoding_of(data: bytes, encoding: str | None = None) -> str:
    """Return the codec for the bytes: a form of Unicode, `encoding`, or a code page of spreadsheets."""
    codecs, size = [*_UNICODE, *([encoding] if encoding else _CODE_PAGES)], len(data) + 1
    try:
        found = chardet.detect(
            data, max_bytes=size, include_encodings=codecs, no_match_encoding=None, compat_names=False
        )
    except ValueError as error:
        raise InputError(f"{encoding!r} is not a text encoding; examples are cp1252 and shift_jis") from error
    return found["encoding"] or "utf-8"


def decode(data: bytes, path: Path, encoding: str | None = None) -> str:
    """Turn a file's bytes into text with `\\n` line ends, and warn if a code page was guessed."""
    codec = encoding_of(data, encoding)
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        line, remedy = data.count(b"\n", 0, error.start) + 1, "save it as UTF-8, or give --encoding"
        raise InputError(f"{path}:{line}: this is not {codec} text; {remedy}") from error
    if not encoding and codec not in _UNICODE:
        sample = " ".join(islice((word for word in text.split() if not word.isascii()), 3))[:60]
        _log.warning(f"{path} is not UTF-8 and was read as {codec}; if {sample!r} is wrong, give --encoding")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def unfenced(text: str) -> str:
    """Remove a code fence that was copied from a chat or a README, keeping the line numbers."""
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text


def json_lines(path: Path, faults: list[Fault], encoding: str | None = None) -> Iterator[Numbered]:
    """Yield each JSON object of a file with its line number. Anything else is added to `faults`."""
    return _json_objects(unfenced(read_text(path, encoding)), str(path), faults)


def json_records(text: str, file: str) -> list[Numbered]:
    """Return each JSON object of a text with its line number, or raise FaultyInputError."""
    faults: list[Fault] = []
    records = list(_json_objects(text, file, faults))
    if faults:
        raise FaultyInputError(file, faults)
    return records


def lines_of_items(text: str, key: str) -> Iterator[int]:
    """Yield the line of each object in the JSON array under `key`."""
    if opening := re.search(rf"{re.escape(json.dumps(key))}\s*:\s*(?=\[)", text):
        first_line = text.count("\n", 0, opening.end()) + 1
        yield from (line for line, _ in _objects(text[opening.end() :], first_line, "", []))


def _constant(name: str) -> None:
    """Read NaN, which pandas writes for a missing value, as null."""
    if name != "NaN":
        raise ValueError(f"{name} is not a number that JSON can hold")


_DECODER = json.JSONDecoder(object_pairs_hook=without_repeats, parse_constant=_constant, strict=False)


def _json_objects(text: str, file: str, faults: list[Fault]) -> Iterator[Numbered]:
    """Yield each object. With one to a line, every faulty line is reported; otherwise only the first."""
    start = _NEXT_RECORD.match(text)
    opening = text[start.end() :][:200].partition("\n")[0].rstrip() if start else ""
    opens_document = opening.startswith("[") or opening.endswith(("{", "["))
    is_one_to_a_line = not opens_document and re.search(r"^\{.*\}[ \t,]*$", text, re.M)
    for line, part in enumerate(text.split("\n") if is_one_to_a_line else [text], 1):
        yield from _objects(part, line, file, faults)


def _objects(text: str, line: int, file: str, faults: list[Fault]) -> Iterator[Numbered]:
    position, in_array = 0, False
    try:
        while gap := _NEXT_RECORD.match(text, position):
            start, line = gap.end(), line + gap[0].count("\n")
            if text[start] == ("]" if in_array else "["):
                position, in_array = start + 1, not in_array
                continue
            value, position = _DECODER.raw_decode(text, start)
            if not isinstance(value, dict):
                raise ValueError("each record must be a JSON object, in braces")
            yield line, tidy(value)
            line += text.count("\n", start, position)
        if in_array:
            raise ValueError("not valid JSON: the array is never closed; is the file cut off?")
    except json.JSONDecodeError as error:
        message = f"not valid JSON: {_cause(error)} (column {error.colno})"
        faults.append(Fault(file, line + text.count("\n", start, error.pos), "", message))
    except (ValueError, RecursionError) as error:
        faults.append(Fault(file, line, "", str(error) if isinstance(error, ValueError) else TOO_DEEP))


def _cause(error: json.JSONDecodeError) -> str:
    if not (here := error.doc[error.pos : error.pos + 1]):
        return "the record stops before its end"
    if here in "]}" and error.doc[: error.pos].rstrip().endswith(","):
        return "a comma after the last item"
    if here in "'‘’“”":
        return f'{here} where JSON needs a straight double quote (")'
    return error.msg.removesuffix(" at").removesuffix(" starting").lower()
