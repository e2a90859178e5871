"""Describe a release's surface, and list what today's code lacks of such a description."""

import inspect
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from enum import Enum

from pydantic import BaseModel

import receipts
from tests.release.tour import command, printed

# Parameters


def parameters(function):
    """Each as its kind, its name and any default."""
    return [
        f"{each.kind.name.lower()} {each.name}" + ("" if each.default is each.empty else f" {each.default!r}")
        for each in inspect.signature(function).parameters.values()
    ]


def signatures():
    public = {name: getattr(receipts, name) for name in receipts.__all__}
    found = {name: parameters(each) for name, each in public.items() if inspect.isfunction(each)}
    for name, each in vars(receipts.Report).items():
        if inspect.isfunction(each) and not name.startswith("_"):
            found[f"Report.{name}"] = parameters(each)
    return found


def broken_parameters(released, today):
    """Why a call that suited the released parameters may no longer suit today's."""
    old, new = ([(*each.split(" ", 2), None)[:3] for each in side] for side in (released, today))
    by_name = {name: (kind, default) for kind, name, default in new}
    for place, (kind, name, default) in enumerate(old):
        if kind.startswith("var_"):
            if all(kind != each[0] for each in new):
                yield f"*{name} is gone"
        elif name not in by_name:
            yield f"{name} is gone"
        elif by_name[name][0] not in (kind, "positional_or_keyword"):
            yield f"{name} is now {by_name[name][0]}"
        elif kind != "keyword_only" and [each[1] for each in new].index(name) != place:
            yield f"{name} has moved"
        elif default is not None and by_name[name][1] != default:
            yield f"the default of {name} was {default}, and is {by_name[name][1]}"
    for kind, name, default in new:
        if default is None and not kind.startswith("var_") and all(name != each[1] for each in old):
            yield f"{name} is new and required"


# Commands


def commands(name=""):
    """Each command's arguments and flags, from its help. A flag that takes a value ends in `=`."""
    page = printed(f"{name} --help")
    flags = []
    for spellings, value in re.findall(r"^ {2}(-[\w-]+(?:(?:, | / )-[\w-]+)*)( \S)?", page, re.M):
        flags += [flag + "=" * bool(value) for flag in re.split(", | / ", spellings)]
    children = re.findall(r"^ {2}(\w+)", page.partition("\nCommands:")[2], re.M)
    found = {name: {"arguments": "" if children else " ".join(arguments(name)), "flags": " ".join(flags)}}
    for child in children:
        found |= commands(f"{name} {child}".strip())
    return found


def arguments(name):
    usage = re.search(r"Usage:.*?\[OPTIONS\](.*)", printed(f"{name} --help"))[1]
    return [
        ("optional" if word.startswith("[") else "required") + "..." * ("..." in word)
        for word in usage.split()
    ]


def refused_flags(name, flags):
    """Flags are parsed before `--help` acts, so this finds hidden ones too, and runs nothing."""

    def accepted(*some):
        words = (f"{flag}1" if flag.startswith("--") else f"{flag[:-1]} 1" for flag in some if "=" in flag)
        return (
            command(" ".join([name, "--help", *words, *(flag for flag in some if "=" not in flag)])).code == 0
        )

    # A switch that came to take a value would swallow the next flag, so each is tried alone.
    valued = [flag for flag in flags if "=" in flag]
    doubtful = [flag for flag in flags if "=" not in flag] + ([] if accepted(*valued) else valued)
    return [flag for flag in doubtful if flag not in ("--help", "-h") and not accepted(flag)]


# JSON

_NAME = re.compile(r"[A-Za-z_][A-Za-z_0-9]*")
_DATA = re.compile(r"c\d+|[a-z]?[0-9a-f]{11,}|NCT\d+|yes|no|supply|furnace|labour|elsewhere|iron|steel", re.I)
_MAPS = (".fell_at", "_kinds", ".caveats_about", ".scores", ".kinds[].statuses", ".values")
"""Their keys come and go with the data."""


def key_paths(value, path="$", found=None):
    """The keys at each path. `[]` is any item of a list, and `*` any key that is data, such as an id."""
    found = defaultdict(dict) if found is None else found
    if isinstance(value, dict):
        for key, inner in value.items():
            is_data = path.endswith(_MAPS) or _DATA.fullmatch(key) or not _NAME.fullmatch(key)
            name = "*" if is_data else key
            if name != "*":
                found[path][name] = None
            key_paths(inner, f"{path}.{name}", found)
    elif isinstance(value, list | tuple):
        for inner in value:
            key_paths(inner, f"{path}[]", found)
    return found


def json_shape(value):
    """Paths that have the same keys share an entry."""
    paths = defaultdict(list)
    for path, keys in key_paths(value).items():
        paths[" ".join(keys)].append(path)
    return {" ".join(each): keys for keys, each in paths.items()}


def missing_keys(shape, value):
    today = key_paths(value)
    return [
        f"{path}.{key}"
        for paths, keys in shape.items()
        for path in paths.split()
        for key in keys.split()
        if key not in today[path]
    ]


# Objects

_FROM_LIBRARIES = {*dir(BaseModel), *dir(Exception), *dir(tuple)}
_KEPT = {"model_dump"}


def _is_ours(value):
    return type(value).__module__.startswith("receipts.") and not isinstance(value, Enum | Mapping)


def _attributes(value):
    """Class and static methods are left out: they make objects of classes that are not public."""
    fields = {*getattr(value, "__dict__", ()), *getattr(value, "_fields", ())}
    for name in dir(value):
        maker = isinstance(inspect.getattr_static(value, name, None), classmethod | staticmethod)
        if not name.startswith("_") and not maker and (name in fields | _KEPT or name not in _FROM_LIBRARIES):
            yield name


def object_shapes(results):
    """What each function gives, and each kind of object's attributes.

    `cases:[]Row` is an attribute that holds a sequence of the kind `Row`, `{}` a mapping, and `()` marks a
    method. A kind is named after the release's class, but only as a label: the class may move or be renamed.
    """
    labels, kinds, met = {}, defaultdict(lambda: defaultdict(set)), {}

    def describe(value, depth=0):
        if _is_ours(value):
            name = type(value).__name__.partition("[")[0]
            label = labels.setdefault(type(value), name + "2" * (name in labels.values()))
            if id(value) not in met and depth < 12:
                met[id(value)] = value
                for attribute in _attributes(value):
                    inner = getattr(value, attribute)
                    kinds[label][attribute] |= (
                        {"()"} if inspect.ismethod(inner) else describe(inner, depth + 1)
                    )
            return {label}
        if isinstance(value, Mapping):
            return {"{}" + each for inner in value.values() for each in describe(inner, depth)}
        if isinstance(value, list | tuple):
            return {"[]" + each for inner in value for each in describe(inner, depth)}
        return set()

    gives = {
        name: "|".join(sorted({each for value in values for each in describe(value)}))
        or type(values[0]).__name__
        for name, values in results.items()
    }
    lines = {
        label: " ".join(name + (":" + "|".join(sorted(held)) if held else "") for name, held in kind.items())
        for label, kind in sorted(kinds.items())
    }
    return {"gives": gives, "kinds": lines}


def missing_attributes(kinds, expected, value, path, reached):
    """`reached` gathers the kinds that were met."""
    if value is None or not expected:
        return set()
    if "|" in expected:
        return min(
            (missing_attributes(kinds, one, value, path, reached) for one in expected.split("|")), key=len
        )
    if expected == "()":
        return set() if callable(value) else {f"{path} is no longer a method"}
    if expected[:2] in ("[]", "{}"):
        if not isinstance(value, Mapping if expected[:2] == "{}" else Sequence | Set):
            return {f"{path} is no longer {expected}"}
        items = value.values() if isinstance(value, Mapping) else value
        return {
            fault
            for item in items
            for fault in missing_attributes(kinds, expected[2:], item, f"{path}[]", reached)
        }
    if expected not in kinds:
        return (
            set()
            if expected in (each.__name__ for each in type(value).__mro__)
            else {f"{path}: not {expected}"}
        )
    if id(value) in reached.setdefault(expected, {}) or path.count(".") > 12:
        return set()
    reached[expected][id(value)] = value
    faults = set()
    for name, _, held in (each.partition(":") for each in kinds[expected].split()):
        if hasattr(value, name):
            faults |= missing_attributes(kinds, held, getattr(value, name), f"{path}.{name}", reached)
        else:
            faults.add(f"{path}.{name}")
    return faults
