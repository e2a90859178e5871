"""Turn a file's rows into records: give keys and values one spelling, and keep every fault."""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from receipts.corpus.check import Problem
from receipts.domain.answer import choose
from receipts.domain.base import problems
from receipts.domain.corpus import CorpusInfo, Wording
from receipts.domain.errors import Fault
from receipts.files.parsing import MAX_NESTING, TOO_DEEP, tidy
from receipts.files.tables import column_key
from receipts.files.text import read_text, unfenced

MAX_TOML_CHARACTERS = 1_000_000

T = TypeVar("T", bound=BaseModel)

_OTHER_SPELLINGS = {"license": "licence", "favors": "favours"}
# tomllib's time and memory grow with the square of a dotted key's length.
_LONG_DOTTED_KEY = re.compile(rf"""^[ \t\[]*+(?:[\w"' -]++\.){{{MAX_NESTING}}}""", re.M)
_SPACED_KEY = re.compile(r"^[\w \t\xa0-]*=[ \t\xa0]*", re.M)
_shared_set = lru_cache(256)(set[str])


def record_of(model: type[T], row: dict[str, Any]) -> tuple[T | None, list[Problem]]:
    """Return the record of a row whose keys are the model's, or None and what is wrong with the row."""
    try:
        return _compact(model.model_validate(row)), []
    except ValidationError as error:
        return None, problems(error)


def _compact(value: Any) -> Any:
    """Return an equal value whose frozen records share their sets of given fields, a third of their size."""
    if isinstance(value, BaseModel) and not value.model_extra:
        given = _shared_set(frozenset(value.model_fields_set))
        return value.model_construct(given, **{name: _compact(getattr(value, name)) for name in given})
    return tuple(map(_compact, value)) if isinstance(value, tuple) else value


def faults_at(file: str, line: int | None, found: Iterable[Problem]) -> list[Fault]:
    """Return the problems of one line as faults."""
    return [Fault(file, line, *problem) for problem in found]


def respell(model: type[BaseModel], row: dict[str, Any]) -> list[Problem]:
    """Give keys such as `Decision Date` their fields' names, at every depth, and drop nulls that say nothing.

    Other keys are welcome, but a misspelt one would silently lose what it holds, so it is a problem.
    """
    fields, never_null, inner_models = _shape(model)
    found: list[Problem] = []
    for key in sorted(row.keys() - fields):
        name = _OTHER_SPELLINGS.get(column_key(key), column_key(key))
        if name in fields and name in row:
            found.append((key, f"repeats {name!r}"))
        elif name in fields:
            row[name] = row.pop(key)
        elif name == "canary":
            del row[key]
        elif (meant := _nearest(name, fields)) and meant not in row:
            found.append((key, f"is not a field; did you mean {meant!r}?"))
    for name in [name for name, value in row.items() if value is None and name in never_null]:
        del row[name]
    for name, inner in inner_models.items():
        value = row.get(name)
        for index, item in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if isinstance(item, dict):
                place = name if index is None else f"{name}.{index}"
                found += [(f"{place}.{field}", message) for field, message in respell(inner, item)]
    return found


@cache
def _shape(model: type[BaseModel]) -> tuple[frozenset[str], set[str], dict[str, type[BaseModel]]]:
    """Return a model's fields, those for which null can only mean "not given", and those that hold models."""
    fields = model.model_fields
    never_null = {name for name, one in fields.items() if not one.is_required() and one.default is not None}
    kinds = [(name, kind) for name, f in fields.items() for kind in (f.annotation, *get_args(f.annotation))]
    inner = {name: kind for name, kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)}
    return frozenset(fields), never_null, inner


@lru_cache(maxsize=4096)
def _nearest(key: str, fields: frozenset[str]) -> str | None:
    return next(iter(difflib.get_close_matches(key[:100], fields, n=1, cutoff=0.85)), None)


def spelt_as(text: Any, choices: Sequence[str]) -> Any:
    """Return the choice that `text` spells in another case, width or spacing, or else `text`."""
    return text if text in choices or not isinstance(text, str) else choose(text, choices) or text


def first_spelling(label: Any, seen: dict[str, str]) -> Any:
    """Return a label as it was first spelt, or None if it is blank, and remember it in `seen`.

    Counted as two groups, the cases of `CETP` and `cetp` would pass for independent.
    """
    if not isinstance(label, str):
        return label
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return seen.setdefault(key, label.strip()) or None


def read_toml(
    path: Path, faults: list[Fault], encoding: str | None = None
) -> tuple[dict[str, Any] | None, str]:
    """Return a file's table and its text. The table is None if a fault was added to `faults`."""
    text = _SPACED_KEY.sub(lambda key: key[0].replace("\xa0", " "), unfenced(read_text(path, encoding)))
    try:
        if len(text) > MAX_TOML_CHARACTERS:
            raise ValueError(f"longer than the limit of {MAX_TOML_CHARACTERS:,} characters")
        if _LONG_DOTTED_KEY.search(text):
            raise ValueError(TOO_DEEP)
        return tidy(tomllib.loads(text)), text
    except tomllib.TOMLDecodeError as error:
        lines = text.split("\n")
        line = int(place[1]) if (place := re.search(r"at line (\d+)", str(error))) else len(lines)
        is_curly = re.search(r"=\s*[‘’“”]", lines[line - 1])
        cause = 'a curly quotation mark where a straight one (") is needed' if is_curly else error
        faults.append(Fault(str(path), line, "", f"not valid TOML: {cause}"))
    except (ValueError, RecursionError) as error:
        faults.append(Fault(str(path), None, "", str(error) if isinstance(error, ValueError) else TOO_DEEP))
    return None, text


def read_info(path: Path, name: str, faults: list[Fault], encoding: str | None = None) -> CorpusInfo | None:
    """Read a `corpus.toml`, or return None with the reasons added to `faults`. `name` is the default name."""
    table, text = read_toml(path, faults, encoding)
    if table is None:
        return None
    if isinstance(words := table.get("vocabulary"), str):
        # Only the file's name counts, so that a corpus cannot read a file outside its folder.
        table["vocabulary"], _ = read_toml(path.parent / Path(words).name, faults, encoding)
    misspelt = respell(CorpusInfo, table)
    info, invalid = record_of(CorpusInfo, {"name": name} | table)
    if info:  # Under the wrong heading, a setting would do nothing.
        above = sorted(info.levers.keys() & {"canary", "licence", "allowed_hosts", "vocabulary"})
        under = sorted(Wording.model_fields.keys() & (info.model_extra or {}))
        invalid += [(key, "belongs above the first [heading]") for key in above]
        invalid += [(key, "belongs under [prompt]") for key in under]
    for field, message in (*misspelt, *invalid):
        faults.append(Fault(str(path), _line_of(field, text), field, message))
    return info


def _line_of(field: str, text: str) -> int | None:
    for name in reversed(field.split(".")):
        if found := re.search(rf"""^[ \t\["']*{re.escape(name)}["' \t]*[=\]]""", text, re.M | re.I):
            return text.count("\n", 0, found.start()) + 1
    return None
