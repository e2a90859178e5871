"""A user's Python function in a model's place, and the digest that notices when its code changes."""

import dis
import sys
import sysconfig
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path, PurePath
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from pydantic import Field

from receipts.domain.base import digest_of
from receipts.domain.errors import InputError
from receipts.domain.model import Model

_NOT_OWN = (Path(sysconfig.get_path("stdlib")), Path(__file__).parents[1])
_PLAIN = (str, bytes, int, float, PurePath, type(None))
_first_seen: dict[int, tuple[object, str]] = {}
"""The digests of mutable objects, by id. A log or a cache that fills up is not a change of code."""


def names_function(name: str) -> bool:
    """Return whether a model's name has the form `FILE.py:FUNCTION`."""
    return name.rpartition(":")[0].endswith(".py")


class FunctionModel(Model):
    """A function as a model. Of a model's settings, only `label`, `concurrency` and `timeout` apply."""

    given: Callable[..., Any] | None = Field(default=None, exclude=True)
    """The function, unless `name` says where to find it."""

    @cached_property
    def function(self) -> Callable[..., Any]:
        """The function. Its file is run only now, so that a command which asks no model runs no code."""
        return self.given or _load(self.name)

    @cached_property
    def _identity(self) -> dict[str, Any]:
        version = getattr(self.function, "version", None)
        code = _digest(self.function, set())[:12]
        return {"code_digest": code} | ({} if version is None else {"version": str(version)})

    @property
    def shown_name(self) -> str:
        return self.label or (self.name if self.given else Path(self.name).name)

    def recorded(self) -> Model:
        """Return what is stored of the function. No file can be run from it."""
        return Model(name=f"function/{self.name.rpartition(':')[2]}", params=self._identity)


def function_name(function: Callable[..., Any]) -> str:
    """Return a function's name in reports: its `name` attribute, or else its own name."""
    inner = function.func if isinstance(function, partial) else function
    return str(getattr(function, "name", None) or getattr(inner, "__name__", type(inner).__name__))


def _load(name: str) -> Callable[..., Any]:
    file, _, attribute = name.rpartition(":")
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"there is no file {file} to take the function {attribute} from")
    # As for a script, the file can import its neighbours.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    module = sys.modules[f"_receipts_{path.stem}"] = ModuleType(f"_receipts_{path.stem}")
    module.__file__ = str(path)
    try:
        # Python's bytecode cache would miss an edit that keeps the file's size within one second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{file} could not be loaded: {type(error).__name__}: {error}") from error
    if not callable(function := getattr(module, attribute, None)):
        raise InputError(f"{file} has no function {attribute!r}")
    return function  # type: ignore[no-any-return]


def _digest(value: object, within: set[int]) -> str:
    """Return a digest of a value and of the user's code and data that it refers to."""
    if isinstance(value, _PLAIN):
        return repr(value)
    if id(value) in within:
        return "again"
    within.add(id(value))
    if isinstance(value, tuple | FunctionType | MethodType | partial | CodeType | type):
        return digest_of([_digest(part, within) for part in _code_parts(value)])
    if id(value) not in _first_seen:
        inner = set(within)
        parts = [_digest(part, inner) for part in _data_parts(value)]
        _first_seen[id(value)] = (
            value,
            digest_of(sorted(parts) if isinstance(value, set | frozenset) else parts),
        )
    return digest_of(_digest(type(value), within), _first_seen[id(value)][1])


def _data_parts(value: Any) -> list[object]:
    if isinstance(value, dict):
        return [part for pair in value.items() for part in pair]
    if isinstance(value, list | set | frozenset):
        return list(value)
    if wrapped := getattr(value, "__dict__", {}).get("__wrapped__"):
        return [wrapped]
    return list(getattr(value, "__dict__", {}).values()) if _is_own(type(value)) else []


def _code_parts(value: Any) -> Iterator[object]:
    if isinstance(value, tuple):
        yield from value
    elif isinstance(value, MethodType):
        yield from (value.__func__, value.__self__)
    elif isinstance(value, partial):
        yield from (value.func, *value.args, *value.keywords, *value.keywords.values())
    elif isinstance(value, CodeType):
        yield from (value.co_code, *value.co_names, *value.co_consts)
    elif isinstance(value, type):
        yield value.__name__
        for base in filter(_is_own, value.__mro__):
            members = (getattr(each, "__func__", getattr(each, "fget", each)) for each in _members(base))
            yield from (each for each in members if isinstance(each, str | int | float | FunctionType))
    else:
        yield from _function_parts(value)


def _members(kind: type) -> list[object]:
    return [each for name, each in vars(kind).items() if name not in ("__module__", "__firstlineno__")]


def _function_parts(function: FunctionType) -> Iterator[object]:
    """Yield a function's code, and the defaults, enclosed variables and globals that it only reads."""
    code = function.__code__
    yield from (code, *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
    steps = list(_instructions(code))
    written = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    names = dict.fromkeys(step.argval for step in steps if step.opcode in dis.hasname)
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    variables = {name: cell.cell_contents for name, cell in cells if cell != CellType()}
    if not _is_installed(code.co_filename):
        variables |= {name: function.__globals__[name] for name in names if name in function.__globals__}
    for variable in (variables[name] for name in variables if name not in written):
        if not isinstance(variable, ModuleType):
            yield variable
        elif _is_own(variable):
            yield from (vars(variable)[name] for name in names if name in vars(variable))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _is_own(value: type | ModuleType) -> bool:
    """Return whether a class or module is the user's, and not an installed package's."""
    name = value.__module__ if isinstance(value, type) else value.__name__
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return name not in sys.builtin_module_names and not _is_installed(file)


def _is_installed(file: str) -> bool:
    path = Path(file)
    return bool({"site-packages", "dist-packages"} & set(path.parts)) or any(
        map(path.is_relative_to, _NOT_OWN)
    )
