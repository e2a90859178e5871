"""Read YAML as plain text values with line numbers, within stated limits."""

from typing import Any, ClassVar

import yaml

from receipts.domain.errors import InputError
from receipts.files.values import MAX_DEPTH, TOO_DEEP, without_repeats

MAX_ALIAS_CHARACTERS = 20_000_000
"""How much text aliases may add to a file. A value counts for at least ten."""

_MERGE = "tag:yaml.org,2002:merge"
_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class NumberedMapping(dict[str, Any]):
    """A mapping that knows where it starts."""

    line: int


class _Loader(_SafeLoader):  # type: ignore[misc]
    """Keeps values as they were typed. To YAML itself `no` is false and `2015.10` is 2015.1."""

    yaml_implicit_resolvers: ClassVar = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def _mapping(loader: _Loader, node: yaml.MappingNode) -> NumberedMapping:
    try:
        without_repeats([(str(key.value), None) for key, _ in node.value if key.tag != _MERGE])
    except ValueError as error:
        raise yaml.MarkedYAMLError(problem=str(error), problem_mark=node.start_mark) from error
    mapping = NumberedMapping(loader.construct_mapping(node, deep=True))
    mapping.line = node.start_mark.line + 1
    return mapping


_Loader.add_constructor("tag:yaml.org,2002:map", _mapping)


def yaml_documents(text: str, file: str) -> list[Any]:
    """Return each document that holds something. Its mappings are `NumberedMapping`."""
    text = text.replace(":\xa0", ": ")  # as pasted from a web page
    try:
        _check_size(text)
        return [document for document in yaml.load_all(text, _Loader) if document is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        tabbed = "\t" in "".join(text.split("\n")[line : line + 1])
        cause = "a tab; indent with spaces" if tabbed else error.problem
        raise InputError(f"{file}:{line + 1}: cannot be read as YAML: {cause}") from error
    except (yaml.YAMLError, ValueError, KeyError, AttributeError) as error:
        raise InputError(f"{file}: cannot be read as YAML: {str(error).splitlines()[0]}") from error


def _check_size(text: str) -> None:
    """Measure what the file would unfold to, before any of it is built."""
    size = added = 0
    anchored: dict[str | None, int] = {}
    unclosed: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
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
        mark: Any = event.start_mark
        if len(unclosed) > MAX_DEPTH:
            raise yaml.MarkedYAMLError(problem=TOO_DEEP, problem_mark=mark)
        if added > MAX_ALIAS_CHARACTERS:
            problem = f"its aliases unfold to more than the limit of {MAX_ALIAS_CHARACTERS:,} characters"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)
