"""Read JSON objects with their line numbers, whether one to a line, indented, or in an array."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from receipts.domain.errors import Fault
from receipts.files.values import MAX_DEPTH, TOO_DEEP, tidy, without_repeats

Numbered = tuple[int, dict[str, Any]]

_GAP = re.compile(r"(?:[\s,\ufeff]+|(?://|#)[^\n]*)*+")
_LINE = re.compile(r"^.*$", re.M)
_WHOLE_LINE_OBJECT = re.compile(r"^\{.*\}[ \t,]*$", re.M)


def _constant(name: str) -> None:
    """Read NaN, which pandas writes for a missing value, as null."""
    if name != "NaN":
        raise ValueError(f"{name} is not a number that JSON can hold")


_DECODER = json.JSONDecoder(object_pairs_hook=without_repeats, parse_constant=_constant, strict=False)


def json_objects(text: str, file: str, faults: list[Fault]) -> Iterator[Numbered]:
    """Yield each object. With one to a line, every faulty line goes to `faults`; otherwise the first."""
    if not _is_one_to_a_line(text):
        yield from _objects(text, 1, file, faults)
        return
    for number, line in enumerate(_LINE.finditer(text), 1):
        yield from _objects(line[0], number, file, faults)


def lines_of_items(text: str, key: str) -> list[int]:
    """Return the line of each object in the array under `key`, or nothing if that cannot be told."""
    opening = re.search(rf"{re.escape(json.dumps(key))}\s*:\s*(?=\[)", text)
    if opening is None:
        return []
    first_line = text.count("\n", 0, opening.end()) + 1
    try:
        _, end = _DECODER.raw_decode(text, opening.end())
    except ValueError:
        return []
    return [line for line, _ in _objects(text[opening.end() : end], first_line, "", [])]


def _is_one_to_a_line(text: str) -> bool:
    start = _skip_gap(text, 0)
    first_line = text[start : start + 200].partition("\n")[0].rstrip()
    opens_document = first_line.startswith("[") or first_line.endswith(("{", "["))
    return not opens_document and _WHOLE_LINE_OBJECT.search(text) is not None


def _objects(text: str, line: int, file: str, faults: list[Fault]) -> Iterator[Numbered]:
    position, in_array = 0, False
    while (start := _skip_gap(text, position)) < len(text):
        line += text.count("\n", position, start)
        if text[start] == ("]" if in_array else "["):
            position, in_array = start + 1, not in_array
            continue
        try:
            value, position = _DECODER.raw_decode(text, start)
            value = tidy(value) if _needs_tidying(text[start:position]) else value
        except json.JSONDecodeError as error:
            message = f"not valid JSON: {_cause(error)} (column {error.colno})"
            faults.append(Fault(file, line + text.count("\n", start, error.pos), "", message))
            return
        except (ValueError, RecursionError) as error:
            faults.append(Fault(file, line, "", str(error) if isinstance(error, ValueError) else TOO_DEEP))
            return
        if not isinstance(value, dict):
            faults.append(Fault(file, line, "", "each record must be a JSON object, in braces"))
            return
        yield line, value
        line += text.count("\n", start, position)
    if in_array:
        faults.append(
            Fault(file, line, "", "not valid JSON: the array is never closed; is the file cut off?")
        )


def _skip_gap(text: str, position: int) -> int:
    """Return the position after any white space, commas and comments between records."""
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _needs_tidying(record: str) -> bool:
    return (
        "\\u" in record
        or not unicodedata.is_normalized("NFC", record)
        or record.count("[") + record.count("{") > MAX_DEPTH
    )


def _cause(error: json.JSONDecodeError) -> str:
    here = error.doc[error.pos : error.pos + 1]
    if not here:
        return "the record stops before its end"
    if here in "]}" and error.doc[: error.pos].rstrip().endswith(","):
        return "a comma after the last item"
    if here in "'‘’“”":
        return f'{here} where JSON needs a straight double quote (")'
    return error.msg.removesuffix(" at").removesuffix(" starting").lower()
