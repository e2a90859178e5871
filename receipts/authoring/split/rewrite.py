"""Set `split` in a file of cases, and leave every other byte as it is."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from receipts.corpus.encodings import unicode_encoding
from receipts.corpus.files import json_lines, read_bytes
from receipts.domain.case import Split
from receipts.domain.errors import Fault, InputError

_STRING = r'"(?:[^"\\]|\\.)*+"'
_TOKEN = re.compile(
    rf'"split"\s*:\s*(?P<value>{_STRING}|\w+)|{_STRING}|(?://|#)[^\r\n]*|(?P<open>\{{)|(?P<close>\}})', re.S
)


class _Slot(NamedTuple):
    """Where a record's split stands. Where it has none, the empty span before its closing brace."""

    start: int
    end: int


def write_splits(path: Path, splits: Mapping[int, Split]) -> None:
    """`splits` are by a record's position in the file. The file changes at one stroke, or not at all."""
    path = path.resolve()
    data = read_bytes(path)
    encoding = unicode_encoding(data)
    text = _with_splits(data.decode(encoding, "surrogateescape"), splits)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".split-") as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(text.encode(encoding, "surrogateescape"))
        wanted = [row | {"split": splits[at]} if at in splits else row for at, row in enumerate(_rows(path))]
        if _rows(draft) != wanted:
            raise InputError(f"cannot set the splits in {path} safely; save it as UTF-8, one case to a line")
        shutil.copymode(path, draft)
        draft.replace(path)


def _with_splits(text: str, splits: Mapping[int, Split]) -> str:
    pieces, done = [], 0
    for position, (start, end) in enumerate(_slots(text)):
        if position in splits:
            key = ', "split": ' if start == end else ""
            pieces += [text[done:start], key, json.dumps(splits[position])]
            done = end
    return "".join([*pieces, text[done:]])


def _slots(text: str) -> Iterator[_Slot]:
    depth, slot = 0, None
    for token in _TOKEN.finditer(text):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if token.lastgroup == "value" and depth == 1:
            slot = _Slot(*token.span("value"))
        elif token.lastgroup == "close" and depth == 0:
            end = token.start()
            while text[end - 1].isspace():
                end -= 1
            yield slot or _Slot(end, end)
            slot = None


def _rows(path: Path) -> list[dict[str, object]]:
    faults: list[Fault] = []
    return [row for _, row in json_lines(path, faults)]
