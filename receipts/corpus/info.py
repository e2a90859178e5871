"""Read `corpus.toml`."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from receipts.corpus.records import validate
from receipts.domain.corpus import CorpusInfo, Wording
from receipts.domain.errors import Fault
from receipts.files.text import read_text, unfenced
from receipts.files.values import MAX_DEPTH, TOO_DEEP, column_key, tidy

MAX_CHARACTERS = 1_000_000

# tomllib's time and memory grow with the square of a dotted key's length.
_LONG_DOTTED_KEY = re.compile(rf"""^[ \t\[]*+(?:[\w"' -]++\.){{{MAX_DEPTH}}}""", re.M)
_SPACED_KEY = re.compile(r"^[\w \t\xa0-]*=[ \t\xa0]*", re.M)


def read_toml(path: Path, faults: list[Fault]) -> tuple[dict[str, Any] | None, str]:
    """Return a file's table and its text. The table is None if a fault was added to `faults`."""
    text = _SPACED_KEY.sub(lambda key: key[0].replace("\xa0", " "), unfenced(read_text(path)))
    try:
        return _parse(text), text
    except (ValueError, RecursionError) as error:
        faults.append(_syntax_fault(str(path), text, error))
        return None, text


def read_info(path: Path, default_name: str, faults: list[Fault]) -> CorpusInfo | None:
    """Return the corpus's settings, or None with the reasons added to `faults`."""
    file = str(path)
    table, text = read_toml(path, faults)
    if table is None:
        return None
    if "name" not in map(column_key, table):
        table["name"] = default_name
    if isinstance(name := table.get("vocabulary"), str):
        # Only the name counts, so that a corpus cannot read a file outside its folder.
        table["vocabulary"], _ = read_toml(path.parent / Path(name).name, faults)
    found: list[Fault] = []
    info = validate(CorpusInfo, table, file, None, found)
    if info:
        found += _misplaced(info, file)
    faults.extend(replace(fault, line=_line_of(fault.field, text)) for fault in found)
    return info


def _parse(text: str) -> dict[str, object]:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"longer than the limit of {MAX_CHARACTERS:,} characters")
    if _LONG_DOTTED_KEY.search(text):
        raise ValueError(TOO_DEEP)
    table: dict[str, object] = tidy(tomllib.loads(text))
    return table


def _syntax_fault(file: str, text: str, error: Exception) -> Fault:
    if not isinstance(error, tomllib.TOMLDecodeError):
        return Fault(file, None, "", str(error) if isinstance(error, ValueError) else TOO_DEEP)
    lines = text.split("\n")
    place = re.search(r"at line (\d+)", str(error))
    line = int(place[1]) if place else len(lines)
    curly = re.search(r"=\s*[‘’“”]", lines[line - 1])
    cause = 'a curly quotation mark where a straight one (") is needed' if curly else error
    return Fault(file, line, "", f"not valid TOML: {cause}")


def _misplaced(info: CorpusInfo, file: str) -> list[Fault]:
    """Find the settings that stand under the wrong heading, where they would do nothing."""
    settings = CorpusInfo.model_fields.keys() & {"canary", "licence", "allowed_hosts", "vocabulary"}
    above = [
        Fault(file, None, key, "belongs above the first [heading]") for key in settings & info.levers.keys()
    ]
    wording = Wording.model_fields.keys() & (info.model_extra or {}).keys()
    return above + [Fault(file, None, key, "belongs under [prompt]") for key in sorted(wording)]


def _line_of(field: str, text: str) -> int | None:
    for name in reversed(field.split(".")):
        if found := re.search(rf"""^[ \t\["']*{re.escape(name)}["' \t]*[=\]]""", text, re.M | re.I):
            return text.count("\n", 0, found.start()) + 1
    return None
