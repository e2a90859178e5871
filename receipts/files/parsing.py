"""Parse XML, JSON, YAML and zip files from outside, within stated limits."""

import io
import json
import unicodedata
import zipfile
import zlib
from collections import Counter
from typing import Any, ClassVar
from xml.etree.ElementTree import Element, ParseError

import yaml
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from receipts.domain.errors import InputError
from receipts.text.display import encodable

MAX_BYTES = 256 << 20
MAX_MEMBERS = 20_000
MAX_DEPTH = 64
"""Of XML elements."""
MAX_NESTING = 50
"""Of lists and mappings in JSON, YAML and TOML."""
MAX_ALIAS_CHARACTERS = 20_000_000
"""How much text aliases may add to a YAML file. A value counts for at least ten."""
TOO_DEEP = f"nested more deeply than the limit of {MAX_NESTING} levels"
ZIP_START = b"PK\x03\x04"

Numbered = tuple[int, dict[str, Any]]
"""A record, with the line on which it starts."""


class UnreadableError(InputError):
    """The content is not what it should be. The message reads on from the name of a file or reply."""


def tidy(value: Any, depth: int = 0) -> Any:
    """Compose accents and replace half characters, at any depth. Raises ValueError beyond MAX_NESTING."""
    if isinstance(value, str):
        return value if value.isascii() else unicodedata.normalize("NFC", encodable(value))
    if depth >= MAX_NESTING and isinstance(value, list | dict):
        raise ValueError(TOO_DEEP)
    if isinstance(value, dict):
        return {tidy(str(key)): tidy(item, depth + 1) for key, item in value.items()}
    return [tidy(item, depth + 1) for item in value] if isinstance(value, list) else value


def without_repeats(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    """Return the pairs as a dict. Raises ValueError if a key comes twice, since a value would be lost."""
    if len(mapping := dict(pairs)) < len(pairs):
        [(repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {repeated!r} is given twice")
    return mapping


def _trimmed(data: bytes | str) -> bytes | str:
    if len(data) > MAX_BYTES:
        raise UnreadableError(f"is larger than the limit of {MAX_BYTES >> 20} MiB")
    return data.lstrip() if isinstance(data, bytes) else data.lstrip("\ufeff \t\r\n")


def parse_xml(data: bytes | str) -> Element:
    """Return the root element. Entities are refused, and a DTD is never fetched."""
    data, depth = _trimmed(data), 0
    stream = io.BytesIO(data) if isinstance(data, bytes) else io.StringIO(data)
    try:
        for event, element in iterparse(stream, ("start", "end")):
            depth += 1 if event == "start" else -1
            if depth > MAX_DEPTH:
                raise UnreadableError(f"is nested deeper than the limit of {MAX_DEPTH} elements")
            root: Element = element
    except DefusedXmlException as error:
        raise UnreadableError("declares XML entities, which are refused") from error
    except (ParseError, LookupError, ValueError) as error:
        raise UnreadableError(f"is not well-formed XML: {error}") from error
    return root


def parse_json(data: bytes | str) -> Any:
    """Return a JSON value. A raw line break in a string is allowed, since PubMed has sent one."""
    try:
        return json.loads(_trimmed(data), strict=False)
    except RecursionError as error:
        raise UnreadableError("is nested too deeply") from error
    except ValueError as error:
        raise UnreadableError(f"is not valid JSON: {error}") from error


def unpack(data: bytes) -> dict[str, bytes]:
    """Return each member of a zip file by name. The sizes are checked before anything is inflated."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            sizes = {one.filename: one.file_size for one in archive.infolist() if not one.is_dir()}
            if len(sizes) > MAX_MEMBERS or sum(sizes.values()) > MAX_BYTES:
                limit = f"{MAX_BYTES >> 20} MiB or {MAX_MEMBERS:,} files"
                raise UnreadableError(f"unpacks to more than the limit of {limit}")
            # Read with a size, a member that understates its own cannot fill the memory.
            parts = {name: archive.open(name).read(size + 1) for name, size in sizes.items()}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise UnreadableError(f"is damaged, cut off or locked with a password ({error})") from error
    for name, part in parts.items():
        if name.endswith((".xml", ".rels")) and b"<!ENTITY" in part.replace(b"\0", b""):
            raise UnreadableError(f"declares XML entities in {name}, and none are allowed")
    return parts


class YamlMapping(dict[str, Any]):
    """A mapping that knows the line on which it starts."""

    line: int


class _YamlLoader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """A loader that keeps values as they were typed. To YAML itself `no` is false and `2015.10` is 2015.1."""

    yaml_implicit_resolvers: ClassVar = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def numbered_mapping(self, node: yaml.MappingNode) -> YamlMapping:
        try:
            without_repeats([(str(key.value), None) for key, _ in node.value if key.value != "<<"])
        except ValueError as error:
            raise yaml.MarkedYAMLError(problem=str(error), problem_mark=node.start_mark) from error
        mapping = YamlMapping(self.construct_mapping(node, deep=True))
        mapping.line = node.start_mark.line + 1
        return mapping


_YamlLoader.add_constructor("tag:yaml.org,2002:map", _YamlLoader.numbered_mapping)


def yaml_records(text: str, file: str) -> list[Numbered]:
    """Return each record of a YAML file with its line, whether it is a document or an item of a list."""
    text = text.replace(":\xa0", ": ")  # As pasted from a web page.
    try:
        _check_yaml_size(text)
        documents = [document for document in yaml.load_all(text, _YamlLoader) if document is not None]
        tidy(documents)  # Aliases can nest more deeply than the text does.
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        is_tabbed = "\t" in "".join(text.split("\n")[line : line + 1])
        cause = "a tab; indent with spaces" if is_tabbed else error.problem
        raise InputError(f"{file}:{line + 1}: cannot be read as YAML: {cause}") from error
    except (yaml.YAMLError, ValueError, KeyError, AttributeError) as error:
        raise InputError(f"{file}: cannot be read as YAML: {str(error).splitlines()[0]}") from error
    records = [item for one in documents for item in (one if isinstance(one, list) else [one])]
    if not all(isinstance(record, YamlMapping) for record in records):
        raise InputError(f"{file}: each record must be a set of `key: value` lines")
    return [(record.line, record) for record in records]


def _check_yaml_size(text: str) -> None:
    """Measure what the file would unfold to, before any of it is built."""
    size = added = 0
    anchored: dict[str | None, int] = {}
    unclosed: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _YamlLoader):
        if isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = max(len(event.value), 10)
            size += anchored[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, size))
            anchored[event.anchor] = MAX_ALIAS_CHARACTERS + 1  # An alias inside its own anchor never ends.
            size += 10
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, size_at_start = unclosed.pop()
            anchored[anchor] = size - size_at_start
        elif isinstance(event, yaml.AliasEvent):
            size += anchored.get(event.anchor, 0)
            added += anchored.get(event.anchor, 0)
        if len(unclosed) > MAX_NESTING or added > MAX_ALIAS_CHARACTERS:
            too_long = f"its aliases unfold to more than the limit of {MAX_ALIAS_CHARACTERS:,} characters"
            problem = TOO_DEEP if len(unclosed) > MAX_NESTING else too_long
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)  # type: ignore[arg-type]
