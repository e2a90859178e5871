"""Users' files as text and as JSON lines, within stated limits."""

import codecs
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from receipts.domain.errors import Fault, InputError

MAX_FILE_BYTES = 1 << 30

_MARKS = ((codecs.BOM_UTF8, "utf-8-sig"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not {encoding} text (byte {error.start}); save it as UTF-8") from error


def json_lines(path: Path, faults: list[Fault]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number. A line that is not one is added to `faults`."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            value = json.loads(line)
        except (ValueError, RecursionError) as error:
            faults.append(Fault(str(path), number, "", f"not valid JSON: {error}"))
            continue
        if isinstance(value, dict):
            yield number, value
        else:
            faults.append(Fault(str(path), number, "", "each line must be one JSON object"))
